"""An env's compiled episode: one round, from the view of seat 0."""

import math
from typing import NamedTuple

from gym_gridwar.compiled.batch import LEAD, batch_kernels
from gym_gridwar.compiled.hints import prefetch, rarely, unsigned
from gym_gridwar.compiled.jit import gil_kernel, inline, kernel, noinline
from gym_gridwar.compiled.records import Array
from gym_gridwar.tanks.agent import rewards, sensors
from gym_gridwar.tanks.agent.controls import give_orders
from gym_gridwar.tanks.agent.rewards import energy_of, others_score, return_so_far, score_of
from gym_gridwar.tanks.agent.views import FORECASTS, SENSORS_ONLY, WAVES, write_view
from gym_gridwar.tanks.aids import forecasts, wave_tracker
from gym_gridwar.tanks.constants import MAX_TANKS, Outcome
from gym_gridwar.tanks.physics import engine
from gym_gridwar.tanks.physics.lineup import Lineup, call_next_round, call_tick
from gym_gridwar.tanks.state import (
    HOT_BYTES,
    Arena,
    Tank,
    bullet_at,
    bullet_order,
    contact_of,
    event_at,
    frame_at,
    tank_at,
)

INFO_TYPES = {
    "outcome": int,
    "tick": int,
    "energy": float,
    "score": float,
    "opponent_score": float,
    "opponent": int,
    "is_success": bool,
}
Info = tuple[int, int, float, float, float, int, bool]


# A seat's control mode is a sum of these flags. `control_modes` packs `_MODE_BITS` for each seat.
LOCKS_RADAR, IS_RELATIVE, TRACKS_WAVES, MAKES_FORECASTS, _MODE_BITS = 1, 2, 4, 8, 4
_HAS_AIDS = TRACKS_WAVES | MAKES_FORECASTS
_EVERY_SEAT = sum(1 << _MODE_BITS * seat for seat in range(MAX_TANKS))


class Options(NamedTuple):
    reward: int
    observation: int
    control_mode: int
    frame_skip: int
    max_ticks: int
    rounds: int


class Setup(NamedTuple):
    lineups: Array  # It has one element, since an array is the cheapest argument to pass.
    options: Options
    extras: bool | None  # None compiles away the aids, and every observation but the sensors.


@inline
def begin(setup: Setup, arena: Arena) -> None:
    begin_round(arena, setup.lineups[0], setup.options.rounds)
    if setup.options.reward == rewards.SHARE and arena.round == 1:
        rewards.clear_tallies(arena)


@inline
def begin_round(arena: Arena, lineup: Lineup, rounds: int) -> None:
    call_next_round(arena, lineup, rounds)
    arena.running, arena.elapsed = True, 0
    for seat in range(arena.tank_count):
        tank = tank_at(arena, seat)
        sensors.reset_senses(tank)
        status = tank.status
        status.episode_return, status.outcome, status.retired = 0.0, Outcome.RUNNING, False


@inline
def advance(setup: Setup, arena: Arena, actions: Array) -> tuple[float, bool, bool]:
    options, me = setup.options, tank_at(arena, 0)
    drive_one_step(setup, arena, actions, True)
    update_status(arena, me, options)
    arena.elapsed += 1
    arena.running = me.status.outcome == Outcome.RUNNING
    truncated = me.status.outcome == Outcome.OUT_OF_TICKS
    return me.status.reward, not (arena.running or truncated), truncated


@inline
def drive_one_step(setup: Setup, arena: Arena, actions: Array, ends_with_first: bool) -> None:
    """Play one step. `actions` has a row for each seat, up to the last one driven from outside.

    Empty rows mean that `play_ticks` has already played this step.
    """
    options = setup.options
    for repeat in range(options.frame_skip if actions.shape[1] else 0):
        control_modes, decision_mask = options.control_mode * _EVERY_SEAT, -int(repeat == 0)
        drive_one_tick(arena, setup.lineups[0], actions, control_modes, decision_mask, setup.extras)
        if _step_must_end(arena, options, ends_with_first):
            break


@inline
def _step_must_end(arena: Arena, options: Options, ends_with_first: bool) -> bool:
    return (ends_with_first and not tank_at(arena, 0).alive) or is_over(arena, options)


@inline
def drive_by_player_modes(
    arena: Arena, lineup: Lineup, actions: Array, player_modes: Array
) -> None:
    """Play one tick. `player_modes` has each player's control mode and frame skip."""
    control_modes = decision_mask = 0
    for seat in range(len(actions)):
        player = tank_at(arena, seat).player
        control_modes |= player_modes[player, 0] << _MODE_BITS * seat
        decision_mask |= int(arena.time % player_modes[player, 1] == 0) << seat
    drive_one_tick(arena, lineup, actions, control_modes, decision_mask, True)


@inline
def drive_one_tick(
    arena: Arena,
    lineup: Lineup,
    actions: Array,
    control_modes: int,
    decision_mask: int,
    extras: bool | None,
) -> None:
    """Play one tick. `decision_mask` has a bit for each seat that begins a step (-1 is all)."""
    for seat in range(len(actions)):
        tank = tank_at(arena, seat)
        if tank.alive and not tank.handler_mask:
            control_mode = control_modes >> _MODE_BITS * seat
            if extras is not None and rarely(control_mode & _HAS_AIDS != 0):
                _order_with_aids(tank, actions[seat], control_mode)
            else:
                give_orders(tank, actions[seat], control_mode & LOCKS_RADAR != 0)
            if decision_mask >> seat & 1:
                sensors.clear_step_events(tank)
    call_tick(arena, lineup)
    for seat in range(len(actions)):
        tank = tank_at(arena, seat)
        if tank.queue_length > 0 and not tank.handler_mask:
            sensors.read_events(tank)
            control_mode = control_modes >> _MODE_BITS * seat
            if extras is not None and rarely(control_mode & _HAS_AIDS != 0):
                if control_mode & MAKES_FORECASTS:
                    forecasts.update_from_events(tank)
                else:
                    wave_tracker.update_from_events(tank)


