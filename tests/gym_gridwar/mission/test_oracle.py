import functools
import pickle
import random

import gymnasium as gym
import numpy as np
import pytest
from support import reference
from support.worlds import FORWARD, LEFT, MISSION, after, drawn, mission_on, tiny_world

from gym_gridwar import EpisodeOverError, SearchLimitError
from gym_gridwar.mission import oracle
from gym_gridwar.mission.optimal_actions import _solver
from gym_gridwar.mission.solver import search as solver


def brute_force(world):
    """A function from a state to the rank of its best success, or None."""

    @functools.cache
    def best(state):
        if state.outcome != "running":
            won = state.outcome == "success"
            return reference.rank((state.time, state.fuel, state.resistance)) if won else None
        ends = [best(reference.step(world, state, action)) for action in range(3)]
        return min(filter(None, ends), default=None)

    return best


def test_it_equals_brute_force_off_the_plan_and_in_lost_states():
    rng, counts = random.Random(0), {"solvable": 0, "lost": 0}
    for seed in range(120):
        world = tiny_world(seed, side=4, steps=(4, 13))
        best, env = brute_force(world), mission_on(world)
        for _ in range(4):
            env.reset()
            state = reference.start(world)
            while state.outcome == "running":
                action = rng.randrange(3)
                if rng.random() < 0.8:  # It need not be asked at every step.
                    advised, truth = oracle(env), best(state)
                    counts["solvable" if truth else "lost"] += 1
                    if truth is None:
                        assert advised == (-1, False, -1)
                    else:
                        assert (advised.solvable, advised.time) == (True, truth[0])
                        assert best(reference.step(world, state, advised.action)) == truth
                        action = advised.action if rng.random() < 0.7 else action
                env.step(action)
                state = reference.step(world, state, action)
    assert min(counts.values()) > 300


@pytest.mark.parametrize("limit", [None, 30])
def test_following_it_ends_in_the_time_that_it_promised(limit):
    envs = gym.make_vec(MISSION, 64, autoreset_mode="disabled", max_episode_steps=limit)
    envs.reset(seed=0)
    rng, successes = np.random.default_rng(0), 0
    strays_left, promised = rng.integers(8, size=64), np.zeros(64, int)
    for _ in range(150):
        advised = oracle(envs)
        assert ((advised.action == -1) == ~advised.solvable).all()
        promised = np.where(strays_left == 0, advised.time, promised)
        strays = (strays_left > 0) | ~advised.solvable
        _, _, terminated, truncated, infos = envs.step(
            np.where(strays, rng.integers(3, size=64), advised.action)
        )
        done, bound = terminated | truncated, (terminated | truncated) & (strays_left <= 0)
        assert (np.where(infos["is_success"], infos["time"], -1) == promised)[bound].all()
        successes += (infos["is_success"] & bound).sum()
        strays_left = np.where(done, rng.integers(8, size=64), strays_left - 1)
        envs.reset(options={"reset_mask": done})
    assert successes > 30


def test_it_searches_only_where_the_env_has_strayed(monkeypatch):
    searches, search = [], solver.Solver.plans
    monkeypatch.setattr(solver.Solver, "plans", lambda *args: searches.append(1) or search(*args))
    env = mission_on(drawn("S....X", timeout=7))
    for action, time in [(FORWARD, 5), (LEFT, 5), (LEFT, 7), (LEFT, -1), (LEFT, -1), (LEFT, -1)]:
        assert oracle(env).time == time
        env.step(action)
    assert len(searches) == 3


def test_it_follows_set_state_and_copies():
    env = mission_on(drawn("S..X"))
    start = env.get_state()
    after(env, "LL")
    assert oracle(env).time == oracle(pickle.loads(pickle.dumps(env))).time == 7
    env.set_state(start)
    assert oracle(env) == (FORWARD, True, 3)


def test_an_ended_episode_is_lost_unless_it_was_won():
    env = mission_on(drawn("SX"))
    after(env, "F")
    assert oracle(env) == (0, True, 1)
    env.reset()
    after(env, "LF")
    assert oracle(env) == (-1, False, -1)


def test_a_time_limit_counts():
    assert oracle(mission_on(drawn("S..X"), max_episode_steps=3)).time == 3
    assert not oracle(mission_on(drawn("S..X"), max_episode_steps=2)).solvable


def test_it_reads_gymnasiums_own_vector_env():
    both = [gym.make_vec(MISSION, 5, mode) for mode in ("sync", "vector_entry_point")]
    for envs in both:
        envs.reset(seed=3)
    np.testing.assert_equal(*map(oracle, both))


def test_it_never_guesses_past_its_memory(monkeypatch):
    env = mission_on(drawn("S.......X"))
    with monkeypatch.context() as patch:
        patch.setattr(solver, "_QUICK_CAPACITY", 8)
        patch.setattr(solver, "FULL_CAPACITY", 8)
        with pytest.raises(SearchLimitError, match="drawn is too hard"):
            oracle(env)
    assert oracle(env).time == 8


def test_cached_bounds_count_toward_the_memory_limit():
    before = _solver.cache.currsize
    oracle(mission_on("g60-1a"))
    assert 60 * 60 * 64 < _solver.cache.currsize - before < 2**20


def test_it_refuses_other_games_and_an_env_that_has_not_begun():
    with pytest.raises(EpisodeOverError, match="reset"):
        oracle(gym.make(MISSION))
    for name in ("baselines:GridWar/Escape-v0", "GridWar/Duel-v1"):
        with pytest.raises(ValueError, match="use a GridWar/Mission env"):
            oracle(gym.make(name))
