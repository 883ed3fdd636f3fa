"""Lower bounds on the cost of reaching the target, found by searching backward with the rules.

A table of bounds is indexed by [step, row, column, heading, measure]. Its step or heading axis may
have length 1, and then holds for every step or heading.

The solver limits its *work*, which it counts in the units of `interruptible`. Unlike a limit on
time, that gives the same answer on every machine.
"""

from dataclasses import replace

import numpy as np

from gym_gridwar.compiled.batch import NO_LIMIT
from gym_gridwar.compiled.hints import as_int64, unsigned
from gym_gridwar.compiled.interrupts import interruptible
from gym_gridwar.compiled.jit import inline, kernel
from gym_gridwar.compiled.records import Array
from gym_gridwar.errors import SearchLimitError
from gym_gridwar.mission import rules
from gym_gridwar.mission.constants import ACTIONS, HEADINGS, Action, Outcome
from gym_gridwar.mission.tables.build import build_tables
from gym_gridwar.mission.tables.patrols import step_work
from gym_gridwar.mission.tables.records import Tables, WorldRecord, cell_at
from gym_gridwar.mission.world import MAX_AMOUNT, World

MEASURES = 4
TIME, FUEL, DAMAGE, STEPS = range(MEASURES)
UNREACHABLE = MAX_AMOUNT + 1
LABEL_WORK = 16  # The work of expanding one search state.
_FORWARD, _LEFT, _RIGHT = (action.value for action in Action)


def untimed_bounds(world: World, max_work: int = NO_LIMIT) -> Array:
    """Return bounds that take account of the terrain and of the enemies that stand still."""
    standing = tuple(enemy for enemy in world.scenario.enemies if enemy.leg == 0)
    tables = build_tables([replace(world, scenario=replace(world.scenario, enemies=standing))])
    bounds = np.full((1, *world.scenario.shape, HEADINGS, MEASURES), UNREACHABLE, np.int32)
    cells = bounds[..., 0, 0].size
    queue, is_queued = np.empty((cells + 1, 2), np.int32), np.zeros(cells, np.bool_)
    probes = np.zeros(1, rules.VEHICLE)
    if not _spread_from_target(tables, probes, queue, is_queued, bounds.reshape(-1), max_work):
        raise too_hard(world)
    return bounds


def timed_bounds(world: World, tables: Tables, max_work: int) -> Array | None:
    """Return much tighter bounds that account for every patrol, but need a layer for each step.

    Return None if they would take more than `max_work`.
    """
    bounds, probes = np.full(timed_shape(world), UNREACHABLE, np.int32), np.zeros(1, rules.VEHICLE)
    return bounds if _sweep_back_in_time(tables, probes, bounds, max_work) else None


def timed_shape(world: World) -> tuple[int, ...]:
    return world.scenario.most_actions, *world.scenario.shape, HEADINGS, MEASURES


def too_hard(world: World) -> SearchLimitError:
    return SearchLimitError(
        f"{world.name} is too hard to solve exactly: the solver reached its limit of work or "
        "memory. A smaller map, fewer enemies or a lower max_steps makes the search shorter"
    )


def cell_bounds(time_to_go: Array) -> Array:
    """Return a table that bounds only the time, from a 2-D array of times."""
    bounds = np.zeros((1, *time_to_go.shape, 1, MEASURES), np.int32)
    bounds[0, :, :, 0, TIME] = time_to_go
    return bounds


@inline
def work_in_cell(tables: Tables, world: WorldRecord, row: int, col: int) -> int:
    """Return the work of a step in a cell, which is more if its threats are not tabulated."""
    return step_work(world) if cell_at(tables, world, row, col).period == 0 else 1


