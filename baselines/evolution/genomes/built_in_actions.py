"""The basic actions of the paper's Table 1: targets, radars, moves, aims and powers."""

import math

from baselines.evolution import observation as at
from baselines.evolution.genomes.state import GenomeState, Leg, Piece, Sighting
from baselines.evolution.observation import angle_of, read, read_pair, read_position, turned_by
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array
from gym_gridwar.compiled.rng import Stream, uniform
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.agent import sensors
from gym_gridwar.tanks.agent.sensors import polar, turned_from
from gym_gridwar.tanks.agent.views import CONTACT_SIZE
from gym_gridwar.tanks.constants import DEGREE, HALF_SIDE, MAX_POWER, MAX_SPEED, MIN_POWER, NOBODY
from gym_gridwar.tanks.geometry import clamp
from gym_gridwar.tanks.physics.energy import bullet_speed
from gym_gridwar.tanks.physics.movement import next_velocity, turn_limit

# The four target choices and the three radars.
WEAK_ROBOT, FOCUS_ATTACK, DEFENSE, NEAREST_ROBOT = range(4)
ALWAYS_TURN, TARGET_FOCUS, SCOPE_FOCUS = range(3)

# Offsets within a row of the contacts. The sensors' target begins with the same five values.
AGE, DISTANCE, BEARING, _MOTION, ENERGY = 1, 2, 3, 5, 7

_FOCUS_OVERSHOOT = 6 * DEGREE
_SCOPE = 50 * DEGREE  # The radar sweeps this far to each side of the target.
_LOST_AFTER = 4.5  # The target is lost after this many ticks without a scan.


@inline
def contact_start(row: int) -> int:
    return sensors.SENSOR_SIZE + row * CONTACT_SIZE


@inline
def choose_target(state: GenomeState, obs: Array, choice: int) -> None:
    """Set `state.target`. Without contacts there is no choice, so it is the tank last scanned."""
    if state.contacts > 1:
        _choose_contact(state, obs, choice)
    read_target(state, obs)


@inline
def read_target(state: GenomeState, obs: Array) -> None:
    start, motion = at.SCAN_AGE, at.TARGET_MOTION
    if state.chosen != NOBODY:
        start, motion = contact_start(state.chosen), contact_start(state.chosen) + _MOTION
    target = state.target
    target.known, target.age = obs[start] != 0, read(obs, start + AGE) * sensors.STALE_AFTER
    target.distance = read(obs, start + DISTANCE) * constants.RADAR_RANGE
    target.right, target.ahead = read_pair(obs, start + BEARING)
    across, away = read_pair(obs, motion)
    target.across, target.away = across * MAX_SPEED, away * MAX_SPEED


@noinline
def _choose_contact(state: GenomeState, obs: Array, choice: int) -> None:
    for event in (at.HIT_BY_BULLET, at.HIT_ROBOT):
        if obs[event]:
            state.attacker = _nearest_in_bearing(state, obs, event + 1)
    preferred = state.attacker if choice == DEFENSE else NOBODY
    if choice == FOCUS_ATTACK:
        preferred = state.chosen
    if preferred != NOBODY and obs[contact_start(preferred)]:
        state.chosen = preferred
        return
    state.chosen, best_rank = NOBODY, (math.inf, math.inf)
    for row in range(state.contacts):
        start = contact_start(row)
        energy = read(obs, start + ENERGY) if choice == WEAK_ROBOT else 0.0
        if obs[start] and (energy, read(obs, start + DISTANCE)) < best_rank:
            state.chosen, best_rank = row, (energy, read(obs, start + DISTANCE))


@inline
def _nearest_in_bearing(state: GenomeState, obs: Array, bearing: int) -> int:
    best, closeness = NOBODY, -math.inf
    for row in range(state.contacts):
        start = contact_start(row)
        cosine = turned_from(*read_pair(obs, start + BEARING), *read_pair(obs, bearing))[1]
        if obs[start] and cosine > closeness:
            best, closeness = row, cosine
    return best


