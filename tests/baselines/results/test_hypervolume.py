import itertools
import random
from dataclasses import replace

import gymnasium as gym
import pytest
from support.worlds import MISSION, drawn, sentry

import baselines
from baselines.results import hypervolume
from gym_gridwar import SearchLimitError
from gym_gridwar.mission import Plan, pareto_front

# The short way takes time 2 and fuel 8, and loses 50 resistance. The long way takes 7 and 19.
FORK = drawn("... S.X ...", enemies=[sentry(2, 1, (1, 0), 50)], timeout=10, fuel=20)
SHORT, LONG = 8 * 12 * 50, 3 * 1 * 100
FRONT = SHORT + LONG // 2


class Scripted:
    """Plays the actions that `plan_of` gives for the world, and then turns on the spot."""

    def __init__(self, plan_of):
        self.plan_of = plan_of

    def reset(self, env, seed=None):
        self.actions = iter(self.plan_of(env.unwrapped.world))

    def act(self, observation):
        return next(self.actions, 1)


def results_in(worlds, **options):
    scripts = {"short": "FF", "long": "LFRFFRF", "lost": ""}
    policies = {
        name: Scripted(lambda world, letters=letters: map("FLR".index, letters))
        for name, letters in scripts.items()
    }
    return baselines.evaluate(policies, gym.make(MISSION, world=worlds, **options), seeds=2)


def test_the_volume_is_the_number_of_unit_cubes_that_some_point_dominates():
    rng, world = random.Random(0), drawn("SX", timeout=6)
    for count in [*range(8)] * 20:
        plans = [Plan((), *(rng.randint(0, 6) for _ in range(3))) for _ in range(count)]
        cubes = sum(
            any(t < 6 - plan.time and f < plan.fuel and r < plan.resistance for plan in plans)
            for t, f, r in itertools.product(range(6), repeat=3)
        )
        assert hypervolume.volume_of(world, plans) == cubes


def test_the_share_is_that_of_the_chosen_policies_also_after_loading(tmp_path):
    results_in(FORK).save(tmp_path / "results.json")
    results = baselines.Results.load(tmp_path / "results.json")
    assert results.hypervolume().mean == 1 and results.hypervolume("lost").mean == 0
    assert results.hypervolume("short").mean == pytest.approx(SHORT / FRONT)
    assert results.hypervolume(["long", "lost"]).mean == pytest.approx(LONG / FRONT)


def test_all_the_plans_of_the_front_reach_exactly_one():
    env = gym.make("GridWar/MissionRandom-v0", split="test", size=15, maps=2)
    fronts = {world: pareto_front(world) for world in env.worlds}
    policies = {
        str(rank): Scripted(lambda w, rank=rank: fronts[w][rank % len(fronts[w])].actions)
        for rank in range(max(map(len, fronts.values())))
    }
    results = baselines.evaluate(policies, env)
    fastest = results.hypervolume("0")
    assert tuple(results.hypervolume()) == (1, 0)
    assert 0 <= fastest.low < fastest.mean < fastest.high <= 1


def test_a_world_whose_front_has_no_volume_is_left_out():
    empty = [replace(drawn("S~X"), name="unsolvable"), replace(drawn("S.X", fuel=8), name="dry")]
    assert results_in([FORK, *empty]).hypervolume("short").mean == pytest.approx(SHORT / FRONT)
    with pytest.raises(ValueError, match="no world can be won with"):
        results_in(empty).hypervolume()


def test_a_step_limit_must_be_given_and_limits_the_front():
    results = results_in(FORK, max_episode_steps=3)
    assert results.hypervolume("short", max_episode_steps=3).mean == 1
    for limit in None, 2:
        with pytest.raises(ValueError, match="pass the env's limit as max_episode_steps"):
            results.hypervolume(max_episode_steps=limit)


def test_results_without_an_exact_front_are_refused(monkeypatch):
    results = results_in(FORK)
    hunts = baselines.evaluate("random", gym.make("GridWar/Escape-v0", world=FORK))
    unpaired = baselines.Results(e for e in results if e.policy == "long" or e.seed)
    for refused, policies, message in [
        (hunts, None, "a hunt has no exact front"),
        (baselines.Results(map(replace, results)), None, "lack the world 'drawn'"),
        (unpaired, None, "only one of"),
        (results, [], "there are no policies"),
        (results, ["shrot"], "short"),
    ]:
        with pytest.raises(ValueError, match=message):
            refused.hypervolume(policies)
    monkeypatch.setattr("gym_gridwar.mission.solver.search.MAX_WORK", 0)
    with pytest.raises(SearchLimitError, match="drawn"):
        results.hypervolume()
