"""`observation="waves"`, and the wave tracker that it reads.

The tracker keeps waves and statistics over a battle, from the tank's own events alone.
docs/environments/tanks.md describes each value.
"""

import math
from typing import Annotated, Protocol

import numpy as np

from gym_gridwar.compiled.hints import unsigned
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.pointers import element
from gym_gridwar.compiled.records import Array, Float64, Int32, record_dtype
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.agent.controls import AIMS
from gym_gridwar.tanks.agent.sensors import SENSOR_SIZE, write_clipped
from gym_gridwar.tanks.agent.views import WAVE_SHAPES, WAVES, layout_of
from gym_gridwar.tanks.aids import relative
from gym_gridwar.tanks.combat import gunnery, surfing, tactics, waves
from gym_gridwar.tanks.combat.waves import BINS, LONG_FLIGHT, scaled_power
from gym_gridwar.tanks.constants import HALF_SIDE, MAX_BODY_TURN, MAX_SPEED, NOBODY
from gym_gridwar.tanks.geometry import clamp, unit_vector
from gym_gridwar.tanks.java_math import direction
from gym_gridwar.tanks.physics.movement import next_velocity
from gym_gridwar.tanks.state import Tank, event_at

SHOTS_KEPT = 3

_LAYOUT = layout_of(WAVES, 2, 0)
_ORBIT, _ENEMY_MOTION, _ENEMY_WAVES, _OWN_WAVES, _AIMS, _PEAKS, _BATTLE, _END = (
    *(_LAYOUT[part].start for part in WAVE_SHAPES),
    _LAYOUT.size,
)
_ENEMY_WAVE_SIZE, _OWN_WAVE_SIZE = WAVE_SHAPES["enemy_waves"][1], WAVE_SHAPES["own_waves"][1]
LOOK_AHEAD, STEERS_EVERY = 60, 5
_MIDDLE = (BINS - 1) / 2


class Shots(Protocol):
    """The tank's latest real bullets, each as a wave whose direction is the bullet's heading."""

    waves: Annotated[Array, (np.uint8, SHOTS_KEPT * waves.WAVE.itemsize)]
    aim_counts: Annotated[Array, (np.float64, SHOTS_KEPT)]  # The visit count at each shot's aim.
    launched: Int32


class WaveTracker(Protocol):
    enemy: tactics.Enemy
    power: Float64  # The latest bullet power, which sets the speed of the gun's waves.
    circular: Float64  # The bin of the latest circular aim.
    hits: Int32
    hits_taken: Int32
    shots: Shots
    surfer: surfing.Surfer
    gunner: gunnery.Gunner


WAVE_TRACKER = record_dtype(WaveTracker)
_BYTES = WAVE_TRACKER.itemsize


@inline
def wave_tracker_of(me: Tank) -> WaveTracker:
    """Return the tracker, which is stored as a robot's memory, so that each battle clears it."""
    return element(me, me.memory_at, 4 * me.memory_words // _BYTES, 0, WAVE_TRACKER)


@noinline
def begin_round(me: Tank) -> None:
    tracker = wave_tracker_of(me)
    tactics.begin_round(me, tracker.enemy)
    waves.clear(tracker.shots)
    waves.clear(tracker.surfer)
    waves.clear(tracker.gunner)
    tracker.power = relative.FIRST_POWER


@noinline
def update_from_events(me: Tank) -> None:
    """Update the enemy, the waves and the statistics from this tick's events."""
    tracker = wave_tracker_of(me)
    for index in range(me.queue_length):
        event = event_at(me, index)
        if event.kind == constants.SCAN:
            tactics.follow(me, tracker.enemy, event)
            continue
        tactics.track_energy(tracker.enemy, event)
        tracker.hits += event.kind == constants.BULLET_HIT
        if event.kind == constants.HIT_BY_BULLET:
            tracker.hits_taken += 1
            surfing.learn_from_hit(me, tracker.surfer, event)
    if tracker.enemy.seat != NOBODY and tracker.enemy.time == me.time:
        surfing.watch(me, tracker.surfer, tracker.enemy)
        gunnery.record_arrivals(me, tracker.gunner, tracker.enemy)
        wave = waves.next_wave(tracker.gunner)
        tracker.circular = gunnery.launch(me, tracker.gunner, wave, tracker.enemy, tracker.power)


@inline
def current_rows(tracker: WaveTracker) -> tuple[int, int]:
    """Return the rows of the gun's visit counts that apply to the current situation."""
    return gunnery.rows_of(waves.wave_by_number(tracker.gunner, tracker.gunner.launched))


@noinline
def note_shot(me: Tank) -> None:
    """Record the shot that the tank has just ordered."""
    tracker = wave_tracker_of(me)
    if tracker.enemy.seat == NOBODY:
        return
    gunner, shots = tracker.gunner, tracker.shots
    aim_bin = round(waves.bin_along(waves.wave_by_number(gunner, gunner.launched), me.gun))
    waves.record_shot(shots, me)
    coarse = current_rows(tracker)[1]
    shots.aim_counts[shots.launched % SHOTS_KEPT] = gunner.visits[coarse, aim_bin]


@inline
def give_relative_orders(me: Tank, action: Array) -> None:
    tracker = wave_tracker_of(me)
    side = tracker.gunner.side
    tracker.power = relative.give_orders(me, action, tracker.enemy, side, tracker.power)


@noinline
def write_waves(me: Tank, out: Array) -> None:
    """Write the values of `observation="waves"` that follow the sensors."""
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
    relative.write_orbit(me, enemy, out, _ORBIT)
    side = math.copysign(1.0, tracker.gunner.side)
    lateral = enemy.velocity * math.sin(enemy.heading - enemy.direction) / MAX_SPEED
    changes = enemy.acceleration / 2, side * enemy.turn_rate / MAX_BODY_TURN
    circular_aim = tracker.circular / _MIDDLE - 1
    write_clipped(out, _ENEMY_MOTION, (side, abs(lateral), *changes, circular_aim))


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
            *(1.0, waves.ticks_to(wave, me.x, me.y, me.time) / LONG_FLIGHT, scaled_power(wave)),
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
    for age in range(min(SHOTS_KEPT, tracker.shots.launched)):
        number = tracker.shots.launched - age
        shot = waves.wave_by_number(tracker.shots, number)
        ticks = waves.ticks_to(shot, enemy.x, enemy.y, me.time)
        if shot.active and ticks > 0:
            now, then = waves.miss_distances(shot, enemy, ticks)
            aim_count = float(tracker.shots.aim_counts[number % SHOTS_KEPT])
            values = 1.0, ticks / LONG_FLIGHT, scaled_power(shot), now / 200, then / 200, aim_count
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