@inline
def radar_turn(state: GenomeState, obs: Array, radar: int) -> float:
    """Every radar spins until it has a target, and in a melee until it has seen every tank."""
    target = state.target
    if radar == ALWAYS_TURN or not target.known or _has_unseen_tanks(state, obs):
        return constants.MAX_RADAR_TURN
    beam_right, beam_ahead = turned_by(*read_pair(obs, at.RADAR), *read_pair(obs, at.GUN))
    sine, cosine = turned_from(target.right, target.ahead, beam_right, beam_ahead)
    if target.age > _LOST_AFTER:
        return state.sweep * constants.MAX_RADAR_TURN
    offset = angle_of(sine, cosine)
    if radar == TARGET_FOCUS:
        state.sweep = math.copysign(1, offset)
        return offset + state.sweep * _FOCUS_OVERSHOOT
    if -state.sweep * offset > 0.8 * _SCOPE:
        state.sweep = -state.sweep
    return offset + state.sweep * _SCOPE


@inline
def _has_unseen_tanks(state: GenomeState, obs: Array) -> bool:
    unseen = read(obs, at.OTHERS) * state.contacts
    for row in range(state.contacts):
        unseen -= obs[contact_start(row)]
    return unseen > 0.5


# The moves, which return a velocity and a turn of the body. The seventh, to stop, needs no code.
RANDOM, SIMPLE_LINEAR, RANDOM_LINEAR, SIMPLE_CIRCULAR, RANDOM_CIRCULAR, ANTI_GRAVITY = range(6)
AVOID_ON = 1

# The paper's Table 2.
_RANDOM_DISTANCE, _RANDOM_TURN = 500.0, 90 * DEGREE
_LINEAR_DISTANCE = 100.0
_CIRCULAR_DISTANCE, _CIRCULAR_TURN, _CIRCULAR_SPEED = 5000.0, 5000 * DEGREE, 5.0

_SLOWEST_ARC, _WIDEST_ARC = 3.0, 2 * DEGREE  # The least distance and turn in a tick.
_TANK_CHARGE = 8.0  # The strength of a tank's repulsion. A wall's strength is 1.
_DODGE_TICKS, _DODGE_ROOM = 16, 110.0
_LEG_TOLERANCE = 1e-3


def make_drive(travel: Piece) -> Piece:
    @inline
    def drive(state: GenomeState, obs: Array, move: int, avoid: int) -> tuple[float, float]:
        velocity, leg = read(obs, at.VELOCITY) * MAX_SPEED, state.leg
        crashed = (obs[at.HIT_WALL] != 0) | (obs[at.HIT_ROBOT + 3] != 0)
        if crashed:
            leg.distance, leg.turn, state.dodge_ticks = 0.0, 0.0, 0
        if (avoid == AVOID_ON) & (obs[at.ENERGY_DROP] != 0) & (obs[at.ENERGY_DROP + 1] == 0):
            _begin_dodge(state, obs, velocity)
        if state.dodge_ticks > 0:
            state.dodge_ticks -= 1
            right, ahead = read_pair(obs, at.TARGET_BEARING)
            return _steer(state.dodge_side * ahead, -state.dodge_side * right)
        return travel(state, obs, move)  # type: ignore[no-any-return]

    return drive


@inline
def travel(state: GenomeState, obs: Array, move: int) -> tuple[float, float]:
    velocity, leg = read(obs, at.VELOCITY) * MAX_SPEED, state.leg
    if leg.move != move or abs(leg.distance) + abs(leg.turn) < _LEG_TOLERANCE:
        _begin_leg(state, move)
    if move == ANTI_GRAVITY:
        return _steer(*_repulsion(state, obs))
    limit = clamp(turn_limit(velocity), 0.0, leg.top_turn)
    turn = clamp(leg.turn, -limit, limit)
    velocity = next_velocity(velocity, leg.distance, leg.top_speed)
    leg.distance, leg.turn = leg.distance - velocity, leg.turn - turn
    return velocity, turn


