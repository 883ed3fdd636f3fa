"""A tick in real Robocode: our tanks' orders go out, and the field and the events come back.

This tick fills the same records as our own, so sensors, rewards, programs and rendering work
unchanged. `Request.java` and `Report.java` are the other ends.
"""

import math
from typing import Annotated, Protocol

import numpy as np

from gym_gridwar.compiled.hints import as_int64, unsigned
from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.pointers import call_at
from gym_gridwar.compiled.records import Array, Int64, record_dtype
from gym_gridwar.tanks.constants import INTO_TANK, MAX_TANKS, NOBODY
from gym_gridwar.tanks.geometry import refresh_box, unit_vector
from gym_gridwar.tanks.physics.energy import bullet_speed
from gym_gridwar.tanks.physics.engine import run_programs
from gym_gridwar.tanks.physics.lineup import Lineup, record_after_players
from gym_gridwar.tanks.programs.events import drop_stale, post
from gym_gridwar.tanks.state import Arena, Tank, bullet_at, tank_at

REQUEST_HEAD, REQUEST_SEAT = 2, 17
CONTINUES_ROUND, BEGINS_ROUND, BEGINS_BATTLE = range(3)


class Mailbox(Protocol):
    """The buffers of one request and its reply. This record follows the players of a lineup."""

    callback: Int64  # The address of the function that exchanges them. It returns 0 on failure.
    read: Int64  # The number of values of the reply that have been read.
    request: Annotated[Array, (np.float64, REQUEST_HEAD + MAX_TANKS * REQUEST_SEAT)]
    reply: Annotated[Array, (np.float64, 1 << 15)]


MAILBOX = record_dtype(Mailbox)


def tick(arena: Arena, lineup: Lineup, _: int, __: int) -> int:
    """Play one tick, or the whole round if no tank is relayed and nobody is watching."""
    mailbox: Mailbox = record_after_players(lineup, MAILBOX)
    _write_request(arena, mailbox.request)
    if not call_at(mailbox.callback, arena, lineup, 0, 0):
        arena.alive_count = 0  # This ends every loop over ticks, and then the caller raises.
        return 0
    mailbox.read = arena.alive_count = 0
    arena.time = int(_next(mailbox))
    for seat in range(arena.tank_count):
        tank = tank_at(arena, seat)
        tank.time = arena.time
        drop_stale(tank)
        _read_tank(mailbox, tank)
        arena.alive_count += tank.alive
    for seat in range(arena.tank_count):
        tank = tank_at(arena, seat)
        tank.others = arena.alive_count - (1 if tank.alive else 0)
    _read_bullets(mailbox, arena)
    _read_events(mailbox, arena)
    run_programs(arena, lineup)
    return 0


@inline
def _write_request(arena: Arena, request: Array) -> None:
    """Write the tanks' orders, and their poses, which place them when a round starts."""
    beginning = BEGINS_BATTLE if arena.round == 1 else BEGINS_ROUND
    request[0] = CONTINUES_ROUND if arena.time else beginning
    request[1] = arena.stream.counter >> unsigned(16)
    for seat in range(arena.tank_count):
        tank = tank_at(arena, seat)
        values = (
            *(1.0 * tank.player, tank.x, tank.y, tank.body),
            *(tank.distance_left, tank.body_left, tank.gun_left, tank.radar_left),
            *(tank.max_velocity, tank.max_turn, 1.0 * tank.gun_for_body, 1.0 * tank.radar_for_gun),
            *(1.0 * tank.radar_for_body, 1.0 * tank.wants_scan),
            *(tank.shot, tank.shot_heading, 1.0 * (tank.shot_heading != tank.gun)),
        )
        for index in range(REQUEST_SEAT):
            request[REQUEST_HEAD + seat * REQUEST_SEAT + index] = values[index]
        tank.shot, tank.wants_scan = 0.0, False


@inline
def _next(mailbox: Mailbox) -> float:
    mailbox.read += 1
    return float(mailbox.reply[mailbox.read - 1])


@inline
def _has_more(mailbox: Mailbox) -> bool:
    """Return whether a list goes on. Each entry begins with a seat, and `NOBODY` ends the list."""
    ends = bool(mailbox.reply[mailbox.read] == NOBODY)
    mailbox.read += ends
    return not ends


@inline
def _read_tank(mailbox: Mailbox, tank: Tank) -> None:
    alive, old_radar = _next(mailbox) != 0, tank.radar
    if tank.alive and not alive:
        tank.died_at = tank.time
    tank.alive, tank.radar_was_on_gun = alive, tank.radar == tank.gun
    tank.x, tank.y = _next(mailbox), _next(mailbox)
    tank.body, tank.gun, tank.radar = _next(mailbox), _next(mailbox), _next(mailbox)
    tank.velocity, tank.energy, tank.heat = _next(mailbox), _next(mailbox), _next(mailbox)
    tank.distance_left, tank.body_left = _next(mailbox), _next(mailbox)
    tank.gun_left, tank.radar_left = _next(mailbox), _next(mailbox)
    for part in range(len(tank.scores)):
        tank.scores[part] = _next(mailbox)
    tank.body_east, tank.body_north = math.sin(tank.body), math.cos(tank.body)
    if tank.radar != old_radar:
        tank.radar_east, tank.radar_north = unit_vector(tank.radar)
    refresh_box(tank)


@inline
def _read_bullets(mailbox: Mailbox, arena: Arena) -> None:
    arena.bullet_count = 0
    while _has_more(mailbox):
        arena.bullet_count = min(arena.bullet_count + 1, arena.bullet_capacity)
        bullet = bullet_at(arena, arena.bullet_count - 1)
        bullet.owner, bullet.fired = int(_next(mailbox)), int(_next(mailbox))
        bullet.fate, bullet.victim = int(_next(mailbox)), int(_next(mailbox))
        bullet.x, bullet.y = _next(mailbox), _next(mailbox)
        bullet.heading, bullet.power = _next(mailbox), _next(mailbox)
        speed = bullet_speed(bullet.power)
        bullet.step_x = speed * math.sin(bullet.heading)
        bullet.step_y = speed * math.cos(bullet.heading)
        bullet.last_x, bullet.last_y = bullet.x - bullet.step_x, bullet.y - bullet.step_y
        if bullet.fate == INTO_TANK:
            tank_at(arena, bullet.victim).hurt_at = arena.time


@inline
def _read_events(mailbox: Mailbox, arena: Arena) -> None:
    while _has_more(mailbox):
        tank = tank_at(arena, int(_next(mailbox)))
        kind, other = int(_next(mailbox)), int(_next(mailbox))
        at_fault, distance = _next(mailbox) != 0, _next(mailbox)
        event = post(tank, as_int64(kind), as_int64(other), distance, at_fault)
        event.bearing, event.energy = _next(mailbox), _next(mailbox)
        event.heading, event.velocity = _next(mailbox), _next(mailbox)
        event.power = _next(mailbox)
