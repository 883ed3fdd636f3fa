import inspect
import itertools

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from support import reference
from support.worlds import MISSION, drawn, mission_on, sentry, tiny_world

import baselines
from baselines.mission import evolution_loop
from baselines.mission.planner import rehearse
from gym_gridwar.compiled.rng import new_streams
from gym_gridwar.mission import Enemy, Outcome, load_world, load_worlds, rules, solve

PLANNERS = ["ep", "ep+", "ep+astar"]


def planned(name, world, seed=0, **fields):
    policy = baselines.make(name, **fields)
    policy.reset(mission_on(world), seed=seed)
    return policy


def test_the_defaults_are_the_papers():
    defaults = baselines.make("Hybrid").settings
    assert (defaults.population, defaults.mutation_rate) == (80, 0.01)
    assert [len(planned("ep", f"m{size}-1a").history) for size in (15, 30, 50)] == [300, 400, 500]


@pytest.mark.exhaustive
def test_the_planners_solve_the_benchmark_and_only_the_hybrid_the_hard_worlds():
    paper = baselines.evaluate(PLANNERS)
    assert [paper.summary(name).solved.mean for name in PLANNERS] == [60, 60, 60]
    hard = baselines.evaluate(["rbp", *PLANNERS], "GridWar/MissionHard-v0")
    assert hard.summary("ep+astar").solved.mean == 10
    assert sum(hard.summary(name).solved.mean for name in ("rbp", "ep", "ep+")) <= 1


@settings(max_examples=150)
@given(st.integers(0, 2**32), st.sampled_from(["rbp", "astar", *PLANNERS]))
def test_no_planner_ever_beats_the_optimum(seed, name):
    world = tiny_world(seed, 8) if seed % 3 else load_worlds(f"g{10 + seed % 20}-{seed}")[0]
    policy = baselines.make(name, **({"generations": 40} if name in PLANNERS else {}))
    (episode,) = baselines.evaluate(policy, mission_on(world), seed=seed)
    assert reference.replay(world, episode.actions).outcome == episode.outcome
    if episode.is_success:
        best = solve(world)
        result = reference.rank((episode.time, episode.fuel, episode.resistance))
        assert result >= reference.rank((best.time, best.fuel, best.resistance))


@pytest.mark.parametrize("name", PLANNERS)
def test_a_seed_fixes_the_plan_and_the_history_only_improves_to_where_the_plan_ends(name):
    policy = planned(name, "m30-4e", seed=5)
    assert planned(name, "m30-4e", seed=5).history == policy.history
    assert planned(name, "m30-4e", seed=6).history != policy.history
    order = [
        (best.outcome != Outcome.SUCCESS, best.distance, *reference.rank(best[2:]))
        for best in policy.history
    ]
    assert order == sorted(order, reverse=True) and order[0] != order[-1]
    end = reference.replay(load_world("m30-4e"), policy.plan)
    assert policy.history[-1] == (Outcome.SUCCESS, 0, end.time, end.fuel, end.resistance)


@pytest.mark.parametrize(("name", "base"), [("ep", "rbp"), ("ep+", "rbp"), ("ep+astar", "astar")])
def test_without_mutation_a_planner_plays_as_what_completes_its_paths(name, base):
    unmutated = baselines.make(name, mutation_rate=0, generations=2)
    assert [episode.actions for episode in baselines.evaluate(unmutated)] == [
        episode.actions for episode in baselines.evaluate(base)
    ]


def test_ep_plus_is_ep_with_a_bias():
    assert planned("ep+", "m30-1a", late_bias=0).history == planned("ep", "m30-1a").history
    assert planned("ep+", "m30-1a").history != planned("ep", "m30-1a").history


def test_the_rate_is_per_gene_or_per_path():
    probability = evolution_loop.mutation_probability
    assert probability(evolution_loop.Mutation(0.01, True, 0), 100) == pytest.approx(
        0.634, abs=1e-3
    )
    assert probability(evolution_loop.Mutation(0.01, False, 0), 100) == 0.01


@np.errstate(over="ignore")
def test_genes_are_picked_evenly_at_first_and_ever_later():
    stream = new_streams(0)[0]
    picks = {
        remaining: [evolution_loop.pick_gene(1, 11, 1, remaining, stream) for _ in range(3000)]
        for remaining in (1, 0.5, 0.1)
    }
    assert np.bincount(picks[1]) == pytest.approx([0] + [300] * 10, rel=0.2)
    assert np.mean(picks[1]) + 1 < np.mean(picks[0.5]) < np.mean(picks[0.1]) - 1