@inline
def _begin_leg(state: GenomeState, move: int) -> None:
    leg, stream = state.leg, state.stream
    leg.move, leg.distance, leg.turn = move, 0.0, 0.0
    leg.top_speed, leg.top_turn = MAX_SPEED, constants.MAX_BODY_TURN
    if move == RANDOM:
        leg.distance = _RANDOM_DISTANCE * _signed_uniform(stream)
        leg.turn = _RANDOM_TURN * _signed_uniform(stream)
    elif move == SIMPLE_LINEAR:
        leg.backward = not leg.backward
        leg.distance = -_LINEAR_DISTANCE if leg.backward else _LINEAR_DISTANCE
    elif move == RANDOM_LINEAR:
        leg.distance = _RANDOM_DISTANCE * _signed_uniform(stream)
    elif move == SIMPLE_CIRCULAR:
        leg.distance, leg.turn, leg.top_speed = _CIRCULAR_DISTANCE, _CIRCULAR_TURN, _CIRCULAR_SPEED
    elif move == RANDOM_CIRCULAR:
        _begin_arc(leg, stream, state.target)


@inline
def _begin_arc(leg: Leg, stream: Stream, target: Sighting) -> None:
    """Begin an arc that bends toward the target. No other move lets a tank close in and ram."""
    leg.top_speed = _SLOWEST_ARC + (MAX_SPEED - _SLOWEST_ARC) * uniform(stream)
    leg.top_turn = _WIDEST_ARC + (turn_limit(leg.top_speed) - _WIDEST_ARC) * uniform(stream)
    gear = math.copysign(1, target.ahead if target.known else _signed_uniform(stream))
    side = math.copysign(1, target.right if target.known else _signed_uniform(stream))
    ticks = math.pi * uniform(stream) / leg.top_turn
    leg.distance, leg.turn = gear * ticks * leg.top_speed, gear * side * ticks * leg.top_turn


@inline
def _signed_uniform(stream: Stream) -> float:
    return 2 * uniform(stream) - 1


@noinline
def _begin_dodge(state: GenomeState, obs: Array, velocity: float) -> None:
    """Begin to cross the shooter's line of sight. Keep the gear, unless a wall is in the way."""
    ahead, behind = read_pair(obs, at.WALLS)
    gear = math.copysign(1, velocity) if velocity != 0 else math.copysign(1, ahead - behind)
    room, other_room = (ahead, behind) if gear > 0 else (behind, ahead)
    if room * sensors.WALL_RANGE < _DODGE_ROOM and other_room > room:
        gear = -gear
    state.dodge_side = -gear * math.copysign(1, read(obs, at.TARGET_BEARING))
    state.dodge_ticks = _DODGE_TICKS


@inline
def _steer(right: float, ahead: float) -> tuple[float, float]:
    """Drive along a unit vector in the body's frame, in reverse if that takes less turning."""
    gear = math.copysign(1, ahead)
    return gear * MAX_SPEED, angle_of(gear * right, 1.0)


@inline
def _repulsion(state: GenomeState, obs: Array) -> tuple[float, float]:
    """Return the direction in which walls and known tanks push, by an inverse-square law."""
    x, y = read_position(state, obs)
    east, north = 1 / x**2 - 1 / (state.width - x) ** 2, 1 / y**2 - 1 / (state.height - y) ** 2
    right, ahead = turned_from(east, north, *read_pair(obs, at.HEADING))
    for row in range(max(state.contacts, 1)):
        start = contact_start(row) if state.contacts else at.SCAN_AGE
        push = _TANK_CHARGE / (read(obs, start + DISTANCE) * constants.RADAR_RANGE + 1) ** 2
        toward_right, toward_ahead = read_pair(obs, start + BEARING)  # (0, 0) for an unseen tank.
        right, ahead = right - push * toward_right, ahead - push * toward_ahead
    _, right, ahead = polar(right, ahead)
    return right, ahead


# The three aims and the five rules for a bullet's power.
CONSTANT, LINEAR, COMPLEX_LINEAR = range(3)
DISTANCE_BASED, LIGHT_FAST, POWERFUL_SLOW, MEDIUM, HIT_RATE_BASED = range(5)

