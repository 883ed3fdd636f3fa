"""The seven moves, and bullet-avoid. Each returns a target velocity and a turn of the body."""

import math

from baselines.evolution import observation as at
from baselines.evolution.genomes.state import GenomeState, Leg, Piece, Sighting
from baselines.evolution.genomes.tracking import BEARING, DISTANCE, contact_start
from baselines.evolution.observation import angle_of, read, read_pair, read_position
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array
from gym_gridwar.compiled.rng import Stream, uniform
from gym_gridwar.tanks.agent.sensors import WALL_RANGE, polar, turned_from
from gym_gridwar.tanks.constants import DEGREE, MAX_BODY_TURN, MAX_SPEED, RADAR_RANGE
from gym_gridwar.tanks.geometry import clamp
from gym_gridwar.tanks.physics.movement import next_velocity, turn_limit

# The seventh move is to stop, which needs no code.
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


drive = make_drive(travel)


@inline
def _begin_leg(state: GenomeState, move: int) -> None:
    leg, stream = state.leg, state.stream
    leg.move, leg.distance, leg.turn = move, 0.0, 0.0
    leg.top_speed, leg.top_turn = MAX_SPEED, MAX_BODY_TURN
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
    if room * WALL_RANGE < _DODGE_ROOM and other_room > room:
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
        push = _TANK_CHARGE / (read(obs, start + DISTANCE) * RADAR_RANGE + 1) ** 2
        toward_right, toward_ahead = read_pair(obs, start + BEARING)  # (0, 0) for an unseen tank.
        right, ahead = right - push * toward_right, ahead - push * toward_ahead
    _, right, ahead = polar(right, ahead)
    return right, ahead
