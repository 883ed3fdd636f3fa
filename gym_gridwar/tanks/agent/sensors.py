"""The sensor observation, which comes only from a tank's own state and its own events."""

import math
from typing import Any

from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array
from gym_gridwar.layout import Layout
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.constants import HALF_SIDE, MAX_POWER, MAX_SPEED, NOBODY, RADAR_RANGE
from gym_gridwar.tanks.geometry import clamp, relative_angle, unit_vector
from gym_gridwar.tanks.java_math import direction
from gym_gridwar.tanks.physics.energy import bullet_damage, bullet_reward
from gym_gridwar.tanks.state import Event, Tank, contact_of, event_at

_OWN_STATE = {
    "position": (2,),
    "heading": (2,),
    "gun": (2,),
    "radar": (2,),
    "velocity": (1,),
    "energy": (1,),
    "gun_heat": (1,),
    "walls": (2,),
    "others": (1,),
    "bullets_in_flight": (1,),
}
_TARGET = {
    "scan_age": (2,),
    "target_distance": (1,),
    "target_bearing": (2,),
    "gun_error": (3,),
    "radar_error": (3,),
    "target_heading": (2,),
    "target_motion": (2,),
    "target_energy": (1,),
    "energy_drop": (2,),
}
_STEP_EVENTS = {
    "scanned": (1,),
    "hit_by_bullet": (4,),
    "hit_robot": (4,),
    "hit_wall": (3,),
    "own_bullets": (3,),
}
SENSORS, STEP_EVENTS_LAYOUT = Layout(_OWN_STATE | _TARGET | _STEP_EVENTS), Layout(_STEP_EVENTS)
SENSOR_SIZE = SENSORS.size
_TARGET_AT, _EVENTS_AT = SENSORS["scan_age"].start, SENSORS["scanned"].start
_SCANNED, _HIT_BY_BULLET, _HIT_ROBOT, _HIT_WALL, _BULLETS = (
    part.start for part in STEP_EVENTS_LAYOUT.values()
)

FULL_ENERGY = 200.0  # Landing hits can raise a tank's energy above its starting value.
STALE_AFTER = 16
WALL_RANGE = 200.0
DROP_MEMORY = 64
LOCK_OVERSHOOT = 0.1
_ROUNDING = 1e-6


@inline
def reset_senses(me: Tank) -> None:
    me.senses.target, me.senses.in_flight = NOBODY, 0
    clear_step_events(me)
    for seat in range(me.opponents + 1):
        contact_of(me, seat).is_known = False


@inline
def clear_step_events(me: Tank) -> None:
    for index in range(len(me.senses.step_events)):
        me.senses.step_events[index] = 0


@noinline
def read_events(me: Tank) -> None:
    """Read this tick's events. Hits come before scans, so an energy drop excludes their damage."""
    first_scan = True
    for index in range(me.queue_length):
        event = event_at(me, index)
        note_event(me, event, first_scan)
        first_scan &= event.kind != constants.SCAN


@inline
def note_event(me: Tank, event: Event, first_scan: bool) -> None:
    flags = me.senses.step_events
    if event.kind == constants.SCAN:
        _note_scan(me, event)
        flags[_SCANNED] = 1
        if first_scan:  # The first scan is of the nearest tank.
            me.senses.target = event.other
        return
    if event.other != NOBODY:
        contact_of(me, event.other).energy += known_energy_change(event)
    if event.kind == constants.HIT_BY_BULLET:
        _note_bearing(flags, _HIT_BY_BULLET, event)
        flags[_HIT_BY_BULLET + 3] = event.power / MAX_POWER
    elif event.kind == constants.HIT_ROBOT:
        _note_bearing(flags, _HIT_ROBOT, event)
        flags[_HIT_ROBOT + 3] = max(flags[_HIT_ROBOT + 3], 1.0 if event.at_fault else 0.0)
    elif event.kind == constants.HIT_WALL:
        _note_bearing(flags, _HIT_WALL, event)
    elif constants.BULLET_HIT <= event.kind <= constants.BULLET_MISSED:
        flags[_BULLETS + event.kind - constants.BULLET_HIT] = 1
        me.senses.in_flight -= 1
    elif event.kind == constants.ROBOT_DEATH:
        contact_of(me, event.other).is_known = False
        if me.senses.target == event.other:
            me.senses.target = NOBODY


@inline
def known_energy_change(event: Event) -> float:
    """Return the change that a hit or a ram has made to the other tank's energy."""
    if event.kind == constants.BULLET_HIT:
        return -bullet_damage(event.power)
    if event.kind == constants.HIT_BY_BULLET:
        return bullet_reward(event.power)
    return -constants.RAM_DAMAGE if event.kind == constants.HIT_ROBOT else 0.0


@inline
def is_shot(drop: float) -> bool:
    return constants.MIN_POWER - _ROUNDING <= drop <= constants.MAX_POWER + _ROUNDING


@inline
def has_scanned(me: Tank) -> bool:
    """Return whether the tank has scanned another tank in the current step."""
    return bool(me.senses.step_events[_SCANNED] != 0)


