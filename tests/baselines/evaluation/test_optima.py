"""Evaluations under a step limit, and in worlds on which the solver gives up."""

import gymnasium as gym
import pytest
from support.worlds import MISSION, drawn

import baselines
from gym_gridwar.mission import optimum, save_worlds
from gym_gridwar.mission.solver import search

# The hills take 4 steps and time 13. The way round takes 9 steps and time 9.
HILLS = drawn("SnnnX .....", timeout=100)


@pytest.mark.parametrize(("limit", "best_time"), [(None, 9), (9, 9), (8, 13), (4, 13), (3, None)])
def test_the_optimal_policy_has_no_regret_under_a_step_limit(limit, best_time):
    env = gym.make(MISSION, world=HILLS, max_episode_steps=limit)
    (episode,) = baselines.evaluate("optimal", env)
    assert (episode.optimal_time, episode.regret) == (best_time, 0)
    assert episode.time == best_time if episode.is_success else best_time is None


def test_the_solver_gives_up_once_and_the_table_says_so(gridwar, tmp_path, monkeypatch):
    searched = []

    def best_plans(world, max_plans):
        searched.append(world.name)
        return search.best_plans(world, max_plans)

    monkeypatch.setattr(optimum, "best_plans", best_plans)
    monkeypatch.setattr(search, "MAX_WORK", 4)
    save_worlds(path := tmp_path / "steep.toml", [HILLS])
    run = gridwar("evaluate", "rbp", "random", "--world", path, "--seeds", 3)
    assert searched == ["steepa"] and "the solver gave up on steepa" in run.out
    assert next(line for line in run.out.splitlines() if line.startswith("rbp")).split()[-1] == "-"