@noinline
def _order_with_aids(me: Tank, action: Array, control_mode: int) -> None:
    makes_forecasts = control_mode & MAKES_FORECASTS != 0
    if me.time == 0 and makes_forecasts:
        forecasts.begin_round(me)
    elif me.time == 0:
        wave_tracker.begin_round(me)
    if not control_mode & IS_RELATIVE:
        give_orders(me, action, control_mode & LOCKS_RADAR != 0)
    elif makes_forecasts:
        forecasts.give_relative_orders(me, action)
    else:
        wave_tracker.give_relative_orders(me, action)
    if me.shot != 0 and makes_forecasts:
        forecasts.note_shot(me)
    elif me.shot != 0:
        wave_tracker.note_shot(me)


@inline
def is_over(arena: Arena, options: Options) -> bool:
    return engine.is_decided(arena) or arena.time >= options.max_ticks


@inline
def update_status(arena: Arena, me: Tank, options: Options) -> None:
    """Update a tank's outcome and reward after a step."""
    status = me.status
    status.outcome = _outcome(arena, me, options)
    episode_return = return_so_far(arena, me, options.reward)
    status.reward, status.episode_return = episode_return - status.episode_return, episode_return


@inline
def _outcome(arena: Arena, me: Tank, options: Options) -> Outcome:
    if not me.alive:
        last_of_all = arena.alive_count == 0 and me.died_at == arena.time
        return Outcome.DRAW if last_of_all else Outcome.LOSS
    if engine.is_decided(arena):
        return Outcome.WIN
    return Outcome.OUT_OF_TICKS if is_over(arena, options) else Outcome.RUNNING


@inline
def observe_seat(arena: Arena, seat: int, kind: int, extras: bool | None, out: Array) -> None:
    me = tank_at(arena, seat)
    sensors.write_sensors(me, out)
    if extras is not None and rarely(kind != SENSORS_ONLY):
        if kind == WAVES:
            wave_tracker.write_waves(me, out)
        elif kind == FORECASTS:
            forecasts.write_forecasts(me, out)
        else:
            write_view(arena, me, kind, out)


@inline
def observe(setup: Setup, arena: Arena, out: Array) -> None:
    observe_seat(arena, 0, setup.options.observation, setup.extras, out)


@inline
def _info(arena: Arena) -> Info:
    me = tank_at(arena, 0)
    outcome, opponent = me.status.outcome, tank_at(arena, 1).player - 1
    return (
        outcome,
        arena.time,
        energy_of(me),
        score_of(me),
        others_score(arena, me),
        opponent,
        outcome == Outcome.WIN,
    )


@inline
def write_info(setup: Setup, arena: Arena, infos: tuple[Array, ...], i: int) -> None:
    outcome, tick, energy, score, others, opponent, won = infos
    outcome[i], tick[i], energy[i], score[i], others[i], opponent[i], won[i] = _info(arena)


@inline
def prefetch_ahead(setup: Setup, arenas: Array, index: int) -> None:
    soon, later = arenas[unsigned(index + LEAD // 2)], arenas[unsigned(index + LEAD)]
    prefetch(later)
    prefetch(tank_at(later, 0), HOT_BYTES)
    prefetch(tank_at(later, 1), HOT_BYTES)
    # The offsets of these records are in the records that were prefetched a few envs ago.
    me, opponent = tank_at(soon, 0), tank_at(soon, 1)
    for bullet_index in range(min(soon.bullet_capacity, 3)):
        prefetch(bullet_at(soon, bullet_index))
    prefetch(bullet_order(soon, 0))
    prefetch(contact_of(me, 1))
    prefetch(event_at(me, 0))
    prefetch(event_at(opponent, 0))
    if opponent.handler_mask:
        prefetch(frame_at(opponent, 0))


BATCH_KERNELS = batch_kernels(begin, advance, observe, write_info, prefetch_ahead)
REFUSED = -1


@gil_kernel
def play_one(
    setup: Setup, arenas: Array, is_reset: bool, actions: Array, out: Array
) -> tuple[tuple[float, bool, bool], Info]:
    """Step or reset a single env. A NaN action changes nothing, and gives the outcome `REFUSED`."""
    arena, result = arenas[0], (0.0, False, False)
    if is_reset:
        begin(setup, arena)
    else:
        for control in range(actions.shape[1]):
            if math.isnan(actions[0, control]):
                return result, (REFUSED, 0, 0.0, 0.0, 0.0, 0, False)
        result = advance(setup, arena, actions)
    observe(setup, arena, out)
    return result, _info(arena)


@kernel
def observe_seats(arenas: Array, envs: Array, seats: Array, kind: int, out: Array) -> None:
    for row in range(len(envs)):
        soon = min(row + LEAD // 2, len(envs) - 1)
        prefetch(tank_at(arenas[envs[soon]], seats[soon]), HOT_BYTES)
        observe_seat(arenas[envs[row]], seats[row], kind, True, out[row])


@kernel
def play_ticks(
    setup: Setup,
    arenas: Array,
    running: Array,
    actions: Array,
    player_modes: Array,
    ticks: int,
    ends_with_first: bool,
) -> None:
    """Play part of a step whose seats decide at different ticks, and update `running`."""
    for index in range(len(arenas)):
        for _ in range(ticks):
            if not running[index]:
                break
            drive_by_player_modes(arenas[index], setup.lineups[0], actions[index], player_modes)
            running[index] = not _step_must_end(arenas[index], setup.options, ends_with_first)
