"""The wave tracker as an observation. docs/aids.md describes each value."""

import math

from gym_gridwar.compiled.hints import unsigned
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array
from gym_gridwar.tanks.agent.controls import AIMS
from gym_gridwar.tanks.agent.sensors import SENSOR_SIZE, write_clipped
from gym_gridwar.tanks.agent.views import WAVE_SHAPES, WAVES, layout_of
from gym_gridwar.tanks.aids.wave_tracker import (
    SHOTS_KEPT,
    WaveTracker,
    current_rows,
    wave_tracker_of,
)
from gym_gridwar.tanks.combat import surfing, tactics, waves
from gym_gridwar.tanks.combat.waves import BINS, Wave
from gym_gridwar.tanks.constants import HALF_SIDE, MAX_BODY_TURN, MAX_SPEED, NOBODY
from gym_gridwar.tanks.geometry import clamp, relative_angle, unit_vector
from gym_gridwar.tanks.java_math import direction
from gym_gridwar.tanks.physics.movement import next_velocity
from gym_gridwar.tanks.state import Tank

_LAYOUT = layout_of(WAVES, 2, 0)
_ORBIT, _ENEMY_MOTION, _ENEMY_WAVES, _OWN_WAVES, _AIMS, _PEAKS, _BATTLE, _END = (
    *(_LAYOUT[part].start for part in WAVE_SHAPES),
    _LAYOUT.size,
)
_ENEMY_WAVE_SIZE, _OWN_WAVE_SIZE = WAVE_SHAPES["enemy_waves"][1], WAVE_SHAPES["own_waves"][1]
LOOK_AHEAD, STEERS_EVERY, LONG_FLIGHT = 60, 5, 40.0
_MIDDLE = (BINS - 1) / 2


@noinline
def write_waves(me: Tank, out: Array) -> None:
    """Write the values after the sensors."""
    for index in range(unsigned(SENSOR_SIZE), unsigned(_END)):
        out[index] = 0
    tracker = wave_tracker_of(me)
    fired, enemy_shots = tracker.shots.launched, tracker.surfer.launched
    rates = 2 * tracker.hits / (fired + 5), 2 * tracker.hits_taken / (enemy_shots + 5)
    write_clipped(out, _BATTLE, (*rates, fired / (fired + 100)))
    if me.time == 0 or tracker.enemy.seat == NOBODY:  # At tick 0, `enemy` is from the last round.
        return
    _write_motion(me, tracker, out)
    _write_enemy_waves(me, tracker, out)
    _write_own_waves(me, tracker, out)
    _write_aims(tracker, out)


@inline
def _write_motion(me: Tank, tracker: WaveTracker, out: Array) -> None:
    enemy = tracker.enemy
    outward = direction(me.x - enemy.x, me.y - enemy.y)
    across, away = unit_vector(me.body - outward)
    speed = me.velocity / MAX_SPEED
    nearness = 100 / max(math.hypot(me.x - enemy.x, me.y - enemy.y), 100.0)
    walls = _wall_deflection(me, outward, -1), _wall_deflection(me, outward, 1)
    write_clipped(out, _ORBIT, (speed * across, speed * away, *walls, nearness))
    side = math.copysign(1.0, tracker.gunner.side)
    lateral = enemy.velocity * math.sin(enemy.heading - enemy.direction) / MAX_SPEED
    changes = enemy.acceleration / 2, side * enemy.turn_rate / MAX_BODY_TURN
    circular_aim = tracker.circular / _MIDDLE - 1
    write_clipped(out, _ENEMY_MOTION, (side, abs(lateral), *changes, circular_aim))


@inline
def _wall_deflection(me: Tank, outward: float, orientation: int) -> float:
    course = outward + orientation * math.pi / 2
    smoothed = tactics.wall_smooth(me, me.x, me.y, course, orientation)
    return abs(relative_angle(smoothed - course)) / 2


