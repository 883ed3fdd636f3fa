"""Wave surfing: learn where the enemy's bullets go, and be elsewhere when each wave arrives."""

import math
from typing import Annotated, Any, Protocol

import numpy as np

from gym_gridwar.compiled.hints import as_int64
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array, Float64, Int32
from gym_gridwar.tanks.combat import tactics, waves
from gym_gridwar.tanks.combat.waves import BINS, Wave
from gym_gridwar.tanks.constants import HALF_SIDE, MAX_SPEED
from gym_gridwar.tanks.geometry import clamp
from gym_gridwar.tanks.physics import movement
from gym_gridwar.tanks.physics.energy import bullet_speed
from gym_gridwar.tanks.state import Event, Tank

CAPACITY = 12
SPEEDS = 3  # The number of segments of the tank's lateral speed.
_ANY_SPEED = SPEEDS
_LOOK_AHEAD = 60


class Sighting(Protocol):
    """This tank's direction and lateral velocity, as seen from the enemy."""

    enemy_x: Float64
    enemy_y: Float64
    direction: Float64
    lateral: Float64


class Surfer(Protocol):
    waves: Annotated[Array, (np.uint8, CAPACITY * waves.WAVE.itemsize)]
    hits: Annotated[Array, (np.float32, (SPEEDS + 1, BINS))]
    last: Sighting
    before: Sighting
    orientation: Int32
    throttle: Int32  # 1 to drive, 0 to stand.
    launched: Int32


@noinline
def watch(me: Tank, surfer: Surfer, enemy: tactics.Enemy) -> None:
    """Record a fresh scan. A shot detected now was fired a tick ago, and aimed a tick earlier."""
    last, before = surfer.last, surfer.before
    if enemy.shot > 0:
        wave = waves.next_wave(surfer)
        wave.active, wave.fired, wave.speed = True, me.time - 1, bullet_speed(enemy.shot)
        wave.x, wave.y, wave.direction = last.enemy_x, last.enemy_y, before.direction
        wave.escape_angle = math.copysign(waves.max_escape_angle(wave.speed), before.lateral)
        wave.segment = min(int(abs(before.lateral) / 2.7), SPEEDS - 1)
    before.direction, before.lateral = last.direction, last.lateral
    last.enemy_x, last.enemy_y, last.direction = enemy.x, enemy.y, enemy.direction + math.pi
    lateral = me.velocity * math.sin(me.body - last.direction)
    last.lateral = lateral if abs(lateral) > 0.01 else math.copysign(0.01, before.lateral)


@noinline
def learn_from_hit(me: Tank, surfer: Surfer, hit: Event) -> None:
    for index in range(CAPACITY):
        wave = waves.wave_at(surfer, index)
        same_speed = abs(wave.speed - bullet_speed(hit.power)) < 0.01
        if wave.active and same_speed and abs(waves.ticks_to(wave, me.x, me.y, me.time)) < 3:
            wave.active, centre = False, waves.bin_along(wave, hit.heading)
            for segment in (as_int64(wave.segment), _ANY_SPEED):
                for i in range(BINS):
                    weight = max(1 - abs(i - centre), 0.0)
                    surfer.hits[segment, i] = 0.8 * surfer.hits[segment, i] + weight
            return


@noinline
def plan(me: Tank, surfer: Surfer, enemy: tactics.Enemy, gap: float) -> None:
    """Choose the safest of going on, reversing and stopping. `gap` is the preferred distance."""
    first, second = two_soonest(me, surfer)
    lowest, current = math.inf, as_int64(surfer.orientation)
    for orientation, throttle in ((current, 1), (-current, 1), (current, 0)):
        danger = _danger_of(me, surfer, enemy, first, second, orientation, throttle, gap, lowest)
        if danger < lowest:
            lowest, surfer.orientation, surfer.throttle = danger, orientation, throttle


@inline
def follow_plan(me: Tank, surfer: Surfer, enemy: tactics.Enemy, gap: float) -> None:
    orientation = as_int64(surfer.orientation)
    course = tactics.orbit_course(me, me.x, me.y, enemy.x, enemy.y, orientation, gap)
    tactics.drive_along(me, course, 100 * surfer.throttle)


@inline
def two_soonest(me: Tank, surfer: Any) -> tuple[int, int]:
    """Return the indices of the two waves that will arrive first, or -1 for a missing one."""
    first, second, soonest, next_soonest = -1, -1, math.inf, math.inf
    for index in range(CAPACITY):
        wave = waves.wave_at(surfer, index)
        ticks = waves.ticks_to(wave, me.x, me.y, me.time) if wave.active else -math.inf
        wave.active = ticks > -4
        if 0.5 < ticks < soonest:
            first, second, soonest, next_soonest = index, first, ticks, soonest
        elif 0.5 < ticks < next_soonest:
            second, next_soonest = index, ticks
    return first, second


@noinline
def _danger_of(
    me: Tank,
    surfer: Surfer,
    enemy: tactics.Enemy,
    first: int,
    second: int,
    orientation: int,
    throttle: int,
    gap: float,
    best_danger: float,
) -> float:
    """Return a plan's danger, by precise prediction of the movement until the waves have passed."""
    x, y, body, velocity = me.x, me.y, me.body, me.velocity
    danger, weight, crowding, course = 0.0, 1.0, 1.0, 0.0
    cached_body, east, north = math.nan, 0.0, 0.0
    for ahead in range(1, _LOOK_AHEAD):
        if ahead == 1 or throttle or velocity:  # Once the tank has stopped, only the waves move.
            if ahead % 2:
                course = tactics.orbit_course(me, x, y, enemy.x, enemy.y, orientation, gap)
            turn, gear = tactics.steering(body, course)
            body += clamp(turn, -movement.turn_limit(velocity), movement.turn_limit(velocity))
            velocity = movement.next_velocity(velocity, 100 * gear * throttle, MAX_SPEED)
            if body != cached_body:
                cached_body, east, north = body, math.sin(body), math.cos(body)
            x = clamp(x + velocity * east, HALF_SIDE, me.width - HALF_SIDE)
            y = clamp(y + velocity * north, HALF_SIDE, me.height - HALF_SIDE)
        if ahead == 20:
            crowding = (gap / clamp(math.hypot(x - enemy.x, y - enemy.y), 30.0, gap)) ** 2
        if first >= 0 and waves.is_within(waves.wave_at(surfer, first), 1.5, x, y, me.time + ahead):
            danger += weight * danger_at(surfer, waves.wave_at(surfer, first), x, y)
            first, second, weight = second, -1, 0.25
        if (first < 0 and ahead >= 20) or (danger + 0.02) * crowding >= best_danger:
            break  # Danger and crowding only grow, so a plan that is behind stays behind.
    return (danger + 0.02) * crowding


@inline
def danger_at(surfer: Surfer, wave: Wave, x: float, y: float) -> float:
    centre, width = waves.bin_at(wave, x, y), 1.3 * waves.bins_covered(wave, x, y) + 0.5
    danger = 0.0
    for i in range(BINS):
        # The prior expects head-on shots.
        hits = surfer.hits[wave.segment, i] + 0.3 * surfer.hits[_ANY_SPEED, i]
        hits += 0.7 if i == BINS // 2 else 0.0
        offset = ((i - centre) / width) ** 2
        danger += hits / (1 + offset * offset)
    return float(danger)
