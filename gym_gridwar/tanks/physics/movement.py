"""A tank's move: cooling, turning, driving, and collisions with walls and other tanks."""

import math

import numpy as np

from gym_gridwar.compiled.hints import rarely
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.constants import HALF_SIDE, MAX_BODY_TURN, MAX_SPEED, NOBODY, RAM_DAMAGE
from gym_gridwar.tanks.geometry import (
    absolute_angle,
    boxes_overlap,
    clamp,
    refresh_box,
    relative_angle,
    snap_to_compass,
)
from gym_gridwar.tanks.java_math import direction
from gym_gridwar.tanks.physics import energy
from gym_gridwar.tanks.physics.ordering import replaces_choice
from gym_gridwar.tanks.programs.events import notify, post
from gym_gridwar.tanks.state import Arena, Tank, tank_at

_BRAKING = 2.0
_NO_NEED_TO_BRAKE = 30.0  # More than a tank needs to stop from full speed.
_STANDSTILL = 1e-5
_RAM_KILL_BONUS = 0.3


@inline
def cool(tank: Tank) -> None:
    tank.heat = clamp(tank.heat - tank.cooling, 0.0, math.inf)


@inline
def turn_limit(velocity: float) -> float:
    return (0.4 + 0.6 * (1 - abs(velocity) / MAX_SPEED)) * MAX_BODY_TURN


@inline
def turn(tank: Tank) -> None:
    """Turn the body, gun and radar. The body carries the gun, and the gun carries the radar."""
    if tank.body_left != 0 and not tank.rammed:
        _turn_body(tank)
    step = clamp(tank.gun_left, -constants.MAX_GUN_TURN, constants.MAX_GUN_TURN)
    tank.gun_left -= step
    tank.gun = absolute_angle(tank.gun + step)
    tank.radar += step
    if tank.radar_for_gun:
        tank.radar_left -= step
    step = clamp(tank.radar_left, -constants.MAX_RADAR_TURN, constants.MAX_RADAR_TURN)
    tank.radar_left -= step
    tank.radar = absolute_angle(tank.radar + step)


@inline
def _turn_body(tank: Tank) -> None:
    limit = clamp(turn_limit(tank.velocity), 0.0, tank.max_turn)
    step = clamp(tank.body_left, -limit, limit)
    tank.body_left -= step
    tank.gun += step
    tank.radar += step
    if tank.gun_for_body:
        tank.gun_left -= step
    if tank.radar_for_body:
        tank.radar_left -= step
    tank.body = snap_to_compass(tank.body + step, tank.body_left == 0)
    tank.body_east, tank.body_north = math.sin(tank.body), math.cos(tank.body)


@inline
def next_velocity(velocity: float, distance: float, limit: float) -> float:
    """Return the next velocity toward a stop after `distance`: accelerate by 1 or brake by 2."""
    sign = math.copysign(1, distance + 0.0)  # The sum turns -0.0 into 0.0.
    velocity, distance, target = sign * velocity, sign * distance, limit
    if distance < _NO_NEED_TO_BRAKE:
        ticks = max(1, math.ceil((math.sqrt(4 * distance + 1) - 1) / 2))
        target = min(limit, _BRAKING * (ticks - 1) + (distance - ticks * (ticks - 1)) / ticks)
    # A tank that moves the wrong way brakes for part of the tick, and then accelerates.
    braking_share = clamp(-velocity / _BRAKING, 0.0, 1.0)
    gain = _BRAKING * braking_share + (1 - braking_share)
    loss = _BRAKING if velocity >= 0 else 1.0
    return sign * clamp(target, velocity - loss, velocity + gain)


@inline
def drive(tank: Tank) -> None:
    if tank.velocity == 0 and tank.distance_left == 0:
        tank.overshooting = False
        return
    velocity = tank.velocity = next_velocity(tank.velocity, tank.distance_left, tank.max_velocity)
    if tank.overshooting and abs(velocity) < _STANDSTILL:
        tank.distance_left, tank.overshooting = 0.0, False
    distance = abs(tank.distance_left)
    if (tank.overshooting or distance < _NO_NEED_TO_BRAKE) and tank.distance_left * velocity >= 0:
        tank.overshooting = _coasting_distance(velocity) > distance
    tank.distance_left -= velocity
    if velocity != 0:
        tank.x += velocity * tank.body_east
        tank.y += velocity * tank.body_north
        refresh_box(tank)


@inline
def _coasting_distance(velocity: float) -> float:
    distance, speed = 0.0, abs(velocity) - _BRAKING
    while speed > 0:
        distance, speed = distance + speed, speed - _BRAKING
    return distance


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
    tank.scores[constants.RAM_POINTS] += constants.POINTS_PER_RAM
    tank.damage_dealt[other.seat] += RAM_DAMAGE
    energy.change_energy(arena, tank, -RAM_DAMAGE)
    energy.change_energy(arena, other, -RAM_DAMAGE)
    other.hurt_at = arena.time
    if other.energy == 0:
        energy.kill(arena, other)
        tank.scores[constants.RAM_KILL] += _RAM_KILL_BONUS * tank.damage_dealt[other.seat]

    event = post(tank, constants.HIT_ROBOT, other.seat, 0.0, True)
    event.bearing, event.energy = relative_angle(heading - tank.body), other.energy
    event = notify(other, constants.HIT_ROBOT, tank.seat)
    event.bearing, event.energy = relative_angle(math.pi + heading - other.body), tank.energy
