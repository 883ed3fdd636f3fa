"""An env's episode, compiled: draw a world, play by the rules, reward, observe."""

from typing import Annotated, NamedTuple, Protocol

import numpy as np

from gym_gridwar.batch import Slot, batch_kernels
from gym_gridwar.jit import brief_kernel, inline, kernel
from gym_gridwar.mission import rules
from gym_gridwar.mission.rewards import potential, sparse_reward
from gym_gridwar.mission.sensors import write_sensors
from gym_gridwar.mission.tables import Atlas, Chart
from gym_gridwar.mission.terms import NO_ACTION, Outcome
from gym_gridwar.mission.views import SENSORS_ONLY, View, write_view
from gym_gridwar.records import Array, Flag, Int32, record_dtype
from gym_gridwar.rng import below

TRAIL_LENGTH = 256
INFO_TYPES = {
    "outcome": int,
    "time": int,
    "fuel": int,
    "resistance": int,
    "is_success": bool,
    "world": int,
}
Info = tuple[int, int, int, int, bool, int]


class MissionSlot(Slot, Protocol):
    world_chosen: Flag  # Whether the next episode keeps `world` rather than drawing one.
    world: Int32
    vehicle: rules.Vehicle
    trail: Annotated[Array, (np.uint8, TRAIL_LENGTH // 4)]  # The latest actions, 2 bits each.


SLOT = record_dtype(MissionSlot)


class Setup(NamedTuple):
    atlas: Atlas
    scope: View
    shaped: bool


@inline
def _chart(setup: Setup, slot: MissionSlot) -> Chart:
    chart: Chart = setup.atlas.charts[np.uint64(slot.world)]
    return chart


@inline
def begin(setup: Setup, slot: MissionSlot) -> None:
    if not slot.world_chosen:
        slot.world = below(slot.stream, len(setup.atlas.charts))
    slot.world_chosen, slot.running, slot.elapsed = False, True, 0
    rules.start(_chart(setup, slot), slot.vehicle)


@inline
def advance(setup: Setup, slot: MissionSlot, action: int) -> tuple[float, bool, bool]:
    chart, vehicle = _chart(setup, slot), slot.vehicle
    before, time_before = potential(chart, vehicle), vehicle.time
    outcome = rules.step(setup.atlas, chart, vehicle, action)
    reward = sparse_reward(chart, vehicle)
    if setup.shaped:
        reward += potential(chart, vehicle) - before
    byte, shift = _trail_spot(slot.elapsed)
    taken = action if vehicle.time > time_before else NO_ACTION
    slot.trail[byte] = (int(slot.trail[byte]) & ~(3 << shift)) | (taken << shift)
    slot.elapsed += 1
    slot.running = outcome == Outcome.RUNNING
    truncated = outcome == Outcome.ABORT
    return reward, not (slot.running or truncated), truncated


@inline
def observe(setup: Setup, slot: MissionSlot, out: Array) -> None:
    chart = _chart(setup, slot)
    write_sensors(setup.atlas, chart, slot.vehicle, out)
    if setup.scope.kind != SENSORS_ONLY:
        write_view(setup.atlas, chart, slot.vehicle, setup.scope, out)


@inline
def _info(slot: MissionSlot) -> Info:
    vehicle = slot.vehicle
    success = vehicle.outcome == Outcome.SUCCESS
    return vehicle.outcome, vehicle.time, vehicle.fuel, vehicle.resistance, success, slot.world


@inline
def inform(setup: Setup, slot: MissionSlot, infos: tuple[Array, ...], at: int) -> None:
    outcome, time, fuel, resistance, success, world = infos
    outcome[at], time[at], fuel[at], resistance[at], success[at], world[at] = _info(slot)


@inline
def _trail_spot(action_number: int) -> tuple[int, int]:
    return action_number % TRAIL_LENGTH // 4, int(action_number) % 4 * 2


def recent_actions(slot: MissionSlot) -> list[int]:
    """Up to `TRAIL_LENGTH` of the episode's actions, the latest first. A failed one is none."""
    numbers = range(slot.elapsed - 1, max(slot.elapsed - TRAIL_LENGTH, 0) - 1, -1)
    return [int(slot.trail[byte]) >> shift & 3 for byte, shift in map(_trail_spot, numbers)]


BATCH_KERNELS = batch_kernels(begin, advance, observe, inform)
BEGIN = -1


@brief_kernel
def play_one(
    setup: Setup, slots: Array, action: int, out: Array
) -> tuple[tuple[float, bool, bool], Info]:
    """A single env's step, or its reset if `action` is `BEGIN`."""
    slot, result = slots[0], (0.0, False, False)
    if action == BEGIN:
        begin(setup, slot)
    else:
        result = advance(setup, slot, action)
    observe(setup, slot, out)
    return result, _info(slot)


@kernel
def mask_forward(atlas: Atlas, slots: Array, masks: Array) -> None:
    for index in range(len(slots)):
        slot: MissionSlot = slots[index]
        masks[index, 0] = rules.can_go_forward(atlas, atlas.charts[slot.world], slot.vehicle)
