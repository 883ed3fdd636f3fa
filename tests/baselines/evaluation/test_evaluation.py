import gymnasium as gym
import numpy as np
import pytest
from support import reference
from support.worlds import MISSION, drawn, mission_on

import baselines
from baselines.stats import estimate
from gym_gridwar.mission import load_world
from gym_gridwar.mission.solver import search as solver


def test_episodes_report_what_the_rules_give_for_their_actions():
    results = baselines.evaluate(["random", "rbp", "astar"], "GridWar/Mission15-v0", seeds=2)
    assert len(results) == 3 * 20 * 2
    for episode in results:
        end = reference.replay(load_world(episode.world), episode.actions)
        assert (end.outcome, end.time, end.fuel, end.resistance) == (
            (episode.outcome, episode.time, episode.fuel, episode.resistance)
        )


def test_a_seed_fixes_an_episode_whatever_else_is_played():
    alone = baselines.evaluate("random", worlds=["m30-4e"], seed=3)
    among = baselines.evaluate(["rbp", "random"], worlds=[0, "m30-4e"], seeds=[9, 3])
    assert alone[0] == among[-1]
    assert among[-2].actions != among[-1].actions


class Model:
    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        assert deterministic and episode_start[0] == (state is None)
        return np.array(0), "remembered"


class Agent:
    def act(self, observation):
        return 0


@pytest.mark.parametrize("policy", [lambda observation: 0, Model(), Agent()])
def test_functions_models_and_plain_objects_can_be_scored(policy):
    assert baselines.evaluate(policy, mission_on(drawn("S..X")))[0].actions == (0, 0, 0)


def test_regret_and_time_are_measured_against_the_optimum():
    worlds = [drawn("S:::::X .......", timeout=100), drawn("S^X ...", timeout=100)]
    summary = baselines.evaluate(lambda _: 0, mission_on(worlds)).summary()
    # Straight on takes 11, as does the way round. The second world's optimum is 7.
    assert (summary.solved.mean, summary.at_optimal_time.mean) == (1, 1)
    assert summary.regret.mean == pytest.approx((0 + 1.93) / 2)
    assert summary.outcomes == {"success": 1, "impassable": 1}
    slow = baselines.evaluate(lambda _: 0, mission_on(drawn("SnnnX .....", timeout=100))).summary()
    assert (slow.time_ratio.mean, slow.regret.mean) == pytest.approx((13 / 9, 0.04))


def test_a_world_too_hard_to_solve_is_still_scored(monkeypatch):
    monkeypatch.setattr(solver, "_QUICK_CAPACITY", 8)
    monkeypatch.setattr(solver, "FULL_CAPACITY", 8)
    (episode,) = baselines.evaluate(lambda _: 0, mission_on(drawn("S.:.:.:.:.:.X")))
    assert (episode.is_success, episode.optimal_time, episode.regret) == (True, None, None)


def test_wrappers_take_part():
    env = gym.make(MISSION, world=drawn("S...X"), max_episode_steps=2)
    assert baselines.evaluate("optimal", env)[0].outcome == "running"


@pytest.mark.parametrize(("count", "critical"), [(2, 12.706), (3, 4.303), (10, 2.262), (31, 2.042)])
def test_intervals_match_the_table_of_students_t(count, critical):
    samples = np.arange(count, dtype=float)
    margin = critical * samples.std(ddof=1) / count**0.5
    assert tuple(estimate(samples.tolist())) == pytest.approx((samples.mean(), margin), rel=3e-4)


def test_results_load_back_whole(tmp_path):
    results = baselines.evaluate(["rbp", "random"], worlds=range(5))
    results.save(tmp_path / "r.json")
    assert [*map(vars, baselines.Results.load(tmp_path / "r.json"))] == [*map(vars, results)]
    (tmp_path / "r.json").write_text((tmp_path / "r.json").read_text().replace('"fuel"', '"f"'))
    with pytest.raises(ValueError, match=r"r.json, episodes\[0\], fuel: it is missing"):
        baselines.Results.load(tmp_path / "r.json")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"policy": ["rbp", "rbp"]}, "2 are called 'rbp'"),
        ({"policy": 5}, "policy: found 5"),
        ({"policy": "rbp", "seeds": 0}, "seeds: found 0"),
        ({"policy": "rbp", "env": "CartPole-v1"}, "Mission, Escape or Enemies env"),
    ],
)
def test_wrong_arguments_are_named(arguments, complaint):
    with pytest.raises(ValueError, match=complaint):
        baselines.evaluate(**arguments)


def test_policies_take_turns_so_that_their_computing_times_compare():
    calls = []
    policies = {name: lambda _, name=name: calls.append(name) or 0 for name in "ab"}
    results = baselines.evaluate(policies, mission_on(drawn("SX")), seeds=2)
    assert calls == [*"abab"] and [each.policy for each in results] == [*"aabb"]
