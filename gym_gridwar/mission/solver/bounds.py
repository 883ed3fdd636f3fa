"""Lower bounds on what it still takes to reach the target, found by trying the rules backward.

A table of bounds is indexed by [step, row, column, heading, measure]. Its step or heading axis may
have length 1, and then holds for every step or heading.
"""

from dataclasses import replace

import numpy as np

from gym_gridwar.compiled.heap import pop, push
from gym_gridwar.compiled.hints import as_int64
from gym_gridwar.compiled.interrupts import interruptible
from gym_gridwar.compiled.jit import inline, kernel, noinline
from gym_gridwar.compiled.records import Array
from gym_gridwar.mission import rules
from gym_gridwar.mission.constants import ACTIONS, HEADINGS, Outcome
from gym_gridwar.mission.tables.build import build_tables
from gym_gridwar.mission.tables.patrols import step_work
from gym_gridwar.mission.tables.records import Tables, WorldRecord, cell_at
from gym_gridwar.mission.world import MAX_AMOUNT, World

MEASURES = 4
TIME, FUEL, DAMAGE, STEPS = range(MEASURES)
UNREACHABLE = MAX_AMOUNT + 1
LABEL_WORK = 16  # What it takes to expand one state of a search, for `interruptible`.


def untimed_bounds(world: World) -> Array:
    """Bounds from the terrain and the enemies that stand still."""
    status = tuple(enemy for enemy in world.scenario.enemies if enemy.leg == 0)
    tables = build_tables([replace(world, scenario=replace(world.scenario, enemies=status))])
    bounds = np.full((1, *world.scenario.shape, HEADINGS, MEASURES), UNREACHABLE, np.int32)
    heap = np.empty((ACTIONS * bounds[..., 0].size + HEADINGS, 2), np.int64)
    _spread_from_target(tables, np.zeros(1, rules.VEHICLE), heap, bounds)
    return bounds


def timed_bounds(world: World, tables: Tables) -> Array:
    """Much tighter bounds that know every patrol, at the price of a layer for each step."""
    bounds = np.full(timed_shape(world), UNREACHABLE, np.int32)
    _sweep_back_in_time(tables, np.zeros(1, rules.VEHICLE), bounds)
    return bounds


def timed_shape(world: World) -> tuple[int, ...]:
    return world.scenario._most_actions, *world.scenario.shape, HEADINGS, MEASURES


def cell_bounds(time_to_go: Array) -> Array:
    """A table from a 2-D array of times, with no bound on the other measures."""
    bounds = np.zeros((1, *time_to_go.shape, 1, MEASURES), np.int32)
    bounds[0, :, :, 0, TIME] = time_to_go
    return bounds


@noinline
def _try_action(
    tables: Tables, probe: rules.Vehicle, row: int, col: int, heading: int, step: int, action: int
) -> tuple[int, int, int, int]:
    """What an action costs by each measure. If it fails on full resources, it always does."""
    world: WorldRecord = tables.worlds[0]
    rules.place(world, probe, row, col, heading)
    probe.steps = step
    outcome = rules.step(tables, world, probe, action)
    if outcome != Outcome.RUNNING and outcome != Outcome.SUCCESS:
        return UNREACHABLE, UNREACHABLE, UNREACHABLE, UNREACHABLE
    return as_int64(probe.time), world.fuel - probe.fuel, world.resistance - probe.resistance, 1


@inline
def _can_act_from(tables: Tables, world: WorldRecord, row: int, col: int) -> bool:
    passable = rules.is_passable(cell_at(tables, world, row, col).terrain)
    return passable and not rules.is_target(world, row, col)


@kernel
def _spread_from_target(tables: Tables, probes: Array, heap: Array, bounds: Array) -> None:
    """Dijkstra's algorithm over positions and headings, once for each measure."""
    world: WorldRecord = tables.worlds[0]
    for measure in range(MEASURES):
        size = work = 0
        for heading in range(HEADINGS):
            bounds[0, world.target_row, world.target_col, heading, measure] = 0
            size = push(heap, size, 0, _packed(world.target_row, world.target_col, heading))
        while size > 0:
            work = interruptible(work + LABEL_WORK * step_work(world))
            to_go, pose, size = pop(heap, size)
            row, col, heading = pose >> 32, (pose >> 2) & 0xFFFFFFF, pose & 3
            if to_go > bounds[0, row, col, heading, measure]:
                continue
            for action in range(ACTIONS):
                from_row, from_col, facing = rules.undone(action, row, col, heading)
                if not _can_act_from(tables, world, from_row, from_col):
                    continue
                known = bounds[0, from_row, from_col, facing, measure]
                if known <= to_go:
                    continue
                cost = _try_action(tables, probes[0], from_row, from_col, facing, 0, action)
                total = to_go + cost[measure]
                if total < known:
                    bounds[0, from_row, from_col, facing, measure] = total
                    size = push(heap, size, total, _packed(from_row, from_col, facing))


@inline
def _packed(row: int, col: int, heading: int) -> int:
    return int(row) << 32 | int(col) << 2 | heading


@kernel
def _sweep_back_in_time(tables: Tables, probes: Array, bounds: Array) -> None:
    world: WorldRecord = tables.worlds[0]
    work = 0
    for step in range(len(bounds) - 1, -1, -1):
        for row in range(world.rows):
            work = interruptible(work + world.cols * HEADINGS * ACTIONS * step_work(world))
            for col in range(world.cols):
                if _can_act_from(tables, world, row, col):
                    for heading in range(HEADINGS):
                        _back_up(tables, probes[0], bounds, step, row, col, heading)


@inline
def _back_up(
    tables: Tables, probe: rules.Vehicle, bounds: Array, step: int, row: int, col: int, heading: int
) -> None:
    for action in range(ACTIONS):
        cost = _try_action(tables, probe, row, col, heading, step, action)
        goes_on = probe.outcome == Outcome.RUNNING
        if goes_on and step + 1 == len(bounds):
            continue
        for measure in range(MEASURES):
            total = cost[measure]
            if goes_on:
                total += bounds[step + 1, probe.row, probe.col, probe.heading, measure]
            if total < bounds[step, row, col, heading, measure]:
                bounds[step, row, col, heading, measure] = total
