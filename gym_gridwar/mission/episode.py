"""The compiled episode: sample a world, apply the rules, and write rewards and observations.

The paper has no rewards; docs/environments/mission.md says why the ones here are safe to maximise.
"""

from typing import Annotated, Any, NamedTuple, Protocol

import numpy as np

from gym_gridwar.compiled.alias_sampling import final_pick, first_pick
from gym_gridwar.compiled.batch import LEAD, Slot, batch_kernels
from gym_gridwar.compiled.hints import as_int64, prefetch, prefetch_item, rarely, unsigned
from gym_gridwar.compiled.jit import gil_kernel, inline, kernel
from gym_gridwar.compiled.records import Array, Flag, Float64, Int32, record_dtype
from gym_gridwar.mission import rules
from gym_gridwar.mission.agent import views
from gym_gridwar.mission.agent.sensors import cell_from, write_sensors
from gym_gridwar.mission.constants import NO_ACTION, Outcome
from gym_gridwar.mission.tables.patrols import threat_index
from gym_gridwar.mission.tables.records import Tables, WorldRecord, cell_at

_TRAIL_WORDS, _WORD_SHIFT = 8, 5  # Each word of the trail holds 2**5 actions.
_PREFETCH_THRESHOLD = 2**18  # Fewer cells and threats than this fit in the CPU's cache.
# Potentials are multiples of this, so that their differences add up with no rounding.
_RESOLUTION = 2.0**-20
INFO_TYPES = {
    "outcome": int,
    "time": int,
    "fuel": int,
    "resistance": int,
    "is_success": bool,
    "world": int,
}
Info = tuple[int, int, int, int, bool, int]
Resources = tuple[int, int, int]  # Time, fuel and resistance.
Measures = tuple[Resources, Resources, int]


class MissionSlot(Slot, Protocol):
    world_chosen: Flag  # Whether the next episode keeps `world` rather than sampling one.
    world: Int32
    potential: Float64
    cell_potential: Float64  # The shaping potential of each cell of progress.
    vehicle: rules.Vehicle
    trail: Annotated[Array, (np.int64, _TRAIL_WORDS)]  # The latest actions, at 2 bits each.


SLOT = record_dtype(MissionSlot)


class Setup(NamedTuple):
    tables: Tables
    scope: views.View  # Numba reserves the attribute name `view`.
    shaped: bool
    timed: bool  # Whether a faster success earns more.
    world_table: Array  # The alias table of the worlds' weights, or empty for uniform sampling.
    view_cache: Array | None  # Only "grid" observations have one. None compiles their code away.
    planes: views.View | None  # Likewise, only "view" and "map" observations repeat `scope` here.


@inline
def world_of(setup: Setup, slot: MissionSlot) -> WorldRecord:
    world: WorldRecord = setup.tables.worlds[unsigned(slot.world)]
    return world


@inline
def begin(setup: Setup, slot: MissionSlot) -> None:
    if not slot.world_chosen:
        world, fraction = first_pick(slot.stream, len(setup.tables.worlds))
        if len(setup.world_table):
            world = final_pick(setup.world_table[world], world, fraction)
        slot.world = world
    slot.world_chosen, slot.running, slot.elapsed, slot.potential = False, True, 0, 0.0
    slot.cell_potential = _potential_per_cell(world_of(setup, slot)) if setup.shaped else 0.0
    rules.start(world_of(setup, slot), slot.vehicle)


@inline
def advance(setup: Setup, slot: MissionSlot, action: int) -> tuple[float, bool, bool]:
    world, time_before = world_of(setup, slot), slot.vehicle.time
    outcome = rules.step(setup.tables, world, slot.vehicle, action)
    return account(setup, slot, action, time_before, outcome)


@inline
def account(
    setup: Setup, slot: MissionSlot, action: int, time_before: int, outcome: Outcome
) -> tuple[float, bool, bool]:
    """Record an action that was just played, and return (reward, terminated, truncated)."""
    world, vehicle = world_of(setup, slot), slot.vehicle
    potential_before = slot.potential
    slot.potential = slot.cell_potential * _cells_gained(world, vehicle)
    succeeded = vehicle.outcome == Outcome.SUCCESS
    sparse_reward = success_reward(vehicle.time * setup.timed, world.timeout) if succeeded else 0.0
    reward = sparse_reward + (slot.potential - potential_before)
    word = _trail_word(slot.elapsed)
    slot.trail[word] = slot.trail[word] << 2 | (action if vehicle.time > time_before else NO_ACTION)
    slot.elapsed += 1
    slot.running = outcome == Outcome.RUNNING
    truncated = outcome == Outcome.ABORT
    return reward, not (slot.running or truncated), truncated


@inline
def success_reward(time: int, timeout: int) -> float:
    """Return 1 plus the share of the time that is left."""
    return 2.0 - time / timeout


@inline
def _cells_gained(world: WorldRecord, vehicle: rules.Vehicle) -> int:
    """Return the progress toward the target. It is never negative, and 0 once the episode ends."""
    remaining = abs(vehicle.row - world.target_row) + abs(vehicle.col - world.target_col)
    return max(world.distance - remaining, 0) if vehicle.outcome == Outcome.RUNNING else 0


@inline
def _potential_per_cell(world: WorldRecord) -> float:
    """Return the potential of one cell of progress, such that the whole distance is worth 1."""
    return as_int64(1 / (world.distance * _RESOLUTION)) * _RESOLUTION