@np.errstate(over="ignore")
def test_a_mutation_keeps_a_prefix_and_ends_beside_the_old_gene_by_legal_actions():
    world = drawn(".T..... S.....X ...~...", enemies=[Enemy((2, 4), 1, (1, 1), 1)])
    env, stream, ends = mission_on(world), new_streams(0)[0], set()
    old = rehearse(world, [0, 0], env.vehicle)
    for _ in range(200):
        genes = np.zeros((3, 20), rules.VEHICLE)
        genes[0, :3] = old
        population = evolution_loop.Population(genes, np.array([3]), None)
        task = evolution_loop.Task(env.worlds.tables, None, None, None, [stream])
        if evolution_loop.mutate_to_neighbour(task, population, 0, 0.0, 1.0):
            path = genes[0, : population.lengths[0]]
            end = reference.replay(world, path["last_action"][1:].tolist())
            assert (end.outcome, end.time, end.fuel) == ("running", path[-1].time, path[-1].fuel)
            ends.add(end.cell)
    # All the passable neighbours of [1, 1] and [1, 2], but for the cell that each is reached from.
    assert ends == {(0, 0), (0, 2), (0, 3), (1, 2), (1, 3), (2, 0), (2, 1), (2, 2)}


def test_paths_are_compared_by_success_then_distance_time_fuel_and_resistance():
    task = evolution_loop.Task(mission_on(drawn("S..X")).worlds.tables, None, None, None, None)
    best_first = [
        (3, 9, 9, 9, Outcome.SUCCESS),
        (3, 1, 99, 99, Outcome.DEATH),
        (2, 5, 1, 1, Outcome.ABORT),
        (2, 6, 9, 1, Outcome.ABORT),
        (2, 6, 8, 9, Outcome.ABORT),
        (2, 6, 8, 8, Outcome.ABORT),
        (1, 1, 99, 99, Outcome.DEATH),
    ]
    ends = np.array([(0, *values, 0, 0, 0, end) for *values, end in best_first], rules.VEHICLE)
    for (one, first), (other, second) in itertools.product(enumerate(ends), repeat=2):
        assert evolution_loop.better_chromo(task, first, second) == (one < other)


def test_the_hybrid_passes_a_patrol_that_begins_in_the_only_gap():
    world = drawn("....^..X ....^... S.......", enemies=[Enemy((2, 5), 2, (0, 0), 0)])
    assert solve(world.static()) is None
    assert baselines.evaluate("hybrid", mission_on(world))[0].is_success


@pytest.mark.parametrize("name", PLANNERS)
def test_vast_budgets_on_an_unsolvable_world_still_end(name):
    budgets = dict.fromkeys(["timeout", "fuel", "max_steps"], 10**9)
    env = mission_on(drawn("S...X", enemies=[sentry(0, 3)], **budgets))
    assert not baselines.evaluate(baselines.make(name, generations=10), env)[0].is_success


class Skid(gym.ActionWrapper):
    """Turns the first move into a left turn."""

    skidded = False

    def action(self, action):
        skids = action == 0 and not self.skidded
        self.skidded |= skids
        return 1 if skids else action


@pytest.mark.parametrize("name", PLANNERS)
def test_a_planner_recovers_from_a_skid(name):
    (episode,) = baselines.evaluate(name, Skid(gym.make(MISSION, world=drawn("S.....X"))))
    assert episode.is_success and episode.time > episode.optimal_time


@pytest.mark.parametrize(
    "fields",
    [
        {"population": 0},
        {"population": 2.5},
        {"generations": 0},
        {"mutation_rate": 1.5},
        {"mutation_rate": float("nan")},
        {"mutation_per": "cell"},
        {"late_bias": -1},
        {"crossover": 0.5},
    ],
)
def test_an_impossible_setting_is_named(fields):
    with pytest.raises(ValueError, match=next(iter(fields))):
        baselines.make("ep+", **fields)


@pytest.mark.parametrize("name", PLANNERS)
def test_the_signature_lists_every_setting_and_hook(name):
    expected = {"settings", "seed", "mutation", "completion", "comparison"}
    expected |= {"population", "generations", "mutation_rate", "mutation_per", "late_bias"}
    if name != "ep+astar":
        expected.add("rules")
    assert inspect.signature(type(baselines.make(name))).parameters.keys() == expected


def test_settings_come_as_a_dataclass_or_by_name():
    policy = baselines.make("ep", settings=baselines.EvolutionSettings(population=7), generations=3)
    assert policy.settings == baselines.EvolutionSettings(7, 3)
