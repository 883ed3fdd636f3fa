"""What a learner's tank keeps over a battle, from its own events alone."""

from typing import Annotated, Protocol

import numpy as np

from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.pointers import element
from gym_gridwar.compiled.records import Array, Float64, Int32, record_dtype
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.combat import gunnery, surfing, tactics, waves
from gym_gridwar.tanks.physics.energy import bullet_speed
from gym_gridwar.tanks.state import Tank, queued

SHOTS_KEPT = 3
FIRST_POWER = 2.0


class Shots(Protocol):
    """Its latest real bullets, each as a wave whose direction is the bullet's."""

    waves: Annotated[Array, (np.uint8, SHOTS_KEPT * waves.WAVE.itemsize)]
    promises: Annotated[Array, (np.float64, SHOTS_KEPT)]  # What the counts said of each aim.
    launched: Int32


class Lookout(Protocol):
    foe: tactics.Foe
    power: Float64  # The latest that it chose. Its gun's waves fly as such a bullet would.
    circular: Float64  # The bin of the latest circular aim.
    hits: Int32
    wounds: Int32
    shots: Shots
    surfer: surfing.Surfer
    gunner: gunnery.Gunner


LOOKOUT = record_dtype(Lookout)
_BYTES = LOOKOUT.itemsize


@inline
def lookout_of(me: Tank) -> Lookout:
    """It lies where a robot has its memory, which each battle clears."""
    return element(me, me.memory_at, 4 * me.memory_words // _BYTES, 0, LOOKOUT)


@noinline
def begin_round(me: Tank) -> None:
    own = lookout_of(me)
    tactics.begin_round(me, own.foe)
    waves.clear(own.shots)
    waves.clear(own.surfer)
    waves.clear(own.gunner)
    own.power = FIRST_POWER


@noinline
def keep_watch(me: Tank) -> None:
    """Read this tick's events."""
    own = lookout_of(me)
    for place in range(me.queue_length):
        event = queued(me, place)
        if event.kind == constants.SCAN:
            tactics.follow(me, own.foe, event)
            continue
        tactics.account_for(own.foe, event)
        own.hits += event.kind == constants.BULLET_HIT
        if event.kind == constants.HIT_BY_BULLET:
            own.wounds += 1
            surfing.learn_from_hit(me, own.surfer, event)
    if own.foe.seat != constants.NOBODY and own.foe.time == me.time:
        surfing.watch(me, own.surfer, own.foe)
        gunnery.record_arrivals(me, own.gunner, own.foe)
        wave = waves.next_wave(own.gunner)
        own.circular = gunnery.launch(me, own.gunner, wave, own.foe, own.power)


@inline
def present_rows(own: Lookout) -> tuple[int, int]:
    """Those of the gun's counts that apply now."""
    return gunnery.rows_of(waves.numbered(own.gunner, own.gunner.launched))


@noinline
def note_shot(me: Tank) -> None:
    """Of the shot that it has just ordered."""
    own = lookout_of(me)
    if own.foe.seat == constants.NOBODY:
        return
    spot = round(waves.bin_along(waves.numbered(own.gunner, own.gunner.launched), me.gun))
    shot = waves.next_wave(own.shots)
    shot.active, shot.fired, shot.speed = True, me.time, bullet_speed(me.shot)
    shot.x, shot.y, shot.direction = me.x, me.y, me.gun
    coarse = present_rows(own)[1]
    own.shots.promises[own.shots.launched % SHOTS_KEPT] = own.gunner.visits[coarse, spot]
