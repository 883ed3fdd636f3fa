"""A hunt's episode, compiled: the mission's, with the enemies paid what the vehicle loses."""

from typing import Protocol

from gym_gridwar.compiled.batch import StepResults, batch_kernels
from gym_gridwar.compiled.jit import inline, kernel
from gym_gridwar.compiled.records import Array, Flag, Int32, record_dtype
from gym_gridwar.hunt import rules
from gym_gridwar.hunt.sensors import observe, observe_as_enemy, write_state
from gym_gridwar.hunt.state import Setup
from gym_gridwar.mission import episode as mission
from gym_gridwar.mission.constants import Outcome
from gym_gridwar.mission.episode import MissionSlot


class Info(Protocol):
    outcome: Int32
    time: Int32
    fuel: Int32
    resistance: Int32
    is_success: Flag
    world: Int32
    active: Flag


INFO = record_dtype(Info)


@inline
def begin(setup: Setup, slot: MissionSlot) -> None:
    mission.begin(setup.mission, slot)
    rules.deploy(setup.mission.tables, mission.world_of(setup.mission, slot), slot)


@inline
def advance(setup: Setup, slot: MissionSlot, actions: Array) -> tuple[float, bool, bool]:
    world, time_before = mission.world_of(setup.mission, slot), slot.vehicle.time
    outcome = rules.step(setup, world, slot, actions[0], actions[1:])
    return mission.account(world, slot, actions[0], time_before, outcome)


@inline
def write_results(
    slot: MissionSlot,
    result: tuple[float, bool, bool],
    stepped: bool,
    results: StepResults,
    at: int,
) -> None:
    rewards, terminations, truncations = results
    for seat in range(rewards.shape[1]):
        rewards[at, seat] = 0.0 - result[0] if seat else result[0]
        terminations[at, seat], truncations[at, seat] = result[1], result[2]


@inline
def write_info(setup: Setup, slot: MissionSlot, infos: tuple[Array, ...], at: int) -> None:
    outcome, time, fuel, resistance, arrived, world = mission.info_of(slot)
    stopped = slot.vehicle.outcome != Outcome.RUNNING and not arrived
    enemies = mission.world_of(setup.mission, slot).enemy_count
    for seat in range(infos[0].shape[1]):
        own: Info = infos[0][at, seat]
        own.outcome, own.time, own.fuel, own.resistance = outcome, time, fuel, resistance
        own.is_success, own.world, own.active = stopped if seat else arrived, world, seat <= enemies


@inline
def prefetch_ahead(setup: Setup, slots: Array, at: int) -> None:
    mission.prefetch_ahead(setup.mission, slots, at)


BATCH_KERNELS = batch_kernels(begin, advance, observe, write_info, prefetch_ahead, write_results)


@kernel
def write_states(setup: Setup, slots: Array, scale: int, out: Array) -> None:
    for index in range(len(slots)):
        write_state(setup, slots[index], scale, out[index])


@kernel
def observe_enemies(setup: Setup, slots: Array, games: Array, out: Array) -> None:
    """Into zeros of (games, enemies, values)."""
    for row in range(len(games)):
        for index in range(out.shape[1]):
            observe_as_enemy(setup, slots[games[row]], index, out[row, index])
