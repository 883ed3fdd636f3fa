import math
import pickle

import gymnasium as gym
import numpy as np
import pytest
from support.worlds import MISSION, after, drawn, mission_on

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
    envs = gym.make_vec(MISSION, 2, world=LANE, regret=True, max_episode_steps=1)
    envs.reset(seed=0)
    assert envs.step([0, 1])[4]["regret"] == pytest.approx([1.85, 1.85])


def test_past_the_limit_of_the_search_it_says_so_and_does_not_guess(monkeypatch):
    monkeypatch.setattr(search, "_QUICK_CAPACITY", 8)
    monkeypatch.setattr(search, "FULL_CAPACITY", 8)
    env = mission_on(drawn("S..........:o.X"), regret=True)
    with pytest.warns(RuntimeWarning, match="drawn is too hard to solve exactly"):
        assert math.isnan(after(env, "LF")[4]["regret"])