@inline
def observe(setup: Setup, slot: MissionSlot, out: Array) -> None:
    observe_with(setup, slot, out, world_of(setup, slot).enemy_count)


@inline
def observe_with(setup: Setup, slot: MissionSlot, out: Array, patrols: int) -> None:
    """Observe with the world's first `patrols` enemies. A hunt passes 0 and adds its own."""
    world = world_of(setup, slot)
    write_sensors(setup.tables, world, slot.vehicle, out)
    if rarely(setup.scope.kind != views.SENSORS_ONLY):
        if setup.scope.kind == views.GRID:
            views.write_grid(
                setup.tables, setup.view_cache, world, slot.vehicle, setup.scope, patrols, out
            )
        else:
            views.write_view(setup.tables, world, slot.vehicle, setup.planes, out)


@inline
def prefetch_ahead(setup: Setup, slots: Array, index: int) -> None:
    """Prefetch for upcoming slots, in three stages: each reads an address that the last fetched."""
    tables = setup.tables
    if len(tables.cells) + len(tables.threats) < _PREFETCH_THRESHOLD:
        return
    prefetch(world_of(setup, slots[unsigned(index + LEAD)]))
    if rarely(setup.scope.kind == views.AROUND):
        upcoming: MissionSlot = slots[unsigned(index + 2)]
        views.prefetch_view(tables, world_of(setup, upcoming), upcoming.vehicle, setup.scope)
    upcoming = slots[unsigned(index + LEAD // 2)]
    views.prefetch_grid(tables, setup.view_cache, world_of(setup, upcoming), upcoming.vehicle)
    for stage in (2, 1):
        slot: MissionSlot = slots[unsigned(index + LEAD * stage // 3)]
        world, vehicle = world_of(setup, slot), slot.vehicle
        for ahead in (0, 1):
            row, col = cell_from(vehicle, ahead, 0)
            cell = cell_at(tables, world, row, col)
            if stage == 2:
                prefetch(cell)
            elif cell.period != 0:
                prefetch_item(tables.threats, threat_index(world, cell, vehicle.steps + 1))


@inline
def info_of(slot: MissionSlot) -> Info:
    vehicle = slot.vehicle
    success = vehicle.outcome == Outcome.SUCCESS
    return vehicle.outcome, vehicle.time, vehicle.fuel, vehicle.resistance, success, slot.world


@inline
def write_info(setup: Setup, slot: MissionSlot, infos: tuple[Array, ...], row: int) -> None:
    outcome, time, fuel, resistance, success, world = infos[:6]
    outcome[row], time[row], fuel[row], resistance[row], success[row], world[row] = info_of(slot)


@inline
def measure(setup: Setup, slot: MissionSlot) -> Measures:
    """Return the resources left (none after a failure), their budgets, and the health.

    The health is the resistance, but 0 after a collision too.
    """
    world, vehicle = world_of(setup, slot), slot.vehicle
    keeps = vehicle.outcome <= Outcome.SUCCESS
    left = keeps * (world.timeout - vehicle.time), keeps * vehicle.fuel, keeps * vehicle.resistance
    health = 0 if vehicle.outcome == Outcome.DEATH else vehicle.resistance
    return left, (world.timeout, world.fuel, world.resistance), health


@inline
def write_changes(
    setup: Setup, slot: MissionSlot, before: Measures, rewards: Array, infos: Any, row: int
) -> None:
    """Write the vector reward and the cost. Without their arrays, their code is compiled away."""
    (left_before, _, health_before), (left, budgets, health) = before, measure(setup, slot)
    if rewards.ndim == 2:
        rewards[row, 0] = (left[0] - left_before[0]) / budgets[0]
        rewards[row, 1] = (left[1] - left_before[1]) / budgets[1]
        rewards[row, 2] = (left[2] - left_before[2]) / budgets[2]
    if len(infos) == 7:
        infos[6][row] = health_before - health


@inline
def _trail_word(action_number: int) -> int:
    return (action_number >> _WORD_SHIFT) & (_TRAIL_WORDS - 1)


def recent_actions(slot: MissionSlot) -> list[int]:
    """Return as many of the episode's actions as the trail holds, newest first."""
    words, actions = slot.trail.tolist(), []
    for number in range(slot.elapsed)[::-1][: _TRAIL_WORDS << _WORD_SHIFT]:
        words[_trail_word(number)], action = divmod(words[_trail_word(number)], 4)
        actions.append(action)
    return actions


BATCH_KERNELS = batch_kernels(
    begin,
    advance,
    observe,
    write_info,
    prefetch_ahead,
    measure=measure,
    write_changes=write_changes,
)
BEGIN = -1


@gil_kernel
def play_one(
    setup: Setup, slots: Array, action: int, out: Array
) -> tuple[tuple[float, bool, bool], Info]:
    """Step a single env, or reset it if `action` is `BEGIN`."""
    slot, result = slots[0], (0.0, False, False)
    if action == BEGIN:
        begin(setup, slot)
    else:
        result = advance(setup, slot, action)
    observe(setup, slot, out)
    return result, info_of(slot)


@gil_kernel
def measure_one(setup: Setup, slots: Array) -> Measures:
    return measure(setup, slots[0])


@kernel
def mask_forward(tables: Tables, slots: Array, masks: Array) -> None:
    for index in range(len(slots)):
        slot: MissionSlot = slots[index]
        masks[index, 0] = rules.can_go_forward(tables, tables.worlds[slot.world], slot.vehicle)
