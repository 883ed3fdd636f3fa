import math
import pickle

import gymnasium as gym
import numpy as np
import pytest
from support.worlds import MISSION, after, drawn, mission_on

from gym_gridwar.mission import oracle
from gym_gridwar.mission.optimum import Optima
from gym_gridwar.mission.solver import search

LANE = drawn("S..X", timeout=20)  # The best time is 3, which returns 2 - 3/20.


@pytest.mark.parametrize(
    ("world", "letters", "regret"),
    [(LANE, "FFF", 0), (LANE, "LRFFF", 2 / 20), (LANE, "LF", 1.85), (drawn("S~X"), "F", 0)],
)
def test_an_ending_has_the_optimums_return_less_its_own(world, letters, regret):
    env = pickle.loads(pickle.dumps(mission_on(world, regret=True)))
    assert not any("regret" in after(env, letter)[4] for letter in letters[:-1])
    assert after(env, letters[-1])[4]["regret"] == pytest.approx(regret)
    assert "regret" not in after(mission_on(world), letters)[4]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_batch_gives_what_single_envs_do(mode):
    own = {"autoreset_mode": gym.vector.AutoresetMode(mode)}
    native = gym.make_vec(MISSION, 6, world="m15", regret=True, **own)
    sync = gym.make_vec(MISSION, 6, "sync", own, world="m15", regret=True)
    native.reset(seed=0), sync.reset(seed=0)
    endings = 0
    for actions in np.random.default_rng(0).choice([0, 0, 1, 2], (150, 6)):
        ours, theirs = (envs.step(actions)[4] for envs in (native, sync))
        ours, theirs = (infos.get("final_info", infos) for infos in (ours, theirs))
        np.testing.assert_equal(ours, theirs)
        endings += "regret" in ours
    assert endings > 20


def test_a_batchs_own_limit_is_an_ending():
    envs = gym.make_vec(MISSION, 2, world=LANE, regret=True, max_episode_steps=3)
    envs.reset(seed=0)
    *_, last = (envs.step([0, 1])[4] for _ in range(3))
    assert last["regret"] == pytest.approx([0, 1.85])


@pytest.mark.parametrize(("limit", "regret"), [(None, 0.04), (9, 0.04), (8, 0), (4, 0), (3, 0)])
def test_the_optimum_is_the_best_within_the_step_limit(limit, regret):
    # The hills take 4 steps and time 13. The way round takes 9 steps and time 9.
    world = drawn("SnnnX .....", timeout=100)
    made = gym.make_vec(MISSION, 1, world=world, regret=True, max_episode_steps=limit)
    vectorized = mission_on(world, regret=True).vectorize(1, max_episode_steps=limit)
    for envs in (made, vectorized, pickle.loads(pickle.dumps(made))):
        envs.reset(seed=0)
        *_, last = (envs.step([0])[4] for _ in range(min(limit or 4, 4)))
        assert last["regret"] == pytest.approx([regret])


def test_a_limited_env_does_not_change_the_optima_of_other_envs():
    worlds = mission_on(LANE).worlds
    assert [Optima(worlds, 2)[0], Optima(worlds)[0], Optima(worlds, 2)[0]] == [-1, 3, -1]


def test_the_oracle_counts_the_steps_that_a_time_limit_has_left_after_set_state():
    env = gym.make(MISSION, world=LANE, max_episode_steps=4)
    env.reset(seed=0)
    start = env.unwrapped.get_state()
    for solvable in (True, False):  # The lane takes three steps.
        env.step(1)
        env.unwrapped.set_state(start)
        assert oracle(env).solvable == solvable


def test_past_the_limit_of_the_search_it_says_so_and_does_not_guess(monkeypatch):
    monkeypatch.setattr(search, "_QUICK_CAPACITY", 8)
    monkeypatch.setattr(search, "FULL_CAPACITY", 8)
    env = mission_on(drawn("S..........:o.X"), regret=True)
    with pytest.warns(RuntimeWarning, match="drawn is too hard to solve exactly"):
        assert math.isnan(after(env, "LF")[4]["regret"])
