"""Surfs two waves, with a choice of three moves for each, and by precise intersection."""

import math
from typing import Protocol

from gym_gridwar.compiled.hints import as_int64
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Float64, Int32
from gym_gridwar.tanks.combat import danger, intersection, surfing, tactics, waves
from gym_gridwar.tanks.combat.danger import DangerMap
from gym_gridwar.tanks.constants import HALF_SIDE, MAX_SPEED
from gym_gridwar.tanks.geometry import clamp, unit_vector
from gym_gridwar.tanks.physics import movement
from gym_gridwar.tanks.physics.energy import bullet_damage
from gym_gridwar.tanks.state import Tank

Pose = tuple[float, float, float, float, int]  # The position, heading, velocity and time.
Orbit = tuple[float, float, float, int, int]  # A plan's centre, gap, orientation and throttle.

_LOOK_AHEAD, _IDLE_TICKS = 80, 12  # The length of a leg: at most, and when it has no wave.
_CLOSE_RANGE = 250.0  # Within this distance the tank orbits its enemy, and not the wave's origin.
_BASE_COST = 0.01  # Added to the cost of each leg, so that distance matters where no bullet does.
_ENEMY_TICKS = 12  # The enemy is expected to keep its velocity for this long.


class Plan(Protocol):
    orientation: Int32  # 1 is clockwise.
    throttle: Int32  # 1 to drive, 0 to stand.
    centre_x: Float64
    centre_y: Float64
    gap: Float64  # The preferred distance.


@noinline
def choose(me: Tank, plan: Plan, dangers: DangerMap, enemy: tactics.Enemy) -> None:
    """Choose the safest of going on, reversing and stopping, given the best move after it."""
    first, second = surfing.two_soonest(me, dangers)
    plan.centre_x, plan.centre_y = _centre(dangers, first, enemy)
    start = me.x, me.y, me.body, me.velocity, as_int64(me.time)
    lowest, current, was_driving = math.inf, as_int64(plan.orientation), as_int64(plan.throttle)
    for orientation, throttle in (
        (current, was_driving),
        (current, 1 - was_driving),
        (-current, 1),
    ):
        cost, pose = _leg(me, plan, dangers, enemy, first, start, orientation, throttle)
        for onward, then in ((orientation, 0), (orientation, 1), (-orientation, 1)):
            if cost >= lowest:
                break
            total = cost + _leg(me, plan, dangers, enemy, second, pose, onward, then)[0]
            if total < lowest:
                lowest, plan.orientation, plan.throttle = total, orientation, throttle


@inline
def follow(me: Tank, plan: Plan) -> None:
    x, y, orientation = plan.centre_x, plan.centre_y, as_int64(plan.orientation)
    course = tactics.orbit_course(me, me.x, me.y, x, y, orientation, plan.gap)
    tactics.drive_along(me, course, 100 * plan.throttle)


@inline
def _centre(dangers: DangerMap, index: int, enemy: tactics.Enemy) -> tuple[float, float]:
    if index < 0 or enemy.distance < _CLOSE_RANGE:
        return enemy.x, enemy.y
    return waves.wave_at(dangers, index).x, waves.wave_at(dangers, index).y


@inline
def _leg(
    me: Tank,
    plan: Plan,
    dangers: DangerMap,
    enemy: tactics.Enemy,
    index: int,
    start: Pose,
    orientation: int,
    throttle: int,
) -> tuple[float, Pose]:
    """Keep one move until wave `index` has passed. Return the cost, and where to move on from."""
    orbit = (*_centre(dangers, index, enemy), plan.gap, orientation, throttle)
    probability, crowding, end = predict(me, dangers, enemy, index, start, orbit, math.nan)
    return (_BASE_COST + risk(me, dangers, index, probability)) * crowding, end


@inline
def risk(me: Tank, dangers: DangerMap, index: int, probability: float) -> float:
    """Weigh the probability that wave `index` hits by its damage, and by how soon it arrives."""
    if index < 0:
        return 0.0
    wave = waves.wave_at(dangers, index)
    urgency = 2 / (max(waves.ticks_to(wave, me.x, me.y, me.time), 0.0) + 10)
    return probability * bullet_damage((20 - wave.speed) / 3) * urgency


@noinline
def predict(
    me: Tank,
    dangers: DangerMap,
    enemy: tactics.Enemy,
    index: int,
    start: Pose,
    orbit: Orbit,
    retreat: float,
) -> tuple[float, float, Pose]:
    """Follow `orbit` until wave `index` has passed, or for a few ticks if `index` is -1.

    The tank keeps the angle `retreat`, or steers toward the orbit's gap if that angle is NaN.
    Return the probability of a hit, the crowding, and the pose in which the wave meets the tank.
    The crowding is the mean of (gap / the enemy's distance) ** 2, and is at least 1.
    """
    x, y, body, velocity, time = end = start
    centre_x, centre_y, gap, orientation, throttle = orbit
    wave, span = waves.wave_at(dangers, max(index, 0)), intersection.NO_SPAN
    enemy_east, enemy_north = unit_vector(enemy.heading)
    crowding, ticks = 0.0, 0
    while ticks < (_LOOK_AHEAD if index >= 0 else _IDLE_TICKS):
        ticks, time = ticks + 1, time + 1
        if throttle or velocity:  # Once the tank has stopped, only the wave moves.
            if math.isnan(retreat):
                course = tactics.orbit_course(me, x, y, centre_x, centre_y, orientation, gap)
            else:
                course = tactics.retreating_course(
                    me, x, y, centre_x, centre_y, orientation, retreat
                )
            turn, gear = tactics.steering(body, course)
            body += clamp(turn, -movement.turn_limit(velocity), movement.turn_limit(velocity))
            velocity = movement.next_velocity(velocity, 100 * gear * throttle, MAX_SPEED)
            east, north = unit_vector(body)
            x = clamp(x + velocity * east, HALF_SIDE, me.width - HALF_SIDE)
            y = clamp(y + velocity * north, HALF_SIDE, me.height - HALF_SIDE)
        drift = enemy.velocity * min(time - me.time, _ENEMY_TICKS)
        square = (enemy.x + drift * enemy_east - x) ** 2 + (enemy.y + drift * enemy_north - y) ** 2
        crowding += gap**2 / clamp(square, 900.0, gap**2)
        if index < 0 or not waves.is_within(wave, -0.5, x, y, time):
            end = x, y, body, velocity, time
        elif intersection.has_passed(wave, x, y, time):
            break
        if index >= 0:
            span = intersection.widen(span, wave, x, y, time)
    return danger.hit_probability(dangers, max(index, 0), span), crowding / ticks, end
