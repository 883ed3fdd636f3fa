"""A hunt's episode, compiled: the mission's, as a zero-sum game with the enemies."""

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
    return mission.account(setup.mission, slot, actions[0], time_before, outcome)


@inline
def write_results(
    slot: MissionSlot,
    result: tuple[float, bool, bool],
    stepped: bool,
    results: StepResults,
    row: int,
) -> None:
    rewards, terminations, truncations = results
    for seat in range(rewards.shape[1]):
        rewards[row, seat] = 0.0 - result[0] if seat else result[0]
        terminations[row, seat], truncations[row, seat] = result[1], result[2]


@inline
def write_info(setup: Setup, slot: MissionSlot, infos: tuple[Array, ...], row: int) -> None:
    outcome, time, fuel, resistance, arrived, world = mission.info_of(slot)
    stopped = slot.vehicle.outcome != Outcome.RUNNING and not arrived
    enemies = mission.world_of(setup.mission, slot).enemy_count
    for seat in range(infos[0].shape[1]):
        info: Info = infos[0][row, seat]
        info.outcome, info.time, info.fuel, info.resistance = outcome, time, fuel, resistance
        info.is_success, info.world, info.active = (
            stopped if seat else arrived,
            world,
            seat <= enemies,
        )


@inline
def prefetch_ahead(setup: Setup, slots: Array, row: int) -> None:
    mission.prefetch_ahead(setup.mission, slots, row)


BATCH_KERNELS = batch_kernels(begin, advance, observe, write_info, prefetch_ahead, write_results)


@kernel
def write_states(setup: Setup, slots: Array, scale: int, out: Array) -> None:
    for index in range(len(slots)):
        write_state(setup, slots[index], scale, out[index])


@kernel
def observe_enemies(
    setup: Setup, slots: Array, agents: int, first: int, counts: Array, pairs: Array, out: Array
) -> None:
    """Write a zeroed row of `out` for each of `counts[env]` enemies, from the enemy `first` on.

    The two rows of `pairs` get each observation's env, and its agent's flat index among all envs.
    """
    row = 0
    for env in range(len(slots)):
        for index in range(first, first + counts[env]):
            pairs[0, row], pairs[1, row] = env, env * agents + 1 + index
            observe_as_enemy(setup, slots[env], index, out[row])
            row += 1
