"""One tick of a program's tank: from the observation to its sensors, its controls and an action."""

import math
from typing import Protocol

from baselines.evolution.genomes import state as at
from baselines.evolution.genomes.state import angle_of, pair, place_of, reading, turned_by
from baselines.evolution.gp.interpreter import Machine, output, run
from baselines.evolution.gp.language import CONTROLS, MAX_CONSTANT
from gym_gridwar.compiled.hints import unsigned
from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.records import Array, Flag, Float64, Int32, record_dtype
from gym_gridwar.compiled.rng import Stream, uniform
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.agent import sensors
from gym_gridwar.tanks.agent.sensors import polar, turned_from
from gym_gridwar.tanks.constants import MAX_POWER, MAX_SPEED, MIN_POWER
from gym_gridwar.tanks.geometry import clamp
from gym_gridwar.tanks.physics.energy import bullet_speed

_CIRCLE, _RETREAT, _AIM, _POWER, _REMEMBER = range(len(CONTROLS))
_RADAR_ERROR = sensors.SENSORS["radar_error"].start
_FEELER, _WALL_MARGIN = 120.0, 24.0
_NORMALS = (0.0, 1.0), (1.0, 0.0), (0.0, -1.0), (-1.0, 0.0)  # Of the walls, clockwise.
_FRESH = 1.5 / sensors.STALE_AFTER  # The age of a scan from this tick or the last.


class Pilot(Protocol):
    machine: Machine  # First, since a battle begins by copying it there.
    stream: Stream
    width: Float64
    height: Float64
    way: Float64
    memory: Float64
    ticks: Int32
    wounds: Int32
    has_aimed: Flag  # Whether the gun has reached the last tick's aim.


PILOT = record_dtype(Pilot)


@inline
def wake(pilot: Pilot, seed: int, width: float, height: float) -> None:
    """Begin a round."""
    pilot.stream.counter = unsigned(seed)  # type: ignore[assignment]
    pilot.width, pilot.height, pilot.way, pilot.memory = width, height, 1.0, 0.0
    pilot.ticks, pilot.wounds, pilot.has_aimed = 0, 0, False


@inline
def decide(pilot: Pilot, seen: Array, action: Array) -> None:
    """Write the continuous action for an observation. With no foe, it stands and searches."""
    pilot.ticks += 1
    pilot.wounds += seen[at.HIT_BY_BULLET] != 0
    if not seen[at.SCAN_AGE]:
        action[0] = action[1] = action[2] = action[4] = 0.0
        action[3], pilot.has_aimed = 1.0, False
        return
    x, y = place_of(pilot, seen)
    east, north = turned_by(*pair(seen, at.TARGET_BEARING), *pair(seen, at.HEADING))
    _sense(pilot, seen, x, y, east, north)
    run(pilot.machine)
    pilot.memory = clamp(output(pilot.machine, _REMEMBER), -MAX_CONSTANT, MAX_CONSTANT)
    is_fresh = seen[at.SCAN_AGE + 1] < _FRESH
    velocity, turn = _drive(pilot, seen, x, y, east, north)
    gun, power = _shoot(pilot, seen)
    action[0], action[1] = velocity, clamp(turn * (1 / constants.MAX_BODY_TURN), -1.0, 1.0)
    action[2], action[4] = clamp(gun, -1.0, 1.0), power * (1 / MAX_POWER) if is_fresh else 0.0
    action[3] = clamp(_radar_lock(seen), -1.0, 1.0) if is_fresh else 1.0


@inline
def _sense(pilot: Pilot, seen: Array, x: float, y: float, east: float, north: float) -> None:
    """`east` and `north` point at the foe, so the clockwise way round it is (-north, east)."""
    pace, (right, ahead) = reading(seen, at.VELOCITY), pair(seen, at.TARGET_BEARING)
    (shot, since), (across, away) = pair(seen, at.ENERGY_DROP), pair(seen, at.TARGET_MOTION)
    gap = reading(seen, at.TARGET_DISTANCE) * constants.RADAR_RANGE
    side = math.copysign(1.0, across)
    values = (
        gap * (1 / 400),
        *(across, away, _room(pilot, x + gap * east, y + gap * north, side * north, -side * east)),
        reading(seen, at.TARGET_ENERGY) * (sensors.FULL_ENERGY / 100),
        *(shot * MAX_POWER, since * (sensors.DROP_MEMORY / 16)),
        *(pace * right, -pace * ahead, pilot.way),
        reading(seen, at.ENERGY) * (sensors.FULL_ENERGY / 100),
        reading(seen, at.GUN_HEAT) * constants.START_HEAT,
        *(_room(pilot, x, y, -north, east), _room(pilot, x, y, north, -east)),
        _room(pilot, x, y, -east, -north),
        *(reading(seen, at.HIT_BY_BULLET), pilot.wounds * 0.2, reading(seen, at.HIT_ROBOT)),
        *(pilot.ticks * 0.01, 2 * uniform(pilot.stream) - 1, pilot.memory),
    )
    for slot in range(len(values)):
        pilot.machine.values[slot] = values[slot]