@inline
def _note_bearing(flags: Array, start: int, event: Event) -> None:
    flags[start] = 1
    flags[start + 1], flags[start + 2] = math.sin(event.bearing), math.cos(event.bearing)


@inline
def _note_scan(me: Tank, scan: Event) -> None:
    contact = contact_of(me, scan.other)
    if not contact.is_known:
        contact.drop, contact.drop_time = 0.0, -DROP_MEMORY
    elif is_shot(contact.energy - scan.energy):
        contact.drop, contact.drop_time = contact.energy - scan.energy, scan.time
    contact.is_known, contact.time = True, scan.time
    east, north = unit_vector(me.body + scan.bearing)
    contact.x, contact.y = me.x + scan.distance * east, me.y + scan.distance * north
    contact.heading_east, contact.heading_north = unit_vector(scan.heading)
    contact.velocity, contact.energy = scan.velocity, scan.energy


@inline
def radar_lock_turn(me: Tank, x: float, y: float) -> float:
    """Return a radar turn that passes just beyond a point, so that it scans there every tick."""
    offset = relative_angle(direction(x - me.x, y - me.y) - me.radar)
    return offset + math.copysign(LOCK_OVERSHOOT, offset)


@inline
def write_sensors(me: Tank, out: Array) -> None:
    east, north = me.body_east, me.body_north
    gun_east, gun_north = unit_vector(me.gun)
    values = (
        *(2 * me.x / me.width - 1, 2 * me.y / me.height - 1, east, north),
        *turned_from(gun_east, gun_north, east, north),
        *turned_from(me.radar_east, me.radar_north, gun_east, gun_north),
        *(me.velocity / MAX_SPEED, me.energy / FULL_ENERGY, me.heat / constants.START_HEAT),
        *(wall_distance(me, me.x, me.y, east, north), wall_distance(me, me.x, me.y, -east, -north)),
        *(me.others / me.opponents, me.senses.in_flight / 10),
    )
    write_clipped(out, 0, values)
    if me.senses.target == NOBODY:
        for index in range(_TARGET_AT, _EVENTS_AT):
            out[index] = 0
    else:
        _write_target(me, gun_east, gun_north, out)
    for index in range(len(me.senses.step_events)):
        out[_EVENTS_AT + index] = me.senses.step_events[index]


@inline
def _write_target(me: Tank, gun_east: float, gun_north: float, out: Array) -> None:
    """Write the last scan of the target, relative to the tank's current position."""
    target = contact_of(me, me.senses.target)
    distance, east, north = polar(target.x - me.x, target.y - me.y)
    across, away = turned_from(target.heading_east, target.heading_north, east, north)
    speed = target.velocity / MAX_SPEED
    values = (
        *(1.0, (me.time - target.time) / STALE_AFTER, distance / RADAR_RANGE),
        *turned_from(east, north, me.body_east, me.body_north),
        *_aim_error(east, north, gun_east, gun_north, constants.MAX_GUN_TURN),
        *_aim_error(east, north, me.radar_east, me.radar_north, constants.MAX_RADAR_TURN),
        *(across, away, speed * across, speed * away, target.energy / FULL_ENERGY),
        *(target.drop / MAX_POWER, (me.time - target.drop_time) / DROP_MEMORY),
    )
    write_clipped(out, _TARGET_AT, values)


@inline
def _aim_error(
    east: float, north: float, aim_east: float, aim_north: float, limit: float
) -> tuple[float, float, float]:
    """Return the aim error's sine and cosine, and the action that would roughly remove it."""
    sine, cosine = turned_from(east, north, aim_east, aim_north)
    return sine, cosine, sine * (1 / limit) if cosine > 0 else math.copysign(1, sine)


@inline
def polar(east: float, north: float) -> tuple[float, float, float]:
    """Return an offset's length, and its direction as a unit vector."""
    distance = math.sqrt(east * east + north * north)
    scale = 1 / (distance + 1e-12)
    return distance, east * scale, north * scale


@inline
def turned_from(
    east: float, north: float, base_east: float, base_north: float
) -> tuple[float, float]:
    """Return the sine and cosine of a direction's angle, clockwise from the base direction."""
    return east * base_north - north * base_east, east * base_east + north * base_north


@inline
def wall_distance(field: Any, x: float, y: float, east: float, north: float) -> float:
    """Return the distance to the wall / `WALL_RANGE`. `field` is a record with width and height."""
    # The 1e-6 keeps a tank that slides along a wall from reading that wall as just ahead.
    across = field.width / 2 - HALF_SIDE + 1e-6 - math.copysign(1, east) * (x - field.width / 2)
    up = field.height / 2 - HALF_SIDE + 1e-6 - math.copysign(1, north) * (y - field.height / 2)
    return clamp(across / (abs(east) + 1e-12), 0.0, up / (abs(north) + 1e-12)) / WALL_RANGE


@inline
def write_clipped(out: Array, start: int, values: tuple[float, ...]) -> None:
    for index in range(len(values)):
        out[start + index] = clamp(values[index], -1.0, 1.0)
