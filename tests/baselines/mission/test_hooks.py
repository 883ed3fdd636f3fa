"""A user's mutation, completion and comparison in EP."""

import math
import pickle

import pytest
from support import reference
from support.worlds import drawn, mission_on

import baselines
from gym_gridwar import HookError
from gym_gridwar.mission import Outcome, Terrain

FIELD = drawn("....... S.....X ....... ...*...")
BUSH = Terrain.BUSH.value


def to_the_bush(world, path, remaining, draws):
    if world.rows == 1:
        return 0, 0, 0
    for row in range(world.rows):
        for col in range(world.cols):
            if world.terrain[row, col] == BUSH:
                return 1, row, col
    return 1, -5, 99


def nearest(world, vehicle, after, draws):
    """Straight on where that is nearer, and otherwise left."""
    if world.rows == 2:
        return math.nan
    if world.rows == 3:
        return after[7].row
    now = abs(vehicle.row - world.target_row) + abs(vehicle.col - world.target_col)
    return 1 - (abs(after[0].row - world.target_row) + abs(after[0].col - world.target_col) < now)


def slower(world, one, other):
    return one.outcome == Outcome.SUCCESS and one.time > other.time


HOOKS = {"mutation": to_the_bush, "completion": nearest, "comparison": slower}


def plan(world, name="ep", **hooks):
    planner = baselines.make(name, generations=3, population=2, mutation_rate=1, **hooks)
    planner = pickle.loads(pickle.dumps(planner))
    planner.reset(mission_on(world), seed=0)
    return planner


def test_the_three_hooks_decide_the_plan_and_one_that_fails_is_named():
    planner = plan(FIELD, **HOOKS)
    cells = [reference.replay(FIELD, planner.plan[:k]).cell for k in range(len(planner.plan) + 1)]
    assert (3, 3) in cells and cells[-1] == FIELD.target
    assert planner.history[0].time < planner.history[-1].time and planner.evaluations == 1 + 2 * 2
    # Every cell that the mutation names is off this map, so the first path stays.
    bare = plan(drawn("....... S.....X ....... ......."), "ep+", **HOOKS)
    assert (bare.plan, bare.evaluations) == ((0,) * 6, 1)
    for rows, message in (
        ("S.X", "mutation hook to_the_bush: .*not from 1"),
        ("S.X ...", "completion hook nearest: .*NaN"),
        ("S.X ... ...", "completion hook nearest: IndexError"),
    ):
        with pytest.raises(HookError, match=message):
            plan(drawn(rows), **HOOKS)


def rewrites(world, path, remaining, draws):
    path[0] = path[1]
    return 1, 0, 0


def refuels(world, one, other):
    one.fuel = 9
    return True


@pytest.mark.parametrize(
    ("hooks", "message"),
    [
        ({"mutation": rewrites}, "mutation hook rewrites: it does not compile"),
        ({"comparison": refuels}, "comparison hook refuels: it writes to fuel"),
        ({"completion": lambda world, vehicle, after, draws: "left"}, "always return an action"),
        (
            {"completion": lambda world, vehicle, after, draws: 0 if world.rows else None},
            "always return",
        ),
        ({"comparison": lambda one, other: True}, r"must take \(world, one, other\)"),
        ({"mutation": to_the_bush, "late_bias": 2}, "late_bias"),
        ({"completion": nearest, "rules": "x.json"}, "rules"),
        ({"crossover": nearest}, "unknown setting 'crossover'.*comparison"),
    ],
)
def test_a_wrong_hook_is_refused(hooks, message):
    with pytest.raises(ValueError, match=message):
        plan(FIELD, **hooks)


def test_a_journal_goes_on_with_no_other_hooks(tmp_path):
    env, journal = mission_on(FIELD), tmp_path / "run.journal"
    baselines.evaluate(baselines.make("ep", generations=2), env, journal=journal)
    with pytest.raises(ValueError, match="begun with other"):
        baselines.evaluate(
            baselines.make("ep", generations=2, comparison=slower), env, journal=journal
        )