@inline
def _room(pilot: Pilot, x: float, y: float, east: float, north: float) -> float:
    return clamp(sensors.room_along(pilot, x, y, east, north), 0.0, 1.0)


@inline
def _drive(
    pilot: Pilot, seen: Array, x: float, y: float, east: float, north: float
) -> tuple[float, float]:
    """Its velocity as a share of the greatest, and its turn. It reverses if that is quicker."""
    circle = clamp(output(pilot.machine, _CIRCLE), -1.0, 1.0)
    retreat = clamp(output(pilot.machine, _RETREAT), -1.0, 1.0)
    pilot.way = math.copysign(1.0, circle) if circle != 0 else pilot.way
    speed, circle, retreat = polar(circle, retreat)
    if speed < 1e-6:  # It stands side-on, ready to go.
        circle, retreat = pilot.way, 0.0
    course = -circle * north - retreat * east, circle * east - retreat * north
    reach = reading(seen, at.TARGET_DISTANCE) * constants.RADAR_RANGE
    # On its way to a foe at a wall, it must not swerve from that wall.
    feeler = clamp(reach, 1.0, _FEELER) if retreat < 0 else _FEELER
    course = _along_walls(pilot, x, y, *course, min(feeler, min(pilot.width, pilot.height) / 4))
    right, ahead = turned_from(*course, *pair(seen, at.HEADING))
    gear = math.copysign(1.0, ahead)
    return gear * clamp(speed, 0.0, 1.0), angle_of(gear * right, 1.0)


@inline
def _along_walls(
    pilot: Pilot, x: float, y: float, east: float, north: float, feeler: float
) -> tuple[float, float]:
    """Each wall in the way turns the course, in the way that it circles, until it slides along."""
    rooms = pilot.height - y, pilot.width - x, y, x
    if min(rooms) - _WALL_MARGIN >= feeler:
        return east, north
    for attempt in range(8):
        wall = unsigned(attempt if pilot.way > 0 else 8 - attempt) % unsigned(4)
        out_east, out_north = _NORMALS[wall]
        room = rooms[wall] - _WALL_MARGIN
        if feeler * (east * out_east + north * out_north) > room + 1e-9:
            cosine = clamp(room / feeler, -0.25, 1.0)
            east, north = turned_by(
                pilot.way * math.sqrt(1 - cosine**2), cosine, out_east, out_north
            )
    return east, north


@inline
def _shoot(pilot: Pilot, seen: Array) -> tuple[float, float]:
    """A shot leaves before the gun turns. So it aims for the next tick, and fires the last aim."""
    spare = reading(seen, at.ENERGY) * sensors.FULL_ENERGY - MIN_POWER
    power = clamp(output(pilot.machine, _POWER), 0.0, clamp(spare, 0.0, MAX_POWER))
    distance = reading(seen, at.TARGET_DISTANCE) * constants.RADAR_RANGE
    bearing = pair(seen, at.TARGET_BEARING)
    across, away = pair(seen, at.TARGET_MOTION)
    right, ahead = turned_by(across * MAX_SPEED, distance + away * MAX_SPEED, *bearing)
    _, right, ahead = polar(right, ahead - reading(seen, at.VELOCITY) * MAX_SPEED)
    lead = clamp(output(pilot.machine, _AIM), -1.0, 1.0) * MAX_SPEED / bullet_speed(power)
    aim = turned_by(lead, math.sqrt(1 - lead**2), right, ahead)
    turn = angle_of(*turned_from(*aim, *pair(seen, at.GUN))) * (1 / constants.MAX_GUN_TURN)
    fires, pilot.has_aimed = pilot.has_aimed & (power >= MIN_POWER), abs(turn) <= 1
    return turn, power if fires else 0.0


@inline
def _radar_lock(seen: Array) -> float:
    off = reading(seen, _RADAR_ERROR + 2)
    return off + math.copysign(1.5 * sensors.LOCK_OVERSHOOT / constants.MAX_RADAR_TURN, off)
