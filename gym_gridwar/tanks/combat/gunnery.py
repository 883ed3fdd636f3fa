"""A GuessFactor gun: it sends a virtual wave each tick, and counts where waves meet the enemy."""

import math
from typing import Annotated, Protocol

import numpy as np

from gym_gridwar.compiled.hints import as_int64
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array, Float64, Int32
from gym_gridwar.tanks.combat import tactics, waves
from gym_gridwar.tanks.combat.waves import BINS, Wave
from gym_gridwar.tanks.constants import HALF_SIDE
from gym_gridwar.tanks.physics.energy import bullet_speed
from gym_gridwar.tanks.state import Tank

_CAPACITY = 96
# The segments are flight time (3), the enemy's lateral speed (3) and acceleration (3), and the
# GuessFactor of a circular aim (9), which accounts for the enemy's turning and for the walls.
_FINE, _COARSE = 3 * 3 * 3 * 9, 9
_DECAY = 0.995


class Gunner(Protocol):
    waves: Annotated[Array, (np.uint8, _CAPACITY * waves.WAVE.itemsize)]
    visits: Annotated[Array, (np.float32, (_FINE + _COARSE, BINS))]
    side: Float64  # The enemy's last nonzero lateral velocity.
    confidence: Float64  # The share of similar waves that the latest aim would have hit.
    launched: Int32


@noinline
def aim(me: Tank, gunner: Gunner, enemy: tactics.Enemy, power: float) -> float:
    """Learn from a fresh scan, and return the heading that is likeliest to hit."""
    record_arrivals(me, gunner, enemy)
    return guess(me, gunner, enemy, power)


@inline
def record_arrivals(me: Tank, gunner: Gunner, enemy: tactics.Enemy) -> None:
    for index in range(_CAPACITY):
        wave = waves.wave_at(gunner, index)
        if wave.active and has_arrived(me, wave, enemy):
            record(gunner, wave, enemy)


@inline
def rows_of(wave: Wave) -> tuple[int, int]:
    """Return the wave's rows of `visits`: its full segment, and that of its circular aim alone."""
    return as_int64(wave.segment), _FINE + wave.segment % _COARSE


@inline
def has_arrived(me: Tank, wave: Wave, enemy: tactics.Enemy) -> bool:
    flown = wave.speed * (me.time - wave.fired + 0.5)
    return flown**2 > (enemy.x - wave.x) ** 2 + (enemy.y - wave.y) ** 2


@inline
def guess(me: Tank, gunner: Gunner, enemy: tactics.Enemy, power: float) -> float:
    """Send a wave, and return the heading at which similar waves have most often met the enemy."""
    wave = waves.next_wave(gunner)
    circular = launch(me, gunner, wave, enemy, power)
    if enemy.energy == 0:
        return enemy.direction

    fine, coarse = rows_of(wave)
    best, best_score = 0, 0.0
    for i in range(BINS):
        # With no experience, the circular aim decides.
        score = gunner.visits[fine, i] + 0.05 * gunner.visits[coarse, i]
        score += 0.02 / (1 + (i - circular) ** 2)
        if score > best_score:
            best, best_score = i, score
    gunner.confidence = gunner.visits[fine, best]
    # Between bins, the circular aim is the finer guess.
    return waves.heading_of_bin(wave, circular if abs(best - circular) < 1 else best)


@inline
def launch(me: Tank, gunner: Gunner, wave: Wave, enemy: tactics.Enemy, power: float) -> float:
    """Start `wave` at the tank, and return the bin of the circular aim."""
    lateral = enemy.velocity * math.sin(enemy.heading - enemy.direction)
    if abs(lateral) > 0.1:
        gunner.side = lateral
    wave.active, wave.fired, wave.speed = True, me.time, bullet_speed(power)
    wave.x, wave.y, wave.direction = me.x, me.y, enemy.direction
    wave.escape_angle = math.copysign(waves.max_escape_angle(wave.speed), gunner.side)
    circular = waves.bin_along(wave, tactics.circular_aim(me, enemy, power))
    flight = min(int(enemy.distance / wave.speed / 16), 2)
    speed = 0 if abs(lateral) < 1 else 1 if abs(lateral) < 6 else 2
    acceleration = 0 if enemy.acceleration < -0.2 else 2 if enemy.acceleration > 0.2 else 1
    situation = (flight * 3 + speed) * 3 + acceleration
    wave.segment = situation * _COARSE + int(circular * _COARSE / BINS)
    return circular


@inline
def record(gunner: Gunner, wave: Wave, enemy: tactics.Enemy) -> None:
    wave.active, centre = False, waves.bin_at(wave, enemy.x, enemy.y)
    width = max(waves.bins_covered(wave, enemy.x, enemy.y) * HALF_SIDE / 20, 0.7)
    for row in rows_of(wave):
        for i in range(BINS):
            hit = max(1 - ((i - centre) / (1.3 * width)) ** 2, 0.0)
            gunner.visits[row, i] = _DECAY * gunner.visits[row, i] + (1 - _DECAY) * hit
