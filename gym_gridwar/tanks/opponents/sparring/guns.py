"""The members' targeting methods and their rules for bullet power."""

import math
from typing import Annotated, Protocol

import numpy as np

from gym_gridwar.compiled.hints import as_int64
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array, Flag, Float64, Int32
from gym_gridwar.compiled.rng import uniform
from gym_gridwar.tanks.combat import gunnery, tactics, waves
from gym_gridwar.tanks.combat.tactics import Enemy
from gym_gridwar.tanks.combat.waves import BINS, Wave
from gym_gridwar.tanks.constants import DEGREE, HALF_SIDE, MAX_POWER, MIN_POWER
from gym_gridwar.tanks.geometry import clamp, relative_angle, unit_vector
from gym_gridwar.tanks.java_math import direction
from gym_gridwar.tanks.opponents.sparring import traits as kinds
from gym_gridwar.tanks.opponents.sparring.traits import Traits
from gym_gridwar.tanks.physics.energy import bullet_speed
from gym_gridwar.tanks.programs import orders
from gym_gridwar.tanks.state import Tank

_TICKS_TO_AIM = 2.5  # Aiming only this long before the gun is cool keeps the family fast.
_REFERENCE_DISTANCE, _POINT_BLANK = 300.0, 180.0

_MAX_MOVES = 2048
_TURNS = 21  # A move is a whole velocity from -8 to 8, and whole degrees from -10 to 10.

_MAX_CASES, _FEATURES, _MAX_NEIGHBOURS = 768, 5, 24
_UNKNOWN = -1.0


class MoveHistory(Protocol):
    length: Int32  # The number of moves so far. `moves` is a ring buffer of the latest moves.
    moves: Annotated[Array, (np.int16, _MAX_MOVES)]


class Cases(Protocol):
    count: Int32  # The number of waves so far. The arrays are ring buffers of the latest waves.
    steady_since: Int32  # The tick at which the enemy last changed its speed.
    distances: Annotated[Array, (np.float32, _MAX_NEIGHBOURS)]  # Nearest first.
    nearest: Annotated[Array, (np.float32, _MAX_NEIGHBOURS)]  # The neighbours' bins.
    bins: Annotated[Array, (np.float32, _MAX_CASES)]  # The bin in which each wave met the enemy.
    features: Annotated[Array, (np.float32, (_MAX_CASES, _FEATURES))]


class Gun(Protocol):
    lead: Float64  # The angle from the enemy's direction to the aim.
    is_aimed: Flag  # Whether the next shot has been aimed.
    arrived: Int32  # The number of waves that have arrived, assuming that they arrive in order.
    history: MoveHistory
    gunner: gunnery.Gunner
    cases: Cases


@inline
def begin_round(gun: Gun) -> None:
    gun.lead, gun.is_aimed, gun.arrived = 0.0, False, gun.gunner.launched


@noinline
def shoot(me: Tank, gun: Gun, traits: Traits, enemy: Enemy) -> None:
    """Learn, aim and fire. Call this on a fresh scan."""
    _learn(me, gun, traits, enemy)
    power, is_due = _power(me, gun, traits, enemy), me.heat < _TICKS_TO_AIM * me.cooling
    aims_every_tick = traits.thinks_every == 1 and traits.gun >= kinds.GUESS_FACTOR
    keeps_aiming = traits.gun <= kinds.CIRCULAR and traits.aim_error == 0
    if aims_every_tick or (is_due and (keeps_aiming or not gun.is_aimed)) or not traits.locks_radar:
        error = traits.aim_error * (2 * uniform(me.stream) - 1)
        lead = relative_angle(_aim(me, gun, traits, enemy, power) - enemy.direction) + error
        gun.lead = lead if enemy.energy > 0 else 0.0
    if traits.locks_radar:
        tactics.shoot_along(me, enemy, enemy.direction + gun.lead, power)
    else:
        if me.gun_left == 0:  # Fire along the aim from the previous radar sweep.
            orders.set_fire(me, power)
        orders.set_turn_gun(me, relative_angle(enemy.direction + gun.lead - me.gun))
    gun.is_aimed = is_due and me.shot == 0