@inline
def _write_enemy_waves(me: Tank, tracker: WaveTracker, out: Array) -> None:
    soonest = surfing.two_soonest(me, tracker.surfer)
    if soonest[0] < 0:
        return
    anticlockwise = _predict_intercepts(me, tracker, soonest[0], soonest[1], -1, 1)
    stopped = _predict_intercepts(me, tracker, soonest[0], soonest[1], 1, 0)
    clockwise = _predict_intercepts(me, tracker, soonest[0], soonest[1], 1, 1)
    for rank in range(2 if soonest[1] >= 0 else 1):
        wave = waves.wave_at(tracker.surfer, soonest[rank])
        start = _ENEMY_WAVES + rank * _ENEMY_WAVE_SIZE
        head = (
            *(1.0, waves.ticks_to(wave, me.x, me.y, me.time) / LONG_FLIGHT, _scaled_power(wave)),
            *(math.copysign(1.0, wave.escape_angle), wave.segment / (surfing.SPEEDS - 1)),
        )
        write_clipped(out, start, head)
        places = anticlockwise[rank], _midpoint(anticlockwise[rank], stopped[rank]), stopped[rank]
        points = *places, _midpoint(clockwise[rank], stopped[rank]), clockwise[rank]
        for index in range(len(points)):
            x, y = points[index]
            danger = surfing.danger_at(tracker.surfer, wave, x, y)
            out[start + 5 + index] = waves.bin_at(wave, x, y) / _MIDDLE - 1
            out[start + 10 + index] = danger / (danger + 0.5)


@inline
def _midpoint(one: tuple[float, float], other: tuple[float, float]) -> tuple[float, float]:
    return (one[0] + other[0]) / 2, (one[1] + other[1]) / 2


@inline
def _scaled_power(wave: Wave) -> float:
    """Return the wave's bullet power, scaled to [0, 1]."""
    return (20 - wave.speed) / 9


@noinline
def _predict_intercepts(
    me: Tank, tracker: WaveTracker, first: int, second: int, orientation: int, throttle: int
) -> tuple[tuple[float, float], tuple[float, float]]:
    """Estimate where two waves meet the tank if it orbits the enemy, or stops (`throttle` 0).

    The body's turn rate is ignored, which makes the prediction several times cheaper.
    """
    x, y, speed, east, north = me.x, me.y, me.velocity, me.body_east, me.body_north
    first_intercept, next_wave = (x, y), first
    for ahead in range(LOOK_AHEAD):
        if throttle and ahead % STEERS_EVERY == 0:
            course = direction(x - tracker.enemy.x, y - tracker.enemy.y) + orientation * math.pi / 2
            onward = unit_vector(tactics.wall_smooth(me, x, y, course, orientation))
            speed *= math.copysign(1.0, east * onward[0] + north * onward[1])
            east, north = onward
        speed = next_velocity(speed, 100.0 * throttle, MAX_SPEED)
        x = clamp(x + speed * east, HALF_SIDE, me.width - HALF_SIDE)
        y = clamp(y + speed * north, HALF_SIDE, me.height - HALF_SIDE)
        first_intercept = (x, y) if next_wave == first else first_intercept
        if not (throttle or speed):
            break
        wave = waves.wave_at(tracker.surfer, next_wave)
        if waves.is_within(wave, 1.5, x, y, me.time + ahead + 1):
            if next_wave == second or second < 0:
                break
            next_wave = second
    return first_intercept, (x, y)


@inline
def _write_own_waves(me: Tank, tracker: WaveTracker, out: Array) -> None:
    enemy = tracker.enemy
    enemy_east, enemy_north = unit_vector(enemy.heading)
    for age in range(min(SHOTS_KEPT, tracker.shots.launched)):
        number = tracker.shots.launched - age
        shot = waves.wave_by_number(tracker.shots, number)
        ticks = waves.ticks_to(shot, enemy.x, enemy.y, me.time)
        if shot.active and ticks > 0:
            east, north = unit_vector(shot.direction)
            miss_distance = (enemy.x - shot.x) * north - (enemy.y - shot.y) * east
            drift = enemy.velocity * (enemy_east * north - enemy_north * east)
            misses = abs(miss_distance) / 200, abs(miss_distance + drift * ticks) / 200
            aim_count = float(tracker.shots.aim_counts[number % SHOTS_KEPT])
            values = 1.0, ticks / LONG_FLIGHT, _scaled_power(shot), *misses, aim_count
            write_clipped(out, _OWN_WAVES + age * _OWN_WAVE_SIZE, values)


@inline
def _write_aims(tracker: WaveTracker, out: Array) -> None:
    """Write the visit counts of the aims, which are every second GuessFactor bin."""
    rows = current_rows(tracker)
    for rank in range(2):
        peak = 0.0
        for aim in range(AIMS):
            peak = max(peak, tracker.gunner.visits[rows[rank], 2 * aim + 1])
        scale = 1 / (peak + 1e-3)
        for aim in range(AIMS):
            out[_AIMS + rank * AIMS + aim] = tracker.gunner.visits[rows[rank], 2 * aim + 1] * scale
        out[_PEAKS + rank] = min(math.sqrt(peak), 1.0)
    for aim in range(AIMS):
        out[_AIMS + 2 * AIMS + aim] = 1 / (1 + (2 * aim + 1 - tracker.circular) ** 2 / 2)
