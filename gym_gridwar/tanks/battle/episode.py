"""A battle's episode, compiled: one round, with every seat an agent."""

from typing import Protocol

from gym_gridwar.compiled.batch import StepResults, batch_kernels
from gym_gridwar.compiled.jit import inline, kernel
from gym_gridwar.compiled.records import Array, Flag, Float64, Int32, record_dtype
from gym_gridwar.tanks import episode
from gym_gridwar.tanks.agent.rewards import energy_of, score_of
from gym_gridwar.tanks.agent.views import write_true_state
from gym_gridwar.tanks.constants import Outcome
from gym_gridwar.tanks.episode import Setup
from gym_gridwar.tanks.state import Arena, tank_at


class Info(Protocol):
    outcome: Int32
    tick: Int32
    energy: Float64
    score: Float64
    opponent_score: Float64
    is_success: Flag
    active: Flag


INFO = record_dtype(Info)


@inline
def advance(setup: Setup, arena: Arena, actions: Array) -> tuple[float, bool, bool]:
    options = setup.options
    episode.drive_one_step(setup, arena, actions, False)
    truncated = False
    for seat in range(arena.tank_count):
        tank = tank_at(arena, seat)
        status = tank.status
        status.retired, status.reward = status.outcome != Outcome.RUNNING, 0.0
        if not status.retired:
            episode.update_status(arena, tank, options)
        truncated |= status.outcome == Outcome.OUT_OF_TICKS
    arena.elapsed += 1
    arena.running = not episode.is_over(arena, options)
    return 0.0, not (arena.running or truncated), truncated


@inline
def write_results(
    arena: Arena, result: tuple[float, bool, bool], stepped: bool, results: StepResults, row: int
) -> None:
    rewards, terminations, truncations = results
    for seat in range(arena.tank_count):
        tank = tank_at(arena, seat)
        rewards[row, seat] = tank.status.reward if stepped else 0.0
        terminations[row, seat] = result[1] or (stepped and not tank.alive)
        truncations[row, seat] = result[2]


@inline
def observe(setup: Setup, arena: Arena, out: Array) -> None:
    for seat in range(arena.tank_count):
        if tank_at(arena, seat).status.retired:
            for index in range(out.shape[1]):
                out[seat, index] = 0
        else:
            episode.observe_seat(arena, seat, setup.options.observation, out[seat])


@inline
def write_info(setup: Setup, arena: Arena, infos: tuple[Array, ...], row: int) -> None:
    total = 0.0
    for seat in range(arena.tank_count):
        tank = tank_at(arena, seat)
        info: Info = infos[0][row, seat]
        info.outcome, info.is_success = tank.status.outcome, tank.status.outcome == Outcome.WIN
        info.energy, info.score = energy_of(tank), score_of(tank)
        info.tick, info.active = arena.time, tank.alive
        total += info.score
    for seat in range(arena.tank_count):
        infos[0][row, seat].opponent_score = total - infos[0][row, seat].score


BATCH_KERNELS = batch_kernels(
    episode.begin, advance, observe, write_info, episode.prefetch_ahead, write_results
)


@kernel
def write_states(arenas: Array, out: Array) -> None:
    for index in range(len(arenas)):
        write_true_state(arenas[index], tank_at(arenas[index], 0), out[index], 0)