@inline
def _learn(me: Tank, gun: Gun, traits: Traits, enemy: Enemy) -> None:
    if traits.gun == kinds.PATTERN:
        _record_move(gun.history, enemy)
    if traits.gun == kinds.NEAREST:
        _record_speed_change(gun.cases, enemy)
    while traits.gun >= kinds.GUESS_FACTOR and gun.arrived < gun.gunner.launched:
        wave = waves.wave_by_number(gun.gunner, gun.arrived + 1)
        if wave.active and not gunnery.has_arrived(me, wave, enemy):
            break
        gun.arrived += 1
        if wave.active and traits.gun == kinds.NEAREST:
            _close_case(gun.cases, wave, enemy)
        elif wave.active:
            gunnery.record(gun.gunner, wave, enemy)


@inline
def _power(me: Tank, gun: Gun, traits: Traits, enemy: Enemy) -> float:
    if traits.power_rule == kinds.FIXED_POWER:
        return traits.power
    if traits.power_rule == kinds.BY_DISTANCE:
        power = traits.power * _REFERENCE_DISTANCE / (enemy.distance + 1)
        return clamp(power, MIN_POWER, MAX_POWER)
    is_confident = enemy.distance < _POINT_BLANK or (
        traits.gun == kinds.GUESS_FACTOR and gun.gunner.confidence > 0.45
    )
    return tactics.choose_power(me, enemy, MAX_POWER if is_confident else traits.power)


@inline
def _aim(me: Tank, gun: Gun, traits: Traits, enemy: Enemy, power: float) -> float:
    kind, speed, depth = traits.gun, bullet_speed(power), as_int64(traits.depth)
    if kind == kinds.LINEAR:
        lateral = enemy.velocity * math.sin(enemy.heading - enemy.direction)
        return enemy.direction + math.asin(lateral / speed)
    if kind == kinds.CIRCULAR:
        return tactics.circular_aim(me, enemy, power)
    if kind == kinds.RANDOM_AIM:
        spread = waves.max_escape_angle(speed) * (0.3 + 0.7 * abs(enemy.velocity) / 8)
        return enemy.direction + spread * (2 * uniform(me.stream) - 1)
    if kind == kinds.PATTERN:
        return _pattern_aim(me, gun.history, enemy, power, depth)
    if kind == kinds.GUESS_FACTOR:
        return gunnery.guess(me, gun.gunner, enemy, power)
    if kind == kinds.NEAREST:
        wave = waves.next_wave(gun.gunner)
        circular = gunnery.launch(me, gun.gunner, wave, enemy, power)
        _open_case(gun.cases, wave, enemy, circular)
        return _neighbours_aim(gun.cases, wave, enemy, circular, depth)
    return enemy.direction


@inline
def _record_move(history: MoveHistory, enemy: Enemy) -> None:
    turn = np.rint(clamp(enemy.turn_rate / DEGREE, -10.0, 10.0))
    history.moves[history.length % _MAX_MOVES] = (np.rint(enemy.velocity) + 8) * _TURNS + turn + 10
    history.length += 1


@noinline
def _pattern_aim(me: Tank, history: MoveHistory, enemy: Enemy, power: float, depth: int) -> float:
    """Find the enemy's latest moves in its past, and aim where the moves after them lead."""
    speed, now = bullet_speed(power), history.length - 1
    then = _best_match(history, now - int(enemy.distance / speed), depth)
    x, y, heading, flown = enemy.x, enemy.y, enemy.heading, 0.0
    while 0 <= then < now and flown**2 < (x - me.x) ** 2 + (y - me.y) ** 2:
        then, flown = then + 1, flown + speed
        velocity, turn = divmod(int(history.moves[then % _MAX_MOVES]), _TURNS)
        heading += (turn - 10) * DEGREE
        east, north = unit_vector(heading)
        x = clamp(x + (velocity - 8) * east, HALF_SIDE, me.width - HALF_SIDE)
        y = clamp(y + (velocity - 8) * north, HALF_SIDE, me.height - HALF_SIDE)
    return direction(x - me.x, y - me.y)


