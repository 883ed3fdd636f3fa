"""The waves and statistics that a learner's tank keeps over a battle, from its own events alone."""

from typing import Annotated, Protocol

import numpy as np

from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.pointers import element
from gym_gridwar.compiled.records import Array, Float64, Int32, record_dtype
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.combat import gunnery, surfing, tactics, waves
from gym_gridwar.tanks.physics.energy import bullet_speed
from gym_gridwar.tanks.state import Tank, event_at

SHOTS_KEPT = 3
FIRST_POWER = 2.0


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
    tracker.power = FIRST_POWER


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
    if tracker.enemy.seat != constants.NOBODY and tracker.enemy.time == me.time:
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
    if tracker.enemy.seat == constants.NOBODY:
        return
    gunner, shots = tracker.gunner, tracker.shots
    aim_bin = round(waves.bin_along(waves.wave_by_number(gunner, gunner.launched), me.gun))
    shot = waves.next_wave(shots)
    shot.active, shot.fired, shot.speed = True, me.time, bullet_speed(me.shot)
    shot.x, shot.y, shot.direction = me.x, me.y, me.gun
    coarse = current_rows(tracker)[1]
    shots.aim_counts[shots.launched % SHOTS_KEPT] = gunner.visits[coarse, aim_bin]
