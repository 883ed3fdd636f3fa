"""A tank's own motion: cooling, turning and driving."""

import math

from gym_gridwar.compiled.jit import inline
from gym_gridwar.tanks.constants import MAX_BODY_TURN, MAX_GUN_TURN, MAX_RADAR_TURN, MAX_SPEED
from gym_gridwar.tanks.geometry import absolute_angle, clamp, refresh_box, snap_to_compass
from gym_gridwar.tanks.state import Tank

_BRAKING = 2.0
_NO_NEED_TO_BRAKE = 30.0  # More than a tank needs to stop from full speed.
_STANDSTILL = 1e-5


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
    step = clamp(tank.gun_left, -MAX_GUN_TURN, MAX_GUN_TURN)
    tank.gun_left -= step
    tank.gun = absolute_angle(tank.gun + step)
    tank.radar += step
    if tank.radar_for_gun:
        tank.radar_left -= step
    step = clamp(tank.radar_left, -MAX_RADAR_TURN, MAX_RADAR_TURN)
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
