"""The observations that extend the sensors: their layouts, the contacts and the true state."""

import math

from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array
from gym_gridwar.layout import Layout
from gym_gridwar.tanks.agent.controls import AIMS, MOVES, POWERS
from gym_gridwar.tanks.agent.sensors import (
    FULL_ENERGY,
    SENSOR_SIZE,
    SENSORS,
    STALE_AFTER,
    polar,
    turned_from,
    write_clipped,
)
from gym_gridwar.tanks.constants import FLYING, MAX_POWER, MAX_SPEED, RADAR_RANGE, START_HEAT
from gym_gridwar.tanks.options import OBSERVATIONS
from gym_gridwar.tanks.state import Arena, Tank, bullet_at, contact_of, tank_at

SENSORS_ONLY, CONTACTS, TRUE_STATE, WAVES, FORECASTS = range(len(OBSERVATIONS))

CONTACT_SIZE, _TANK_SIZE, _BULLET_SIZE = 8, 12, 7
WAVE_SHAPES: dict[str, tuple[int, ...]] = {
    "orbit": (5,),
    "foe_motion": (5,),
    "enemy_waves": (2, 15),
    "own_waves": (3, 6),
    "aim_counts": (3, AIMS),
    "aim_peaks": (2,),
    "battle": (3,),
}
FORECAST_SHAPES: dict[str, tuple[int, ...]] = {
    "orbit": (5,),
    "incoming": (2, 3),
    "outgoing": (3,),
    "moves": (4, MOVES),
    "aims": (AIMS,),
    "hit_probability": (1,),
    "powers": (3, len(POWERS)),
    "reserves": (5,),
    "record": (4,),
}


def true_state_shapes(tanks: int, bullets: int) -> dict[str, tuple[int, ...]]:
    return {"tanks": (tanks, _TANK_SIZE), "bullets": (bullets, _BULLET_SIZE)}


def layout_of(kind: int, tanks: int, bullets: int) -> Layout:
    extra: list[dict[str, tuple[int, ...]]] = [
        {},
        {"contacts": (tanks - 1, CONTACT_SIZE)},
        true_state_shapes(tanks, bullets),
        WAVE_SHAPES,
        FORECAST_SHAPES,
    ]
    return Layout(SENSORS.shapes | extra[kind])


@noinline
def write_view(arena: Arena, me: Tank, kind: int, out: Array) -> None:
    """Write the values after the sensors. Tanks are in seat order, starting at the observer."""
    if kind == CONTACTS:
        write_contacts(me, out)
    else:
        write_true_state(arena, me, out, SENSOR_SIZE)


@inline
def write_true_state(arena: Arena, me: Tank, out: Array, start: int) -> None:
    for index in range(start, len(out)):
        out[index] = 0
    count = arena.tank_count
    for row in range(count):
        _write_tank(tank_at(arena, (me.seat + row) % count), out, start + row * _TANK_SIZE)
    offset = start + count * _TANK_SIZE
    for index in range(arena.bullet_count):
        bullet = bullet_at(arena, index)
        if bullet.fate == FLYING:
            side = 1.0 if bullet.owner == me.seat else -1.0
            position = 1.0, 2 * bullet.x / me.width - 1, 2 * bullet.y / me.height - 1
            course = math.sin(bullet.heading), math.cos(bullet.heading)
            write_clipped(out, offset, (*position, *course, bullet.power / MAX_POWER, side))
            offset += _BULLET_SIZE


@noinline
def write_contacts(me: Tank, out: Array) -> None:
    for index in range(SENSOR_SIZE, SENSOR_SIZE + me.opponents * CONTACT_SIZE):
        out[index] = 0
    for row in range(me.opponents):
        seat = (me.seat + 1 + row) % (me.opponents + 1)
        _write_contact(me, seat, out, SENSOR_SIZE + row * CONTACT_SIZE)


@inline
def _write_contact(me: Tank, seat: int, out: Array, offset: int) -> None:
    contact = contact_of(me, seat)
    if not contact.is_known:
        return
    distance, east, north = polar(contact.x - me.x, contact.y - me.y)
    across, away = turned_from(contact.heading_east, contact.heading_north, east, north)
    speed = contact.velocity / MAX_SPEED
    values = (
        *(1.0, (me.time - contact.time) / STALE_AFTER, distance / RADAR_RANGE),
        *turned_from(east, north, me.body_east, me.body_north),
        *(speed * across, speed * away, contact.energy / FULL_ENERGY),
    )
    write_clipped(out, offset, values)


@inline
def _write_tank(tank: Tank, out: Array, offset: int) -> None:
    values = (
        *(1.0, 2 * tank.x / tank.width - 1, 2 * tank.y / tank.height - 1),
        *(tank.body_east, tank.body_north, math.sin(tank.gun), math.cos(tank.gun)),
        *(tank.radar_east, tank.radar_north, tank.velocity / MAX_SPEED),
        *(tank.energy / FULL_ENERGY, tank.heat / START_HEAT),
    )
    if tank.alive:
        write_clipped(out, offset, values)
