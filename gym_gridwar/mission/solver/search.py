"""Best-first search over position, heading, patrol phase and resources.

A *label* is the vehicle's state after some sequence of actions. A label is dropped only if another
with the same position, heading and phase *dominates* it, by being at least as good in time, fuel,
resistance and steps. So with admissible bounds the first success is optimal, and running out of
labels proves that the world is unsolvable.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from gym_gridwar.compiled.heap import pop, push
from gym_gridwar.compiled.hints import as_int64
from gym_gridwar.compiled.interrupts import interruptible
from gym_gridwar.compiled.jit import inline, kernel, noinline
from gym_gridwar.compiled.records import Array, Flag, Int32, record_dtype
from gym_gridwar.errors import SearchLimitError
from gym_gridwar.mission import rules
from gym_gridwar.mission.constants import ACTIONS, Outcome
from gym_gridwar.mission.solver.bounds import (
    DAMAGE,
    FUEL,
    LABEL_WORK,
    STEPS,
    TIME,
    UNREACHABLE,
    timed_bounds,
    timed_shape,
    too_hard,
    untimed_bounds,
    work_in_cell,
)
from gym_gridwar.mission.tables.build import build_tables
from gym_gridwar.mission.tables.records import Tables, WorldRecord
from gym_gridwar.mission.world import LinkedToWorld, Scenario, World

_GAVE_UP = -1
_LOW_HALF = 2**32 - 1

_FIRST_CAPACITY = 2**12  # Most searches fit, and end sooner than a larger table could be cleared.
_QUICK_CAPACITY = 2**18
FULL_CAPACITY = 2**24  # About 1 GB, touched only as far as it is used.
_MAX_TIMED_BOUNDS = 2**26  # 256 MB.
# The most work of one stage of the solver. There are few stages, so their total is bounded too.
MAX_WORK = 2**28


@dataclass(frozen=True)
class Plan(LinkedToWorld):
    """The `actions` to the target, the `time` spent, and the `fuel` and `resistance` left."""

    actions: tuple[int, ...] = field(repr=False)
    time: int
    fuel: int
    resistance: int

    def _repr_png_(self) -> bytes | None:
        from gym_gridwar.mission.render.notebook import png_of

        return png_of(self.source_world, self)


class _Label(Protocol):
    vehicle: rules.Vehicle
    parent: Int32
    next_in_bucket: Int32  # Label 0 is in no bucket, so 0 ends the chain.
    dominated: Flag


_LABEL = record_dtype(_Label)


class Workspace(NamedTuple):
    labels: Array
    buckets: Array
    heap: Array
    goals: Array  # The labels of the successes.
    work: Array  # A counter for `interruptible`, which adds up over many short searches.
    max_work: int  # The limit of each search.


def new_workspace(capacity: int, max_plans: int, max_work: int = MAX_WORK) -> Workspace:
    """Allocate space for `capacity` labels, a power of two, and for `max_plans` successes."""
    return Workspace(
        np.empty(capacity, _LABEL),
        np.empty(capacity, np.int32),
        np.empty((capacity, 2), np.int64),
        np.empty(max_plans, np.int64),
        np.zeros(1, np.int64),
        max_work,
    )


def patrol_cycle(scenario: Scenario) -> int:
    """Return the common period of all patrols, capped at the length of the longest episode."""
    cycle = math.lcm(*(4 * enemy.leg for enemy in scenario.enemies if enemy.leg))
    return min(cycle, scenario.most_actions)


class Solver:
    """Finds one world's exact optimum from any state, reusing its tables and its bounds."""

    def __init__(self, world: World) -> None:
        self._world, self._tables = world, build_tables([world])
        self._cycle = patrol_cycle(world.scenario)
        self._bounds = untimed_bounds(world, MAX_WORK // 2)

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in (*self._tables, self._bounds))

    def plans(self, max_plans: int, origin: Array | None = None) -> list[Plan]:
        """Return what `search` returns, retrying with more capacity and then tighter bounds."""
        world, tables, bounds = self._world, self._tables, self._bounds
        attempt = partial(search, world=0, cycle=self._cycle, origin=origin, max_plans=max_plans)
        for capacity in (min(_FIRST_CAPACITY, _QUICK_CAPACITY), _QUICK_CAPACITY):
            with suppress(SearchLimitError):
                return attempt(tables, bounds=bounds, capacity=capacity, max_work=MAX_WORK // 8)
        if math.prod(timed_shape(world)) <= _MAX_TIMED_BOUNDS:
            # The sweep looks each threat up many times, so a larger table of threats pays off.
            tables = build_tables([world], budget=4 * MAX_WORK)
            if (tighter := timed_bounds(world, tables, MAX_WORK // 2)) is not None:
                bounds = tighter
        with suppress(SearchLimitError):
            return attempt(tables, bounds=bounds, capacity=FULL_CAPACITY, max_work=MAX_WORK)
        raise too_hard(world)


def best_plans(world: World, max_plans: int, origin: Array | None = None) -> list[Plan]:
    return Solver(world).plans(max_plans, origin)


def search(
    tables: Tables,
    world: int,
    cycle: int,
    bounds: Array,
    capacity: int,
    *,
    origin: Array | None = None,
    max_plans: int = 1,
    max_work: int = MAX_WORK,
) -> list[Plan]:
    """Return up to `max_plans` Pareto-optimal plans, best first.

    The search begins at the world's start, or from the one vehicle in `origin`. It raises
    `SearchLimitError` if it needs more than `max_work`, or more than `capacity` labels, which must
    be a power of two.
    """
    workspace = new_workspace(capacity, max_plans, max_work)
    if origin is not None:
        workspace.labels["vehicle"][:1] = origin
    count = _search(tables, world, cycle, bounds, origin is None, workspace)
    if count == _GAVE_UP:
        raise SearchLimitError("the search reached its limit of work or memory")
    actions = np.empty(capacity, np.uint8)
    plans = []
    for goal in workspace.goals[:count].tolist():
        length, *resources = _read_plan(workspace.labels, goal, actions)
        plans.append(Plan(tuple(actions[:length].tobytes()), *resources))
    return plans


@kernel
def _search(
    tables: Tables, world: int, cycle: int, bounds: Array, from_start: bool, workspace: Workspace
) -> int:
    if from_start:
        rules.start(tables.worlds[world], workspace.labels[0].vehicle)
    return best_first(tables, world, cycle, bounds, workspace)


@kernel
def _read_plan(labels: Array, goal: int, actions: Array) -> tuple[int, int, int, int]:
    end: rules.Vehicle = labels[goal].vehicle
    return trace_back(labels, goal, actions), end.time, end.fuel, end.resistance


@inline
def trace_back(labels: Array, goal: int, actions: Array) -> int:
    """Write the actions that lead to a success, and return their number."""
    length: int = labels[goal].vehicle.steps + 1 - labels[0].vehicle.steps
    for position in range(length - 1, -1, -1):
        actions[position], goal = labels[goal].vehicle.last_action, labels[goal].parent
    return length


@noinline
def best_first(
    tables: Tables, world_index: int, cycle: int, bounds: Array, workspace: Workspace
) -> int:
    """Search from label 0. Return the number of successes, or -1 at a limit of the workspace."""
    labels, buckets, heap, goals, unchecked_work, max_work = workspace
    world: WorldRecord = tables.worlds[world_index]
    for bucket in range(len(buckets)):
        buckets[bucket] = 0
    unchecked_work[0] += len(buckets) >> 5
    labels[0].dominated = False
    used, goal_count, heap_size = 1, 0, push(heap, 0, 0, _LOW_HALF)
    work, work_left = 0, max_work
    while heap_size > 0 and goal_count < len(goals):
        unchecked_work[0], work_left = interruptible(unchecked_work[0] + work), work_left - work
        work = LABEL_WORK + (goal_count >> 3)
        time_and_fuel, damage_and_label, heap_size = pop(heap, heap_size)
        index = _LOW_HALF - (damage_and_label & _LOW_HALF)
        fuel, damage = time_and_fuel & _LOW_HALF, damage_and_label >> 32
        if labels[index].dominated or _goal_covers(world, labels, goals, goal_count, fuel, damage):
            continue
        if labels[index].vehicle.outcome == Outcome.SUCCESS:
            goals[goal_count] = index
            goal_count += 1
            continue
        if used + ACTIONS > len(labels) or work_left < 0:
            return _GAVE_UP
        for action in range(ACTIONS):
            labels[used] = labels[index]
            child: _Label = labels[used]
            rules.step(tables, world, child.vehicle, action)
            time, fuel, damage = _best_case(world, bounds, child.vehicle)
            work += work_in_cell(tables, world, child.vehicle.row, child.vehicle.col)
            if time >= UNREACHABLE:
                continue
            is_inserted, comparisons = _insert_label(labels, buckets, used, cycle)
            work += comparisons
            if is_inserted:
                child.parent = index
                # Ties go to the newest label, so the search dives straight to the target.
                tie_break = damage << 32 | _LOW_HALF - used
                heap_size = push(heap, heap_size, time << 32 | fuel, tie_break)
                used += 1
    return goal_count


@inline
def _best_case(world: WorldRecord, bounds: Array, vehicle: rules.Vehicle) -> tuple[int, int, int]:
    """Return lower bounds on the total time, fuel and damage of any success from `vehicle`."""
    time, fuel = as_int64(vehicle.time), world.fuel - vehicle.fuel
    damage = world.resistance - vehicle.resistance
    if vehicle.outcome == Outcome.SUCCESS:
        return int(time), int(fuel), int(damage)
    if vehicle.outcome != Outcome.RUNNING:
        return UNREACHABLE, 0, 0
    layer, heading = min(vehicle.steps, len(bounds) - 1), min(vehicle.heading, bounds.shape[3] - 1)
    to_go = bounds[layer, vehicle.row, vehicle.col, heading]
    time, fuel, damage = time + to_go[TIME], fuel + to_go[FUEL], damage + to_go[DAMAGE]
    if (
        time > world.timeout
        or fuel > world.fuel
        or damage >= world.resistance
        or vehicle.steps + to_go[STEPS] > world.max_steps
    ):
        return UNREACHABLE, 0, 0
    return int(time), int(fuel), int(damage)


@inline
def _goal_covers(
    world: WorldRecord, labels: Array, goals: Array, count: int, fuel: int, damage: int
) -> bool:
    """Return whether an earlier success, which cannot be slower, costs no more fuel and damage."""
    for index in range(count):
        end: rules.Vehicle = labels[goals[index]].vehicle
        if world.fuel - end.fuel <= fuel and world.resistance - end.resistance <= damage:
            return True
    return False


@inline
def _insert_label(labels: Array, buckets: Array, index: int, cycle: int) -> tuple[bool, int]:
    """Insert label `index` unless it is dominated, and remove the labels that it dominates.

    Return whether the label was inserted, and with how many labels it was compared.
    """
    new: rules.Vehicle = labels[index].vehicle
    if new.outcome == Outcome.SUCCESS:
        return True, 0
    key = _state_key(new, cycle)
    bucket = (key * 0x2545F4914F6CDD1D >> 32) & (len(buckets) - 1)
    previous, current, comparisons = 0, buckets[bucket], 0
    while current != 0:
        comparisons += 1
        other: _Label = labels[current]
        if _state_key(other.vehicle, cycle) == key:
            if _dominates(other.vehicle, new):
                return False, comparisons
            other.dominated = _dominates(new, other.vehicle)
        if not other.dominated:
            previous = current
        elif previous == 0:
            buckets[bucket] = other.next_in_bucket
        else:
            labels[previous].next_in_bucket = other.next_in_bucket
        current = other.next_in_bucket
    labels[index].next_in_bucket, buckets[bucket] = buckets[bucket], index
    return True, comparisons


@inline
def _state_key(vehicle: rules.Vehicle, cycle: int) -> int:
    pose = int(vehicle.row) << 16 | int(vehicle.col) << 2 | int(vehicle.heading)
    return int(vehicle.steps) % cycle << 32 | pose


@inline
def _dominates(vehicle: rules.Vehicle, other: rules.Vehicle) -> bool:
    return (
        vehicle.time <= other.time
        and vehicle.fuel >= other.fuel
        and vehicle.resistance >= other.resistance
        and vehicle.steps <= other.steps
    )