_RULES = HIT_RATE_BASED + 1  # Saved states hold aim plans that depend on this number.
_LIGHT, _MEDIUM = 0.5, 1.5
_FULL_POWER_WITHIN, _OUT_OF_RANGE = 100.0, 400.0
_MIN_HIT_RATE = 0.2
_TICKS_TO_AIM = 6
_OLDEST_SCAN = 8.5  # A spinning radar comes round in 8 ticks.


def make_shoot(bullet_power: Piece, aim_point: Piece) -> Piece:
    @inline
    def shoot(state: GenomeState, obs: Array, aim: int, rule: int) -> tuple[float, float]:
        """Return the gun's turn, and the power to fire with or 0."""
        first = at.OWN_BULLETS
        hit, parried, missed = obs[first], obs[first + 1], obs[first + 2]
        state.hits += hit != 0
        state.bullets_ended += (hit != 0) + (parried != 0) + (missed != 0)
        # Behaviours that keep taking the gun from each other never get a shot off.
        plan = aim * _RULES + rule if rule < _RULES else -100 * rule - aim
        state.aiming_ticks = state.aiming_ticks + 1 if plan == state.aim_plan else 1
        state.aim_plan, target = plan, state.target
        if not target.known:
            return 0.0, 0.0

        power = bullet_power(state, obs, rule)
        right, ahead = aim_point(state, obs, aim, bullet_speed(power))
        across, along = turned_from(right, ahead, *read_pair(obs, at.GUN))
        ready = (state.aiming_ticks >= _TICKS_TO_AIM) & (target.age < _OLDEST_SCAN)
        on_target = (abs(across) < HALF_SIDE) & (along > 0)
        affordable = read(obs, at.ENERGY) * sensors.FULL_ENERGY > power + MIN_POWER
        turn = angle_of(across / math.sqrt(across**2 + along**2 + 1e-12), along)
        return turn, power if ready & on_target & affordable & (power >= MIN_POWER) else 0.0

    return shoot


@inline
def bullet_power(state: GenomeState, obs: Array, rule: int) -> float:
    if rule == DISTANCE_BASED:
        nearness = (_OUT_OF_RANGE - state.target.distance) / (_OUT_OF_RANGE - _FULL_POWER_WITHIN)
        return MAX_POWER * clamp(nearness, 0.0, 1.0)
    if rule == HIT_RATE_BASED:
        rate = (state.hits + 1) / (state.bullets_ended + 2)
        return MAX_POWER * rate if rate >= _MIN_HIT_RATE else 0.0
    return _LIGHT if rule == LIGHT_FAST else MAX_POWER if rule == POWERFUL_SLOW else _MEDIUM


@inline
def aim_point(state: GenomeState, obs: Array, aim: int, speed: float) -> tuple[float, float]:
    """Return the point to aim at, relative to this tank and in its body's frame."""
    target = state.target
    right, ahead = target.distance * target.right, target.distance * target.ahead
    if aim == CONSTANT:
        return right, ahead
    step_right, step_ahead = turned_by(target.across, target.away, target.right, target.ahead)
    right, ahead = right + target.age * step_right, ahead + target.age * step_ahead
    if aim == LINEAR:
        ticks = target.distance / speed
        return right + ticks * step_right, ahead + ticks * step_ahead
    # Solve the quadratic for the time at which the bullet meets the target.
    margin = speed**2 - step_right**2 - step_ahead**2
    receding = right * step_right + ahead * step_ahead
    ticks = (receding + math.sqrt(receding**2 + margin * (right**2 + ahead**2))) / margin
    return _in_field(state, obs, right + ticks * step_right, ahead + ticks * step_ahead)


@inline
def _in_field(state: GenomeState, obs: Array, right: float, ahead: float) -> tuple[float, float]:
    x, y = read_position(state, obs)
    east, north = turned_by(right, ahead, *read_pair(obs, at.HEADING))
    east = clamp(east, HALF_SIDE - x, state.width - HALF_SIDE - x)
    north = clamp(north, HALF_SIDE - y, state.height - HALF_SIDE - y)
    return turned_from(east, north, *read_pair(obs, at.HEADING))
