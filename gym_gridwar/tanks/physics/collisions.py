"""Collisions of a tank with a wall and with another tank."""

import math

import numpy as np

from gym_gridwar.compiled.hints import as_int64, rarely
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.constants import HALF_SIDE, NOBODY, RAM_DAMAGE
from gym_gridwar.tanks.geometry import boxes_overlap, clamp, refresh_box, relative_angle
from gym_gridwar.tanks.java_math import direction
from gym_gridwar.tanks.physics import energy
from gym_gridwar.tanks.physics.ordering import replaces_choice
from gym_gridwar.tanks.programs.events import notify, post
from gym_gridwar.tanks.state import Arena, Tank, tank_at

_POINTS_PER_RAM = 1.2
DAMAGE_PER_RAM_POINT = RAM_DAMAGE / _POINTS_PER_RAM
_KILL_BONUS = 0.3


@inline
def keep_inside(tank: Tank) -> None:
    right, top = tank.width - HALF_SIDE, tank.height - HALF_SIDE
    if rarely((tank.x < HALF_SIDE) | (tank.x > right) | (tank.y < HALF_SIDE) | (tank.y > top)):
        _hit_wall(tank, right, top)


@noinline
def _hit_wall(tank: Tank, right: float, top: float) -> None:
    # In a corner, only the side wall counts.
    back_x, back_y = clamp(tank.x, HALF_SIDE, right) - tank.x, 0.0
    slides = np.fmod(tank.body, math.pi / 2) != 0
    if back_x != 0:
        wall = 3 * math.pi / 2 if back_x > 0 else math.pi / 2
        back_y = back_x / math.tan(tank.body) if slides else 0.0
    else:
        back_y = clamp(tank.y, HALF_SIDE, top) - tank.y
        wall = math.pi if back_y > 0 else 0.0
        back_x = back_y * math.tan(tank.body) if slides else 0.0
    notify(tank, constants.HIT_WALL, NOBODY).bearing = relative_angle(wall - tank.body)
    tank.x = clamp(tank.x + back_x, HALF_SIDE, right)
    tank.y = clamp(tank.y + back_y, HALF_SIDE, top)
    if tank.advanced:
        energy.set_energy(tank, tank.energy - energy.wall_damage(tank.velocity))
    refresh_box(tank)
    tank.distance_left = tank.velocity = 0.0


@inline
def check_ramming(arena: Arena, tank: Tank) -> None:
    tank.rammed = False
    victim, count = NOBODY, 0
    for seat in range(arena.tank_count):
        other = tank_at(arena, seat)
        touching = boxes_overlap(tank.left, tank.bottom, other.left, other.bottom)
        if rarely(touching & other.alive & (seat != tank.seat)) and _drives_into(tank, other):
            count += 1
            victim = seat if replaces_choice(arena, count) else victim
    if rarely(victim != NOBODY):
        _ram(arena, tank, tank_at(arena, victim))


@inline
def _drives_into(tank: Tank, other: Tank) -> bool:
    angle = abs(relative_angle(direction(other.x - tank.x, other.y - tank.y) - tank.body))
    is_ahead, is_behind = angle < math.pi / 2, angle > math.pi / 2
    return (tank.velocity > 0 and is_ahead) or (tank.velocity < 0 and is_behind)


@noinline
def _ram(arena: Arena, tank: Tank, other: Tank) -> None:
    heading = direction(other.x - tank.x, other.y - tank.y)
    # The tank bounces back, but Robocode leaves its box where it was.
    tank.x -= tank.velocity * tank.body_east
    tank.y -= tank.velocity * tank.body_north
    tank.velocity, tank.distance_left, tank.rammed = 0.0, 0.0, True
    tank.scores[constants.RAM_POINTS] += _POINTS_PER_RAM
    tank.damage_dealt[other.seat] += RAM_DAMAGE
    energy.change_energy(arena, tank, -RAM_DAMAGE)
    energy.change_energy(arena, other, -RAM_DAMAGE)
    other.hurt_at = arena.time
    if other.energy == 0:
        energy.kill(arena, other)
        tank.scores[constants.RAM_KILL] += _KILL_BONUS * tank.damage_dealt[other.seat]

    event = post(tank, constants.HIT_ROBOT, as_int64(other.seat), 0.0, True)
    event.bearing, event.energy = relative_angle(heading - tank.body), other.energy
    event = notify(other, constants.HIT_ROBOT, tank.seat)
    event.bearing, event.energy = relative_angle(math.pi + heading - other.body), tank.energy