@inline
def _best_match(history: MoveHistory, latest: int, depth: int) -> int:
    """Return the end of the longest match, preferring the newest, or -1 if nothing matches."""
    moves = history.moves
    now, best, longest = history.length - 1, -1, 0
    for end in range(latest - 1, max(history.length - _MAX_MOVES, 0) + depth, -1):
        # A longer match must also agree at this offset, which rules out most candidates quickly.
        if moves[(end - longest) % _MAX_MOVES] != moves[(now - longest) % _MAX_MOVES]:
            continue
        length = 0
        while (
            length < depth
            and moves[(end - length) % _MAX_MOVES] == moves[(now - length) % _MAX_MOVES]
        ):
            length += 1
        if length > longest:
            best, longest = end, length
        if longest == depth:
            break
    return best


@inline
def _record_speed_change(cases: Cases, enemy: Enemy) -> None:
    if abs(enemy.acceleration) > 0.2 or cases.steady_since > enemy.time:
        cases.steady_since = enemy.time


@inline
def _open_case(cases: Cases, wave: Wave, enemy: Enemy, circular: float) -> None:
    """Store the features of a wave that was just sent. `circular` is the circular aim's bin."""
    row, flight = cases.count % _MAX_CASES, enemy.distance / wave.speed + 1
    features = (
        abs(enemy.velocity * math.sin(enemy.heading - enemy.direction)) / 4,
        flight / 30,
        enemy.acceleration / 2,
        min((enemy.time - cases.steady_since) / flight, 1.0),
        3 * circular / BINS,
    )
    for index in range(_FEATURES):
        cases.features[row, index] = features[index]
    wave.segment, cases.bins[row] = row, _UNKNOWN
    cases.count += 1


@inline
def _close_case(cases: Cases, wave: Wave, enemy: Enemy) -> None:
    wave.active, cases.bins[wave.segment] = False, waves.bin_at(wave, enemy.x, enemy.y)


@noinline
def _neighbours_aim(cases: Cases, wave: Wave, enemy: Enemy, circular: float, k: int) -> float:
    """Aim at the densest GuessFactor among the `k` past waves that are most like `wave`."""
    count = _find_nearest(cases, wave.segment, min(k, _MAX_NEIGHBOURS))
    best, best_support, width = circular, 0.0, waves.bins_covered(wave, enemy.x, enemy.y)
    for candidate in range(count):
        support = 0.0
        for other in range(count):
            offset = (cases.nearest[candidate] - cases.nearest[other]) / width
            support += 1 / ((1 + offset * offset) * (0.1 + cases.distances[other]))
        if support > best_support:
            best, best_support = cases.nearest[candidate], support
    return waves.heading_of_bin(wave, best)


@inline
def _find_nearest(cases: Cases, query: int, k: int) -> int:
    count = 0
    for row in range(min(cases.count, _MAX_CASES)):
        distance = 0.0
        for index in range(_FEATURES):
            distance += (cases.features[row, index] - cases.features[query, index]) ** 2
        if cases.bins[row] == _UNKNOWN or (count == k and distance >= cases.distances[count - 1]):
            continue
        count = min(count + 1, k)
        position = count - 1
        while position > 0 and cases.distances[position - 1] > distance:
            cases.distances[position] = cases.distances[position - 1]
            cases.nearest[position] = cases.nearest[position - 1]
            position -= 1
        cases.distances[position], cases.nearest[position] = distance, cases.bins[row]
    return count
