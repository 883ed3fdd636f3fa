"""Best-first search over position, heading, patrol phase and resources.

A *label* is a vehicle as some sequence of actions leaves it. Of two labels with the same position,
heading and phase, one is dropped only if the other is at least as well off in time, fuel,
resistance and steps. So with true lower bounds, the first success is the best one, and running out
of labels proves that there is none.
"""

import math
from dataclasses import dataclass, field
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
from gym_gridwar.mission.solver.bounds import DAMAGE, FUEL, LABEL_WORK, STEPS, TIME, UNREACHABLE
from gym_gridwar.mission.tables.patrols import step_work
from gym_gridwar.mission.tables.records import Tables, WorldRecord
from gym_gridwar.mission.world import LinkedToWorld, Scenario

_OUT_OF_ROOM = -1
_LOW_HALF = 2**32 - 1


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
    rival: Int32  # The next label in its bucket. Label 0 is in none, and ends the chain.
    beaten: Flag


_LABEL = record_dtype(_Label)


class Workspace(NamedTuple):
    labels: Array
    buckets: Array
    heap: Array
    found: Array  # The labels of the successes.
    work: Array  # One number, for `interruptible`. Many short searches add up.


def new_workspace(room: int, wanted: int) -> Workspace:
    """For `room` labels, a power of two, and up to `wanted` successes."""
    return Workspace(
        np.empty(room, _LABEL),
        np.empty(room, np.int32),
        np.empty((room, 2), np.int64),
        np.empty(wanted, np.int64),
        np.zeros(1, np.int64),
    )


def patrol_cycle(scenario: Scenario) -> int:
    """After how many steps all patrols repeat, or the longest episode if that is sooner."""
    cycle = math.lcm(*(4 * enemy.leg for enemy in scenario.enemies if enemy.leg))
    return min(cycle, scenario.most_actions)


def search(
    tables: Tables,
    world: int,
    cycle: int,
    bounds: Array,
    room: int,
    *,
    origin: Array | None = None,
    wanted: int = 1,
) -> list[Plan]:
    """Up to `wanted` successes, best first, none of them as bad as another in every resource.

    The search begins at the start, or from the one vehicle in `origin`. It raises
    `SearchLimitError` if `room` labels, a power of two, are too few.
    """
    workspace = new_workspace(room, wanted)
    if origin is not None:
        workspace.labels["vehicle"][:1] = origin
    count = _search(tables, world, cycle, bounds, origin is None, workspace)
    if count == _OUT_OF_ROOM:
        raise SearchLimitError(f"the search needs more than {room:,} states")
    actions = np.empty(room, np.uint8)
    plans = []
    for goal in workspace.found[:count].tolist():
        length, *resources = _read_out(workspace.labels, goal, actions)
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
def _read_out(labels: Array, goal: int, actions: Array) -> tuple[int, int, int, int]:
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
    """Search from the first label. Returns the number of successes, or -1 if it ran out of room."""
    labels, buckets, heap, found, work = workspace
    world: WorldRecord = tables.worlds[world_index]
    for bucket in range(len(buckets)):
        buckets[bucket] = 0
    work[0] += len(buckets) >> 5
    labels[0].beaten = False
    used, successes, waiting = 1, 0, push(heap, 0, 0, _LOW_HALF)
    while waiting > 0 and successes < len(found):
        work[0] = interruptible(work[0] + LABEL_WORK * step_work(world) + successes)
        time_and_fuel, damage_and_label, waiting = pop(heap, waiting)
        index = _LOW_HALF - (damage_and_label & _LOW_HALF)
        if labels[index].beaten or _is_covered(
            world, labels, found, successes, time_and_fuel & _LOW_HALF, damage_and_label >> 32
        ):
            continue
        if labels[index].vehicle.outcome == Outcome.SUCCESS:
            found[successes] = index
            successes += 1
            continue
        if used + ACTIONS > len(labels):
            return _OUT_OF_ROOM
        for action in range(ACTIONS):
            labels[used] = labels[index]
            child: _Label = labels[used]
            rules.step(tables, world, child.vehicle, action)
            time, fuel, damage = _best_case(world, bounds, child.vehicle)
            if time < UNREACHABLE and _admit(labels, buckets, used, cycle):
                child.parent = index
                # Among equals the newest goes first, which dives straight to the target.
                waiting = push(heap, waiting, time << 32 | fuel, damage << 32 | _LOW_HALF - used)
                used += 1
    return successes


@inline
def _best_case(world: WorldRecord, bounds: Array, vehicle: rules.Vehicle) -> tuple[int, int, int]:
    """The least time, fuel and damage in all of any success from here."""
    time, fuel = as_int64(vehicle.time), world.fuel - vehicle.fuel
    damage = world.resistance - vehicle.resistance
    if vehicle.outcome == Outcome.SUCCESS:
        return int(time), int(fuel), int(damage)
    if vehicle.outcome != Outcome.RUNNING:
        return UNREACHABLE, 0, 0
    layer, facing = min(vehicle.steps, len(bounds) - 1), min(vehicle.heading, bounds.shape[3] - 1)
    to_go = bounds[layer, vehicle.row, vehicle.col, facing]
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
def _is_covered(
    world: WorldRecord, labels: Array, found: Array, count: int, fuel: int, damage: int
) -> bool:
    """Whether a success already found, and so no slower, uses no more fuel and takes no more."""
    for which in range(count):
        end: rules.Vehicle = labels[found[which]].vehicle
        if world.fuel - end.fuel <= fuel and world.resistance - end.resistance <= damage:
            return True
    return False


@inline
def _admit(labels: Array, buckets: Array, index: int, cycle: int) -> bool:
    """File label `index` unless a rival is as well off, and strike the rivals that it beats."""
    new: rules.Vehicle = labels[index].vehicle
    if new.outcome == Outcome.SUCCESS:
        return True
    key = _situation(new, cycle)
    bucket = (key * 0x2545F4914F6CDD1D >> 32) & (len(buckets) - 1)
    previous, current = 0, buckets[bucket]
    while current != 0:
        rival: _Label = labels[current]
        if _situation(rival.vehicle, cycle) == key:
            if _is_as_well_off(rival.vehicle, new):
                return False
            rival.beaten = _is_as_well_off(new, rival.vehicle)
        if not rival.beaten:
            previous = current
        elif previous == 0:
            buckets[bucket] = rival.rival
        else:
            labels[previous].rival = rival.rival
        current = rival.rival
    labels[index].rival, buckets[bucket] = buckets[bucket], index
    return True


@inline
def _situation(vehicle: rules.Vehicle, cycle: int) -> int:
    pose = int(vehicle.row) << 16 | int(vehicle.col) << 2 | int(vehicle.heading)
    return int(vehicle.steps) % cycle << 32 | pose


@inline
def _is_as_well_off(one: rules.Vehicle, other: rules.Vehicle) -> bool:
    return (
        one.time <= other.time
        and one.fuel >= other.fuel
        and one.resistance >= other.resistance
        and one.steps <= other.steps
    )