@inline
def _try_action(
    tables: Tables, probe: rules.Vehicle, row: int, col: int, heading: int, step: int, action: int
) -> tuple[int, int, int, int]:
    """Return an action's cost in each measure. One that fails on full resources always fails."""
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
def _spread_from_target(
    tables: Tables, probes: Array, queue: Array, is_queued: Array, bounds: Array, max_work: int
) -> bool:
    """Propagate bounds through a queue, which a cell joins whenever one of its bounds improves.

    This visits a cell once or twice for all measures, whereas Dijkstra's algorithm needs a heap and
    a pass for each measure. Return whether the bounds were completed within `max_work`.
    """
    world: WorldRecord = tables.worlds[0]
    for item in range(HEADINGS * MEASURES):
        bounds[_pose_index(world, world.target_row, world.target_col, 0) + item] = 0
    queue[0, 0], queue[0, 1] = world.target_row, world.target_col
    head, tail, unchecked_work, work_left = 0, 1, 0, max_work
    while head != tail and work_left > 0:
        row, col = as_int64(queue[head, 0]), as_int64(queue[head, 1])
        work = (HEADINGS + 1) * work_in_cell(tables, world, row, col)
        unchecked_work, work_left = interruptible(unchecked_work + work), work_left - work
        head, is_queued[row * world.cols + col] = _next_in_queue(head, queue), False
        if not rules.is_target(world, row, col):
            cost = _try_action(tables, probes[0], row, col, 0, 0, _LEFT)
            _relax_turns(world, bounds, row, col, cost)
        for heading in range(HEADINGS):
            from_row, from_col, _ = rules.undone(_FORWARD, row, col, heading)
            if _can_act_from(tables, world, from_row, from_col):
                cost = _try_action(tables, probes[0], from_row, from_col, heading, 0, _FORWARD)
                before = _pose_index(world, from_row, from_col, heading)
                improved = _relax(bounds, before, _pose_index(world, row, col, heading), cost)
                if improved and not is_queued[from_row * world.cols + from_col]:
                    is_queued[from_row * world.cols + from_col] = True
                    queue[tail, 0], queue[tail, 1] = from_row, from_col
                    tail = _next_in_queue(tail, queue)
    return head == tail


@inline
def _relax_turns(
    world: WorldRecord, bounds: Array, row: int, col: int, cost: tuple[int, int, int, int]
) -> None:
    for _ in range(2):  # No heading is more than two turns away.
        for heading in range(HEADINGS):
            for turn in (_LEFT, _RIGHT):
                before = _pose_index(world, row, col, rules.undone(turn, row, col, heading)[2])
                _relax(bounds, before, _pose_index(world, row, col, heading), cost)


@inline
def _relax(bounds: Array, before: int, after: int, cost: tuple[int, int, int, int]) -> bool:
    """Lower the bounds of pose `before` through pose `after`, and return whether any improved."""
    improved = False
    for measure in range(MEASURES):
        current = bounds[unsigned(before + measure)]
        candidate = bounds[unsigned(after + measure)] + cost[measure]
        bounds[unsigned(before + measure)] = min(current, candidate)
        improved |= candidate < current
    return improved


@inline
def _pose_index(world: WorldRecord, row: int, col: int, heading: int) -> int:
    """Return the index of a pose's first bound in a flattened table."""
    return ((row * world.cols + col) * HEADINGS + heading) * MEASURES


@inline
def _next_in_queue(index: int, queue: Array) -> int:
    return index + 1 if index + 1 < len(queue) else 0


@kernel
def _sweep_back_in_time(tables: Tables, probes: Array, bounds: Array, max_work: int) -> bool:
    """Fill in `bounds` from the last step, and return whether that took at most `max_work`."""
    world: WorldRecord = tables.worlds[0]
    unchecked_work, work_left = 0, max_work
    for step in range(len(bounds) - 1, -1, -1):
        for row in range(world.rows):
            for col in range(world.cols):
                if _may_be_on_route(tables, world, row, col, step, len(bounds)):
                    work = HEADINGS * ACTIONS * work_in_cell(tables, world, row, col)
                    unchecked_work = interruptible(unchecked_work + work)
                    work_left -= work
                    if work_left < 0:
                        return False
                    for heading in range(HEADINGS):
                        _back_up(tables, probes[0], bounds, step, row, col, heading)
    return True


@inline
def _may_be_on_route(
    tables: Tables, world: WorldRecord, row: int, col: int, step: int, most_actions: int
) -> bool:
    """Return whether a cell is near enough to both ends for a success to act there at `step`."""
    from_start = abs(row - world.start_row) + abs(col - world.start_col)
    to_target = abs(row - world.target_row) + abs(col - world.target_col)
    return from_start <= step <= most_actions - to_target and _can_act_from(tables, world, row, col)


@inline
def _back_up(
    tables: Tables, probe: rules.Vehicle, bounds: Array, step: int, row: int, col: int, heading: int
) -> None:
    for action in range(ACTIONS):
        cost = _try_action(tables, probe, row, col, heading, step, action)
        is_running = probe.outcome == Outcome.RUNNING
        if is_running and step + 1 == len(bounds):
            continue
        for measure in range(MEASURES):
            total = cost[measure]
            if is_running:
                total += bounds[step + 1, probe.row, probe.col, probe.heading, measure]
            if total < bounds[step, row, col, heading, measure]:
                bounds[step, row, col, heading, measure] = total
