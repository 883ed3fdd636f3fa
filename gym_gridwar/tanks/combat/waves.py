"""Waves and GuessFactors. A wave is the circle of all places where a bullet could be.

GuessFactor 0 is the target's bearing at the time of firing. 1 is the maximum escape angle in the
target's direction of travel, and -1 is that angle in the opposite direction.
"""

import math
from typing import Any, Protocol

from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.pointers import element
from gym_gridwar.compiled.records import Flag, Float64, Int32, record_dtype
from gym_gridwar.tanks.constants import MAX_SPEED
from gym_gridwar.tanks.geometry import clamp, relative_angle, unit_vector
from gym_gridwar.tanks.java_math import direction
from gym_gridwar.tanks.physics.energy import bullet_speed
from gym_gridwar.tanks.state import Tank

BINS = 47
LONG_FLIGHT = 40.0  # Observations give the ticks until a wave arrives as a fraction of this.


class Wave(Protocol):
    active: Flag
    fired: Int32  # The tick at which the wave was at its origin.
    segment: Int32  # The row of the statistics that applies to this wave.
    x: Float64
    y: Float64
    speed: Float64
    direction: Float64  # The heading to the target at the time of firing.
    escape_angle: Float64  # The signed angle of GuessFactor 1.


WAVE = record_dtype(Wave)
_WAVE_BYTES = WAVE.itemsize


@inline
def wave_at(owner: Any, index: int) -> Wave:
    """Return a wave of `owner`, a record whose first field, `waves`, is a ring buffer's bytes."""
    return element(owner, 0, len(owner.waves) // _WAVE_BYTES, index, WAVE)


@inline
def next_wave(owner: Any) -> Wave:
    owner.launched += 1
    return wave_by_number(owner, owner.launched)


@inline
def record_shot(shots: Any, me: Tank) -> Wave:
    """Add the shot that the tank has just ordered, as a wave whose direction is its heading."""
    shot = next_wave(shots)
    shot.active, shot.fired, shot.speed = True, me.time, bullet_speed(me.shot)
    shot.x, shot.y, shot.direction = me.x, me.y, me.gun
    return shot


@inline
def wave_by_number(owner: Any, number: int) -> Wave:
    """Return a wave by its launch number, which counts from 1."""
    return wave_at(owner, number % (len(owner.waves) // _WAVE_BYTES))


@inline
def clear(owner: Any) -> None:
    for index in range(len(owner.waves) // _WAVE_BYTES):
        wave_at(owner, index).active = False


@inline
def max_escape_angle(speed: float) -> float:
    return math.asin(MAX_SPEED / speed)


@inline
def scaled_power(wave: Wave) -> float:
    """Return the wave's bullet power, scaled to [0, 1]."""
    return (20 - wave.speed) / 9


@inline
def ticks_to(wave: Wave, x: float, y: float, time: int) -> float:
    return math.hypot(x - wave.x, y - wave.y) / wave.speed - (time - wave.fired)


@inline
def miss_distances(shot: Wave, target: Any, ticks: float) -> tuple[float, float]:
    """Return the distance from a shot's path to `target` now, and after `ticks` of its velocity."""
    east, north = unit_vector(shot.direction)
    target_east, target_north = unit_vector(target.heading)
    distance = (target.x - shot.x) * north - (target.y - shot.y) * east
    drift = target.velocity * (target_east * north - target_north * east)
    return abs(distance), abs(distance + drift * ticks)


@inline
def is_within(wave: Wave, ticks: float, x: float, y: float, time: int) -> bool:
    """Return whether the wave arrives within `ticks`. A test on squares mostly avoids `hypot`."""
    radius = wave.speed * (time - wave.fired + ticks) + 1
    return (x - wave.x) ** 2 + (y - wave.y) ** 2 < radius**2 and ticks_to(wave, x, y, time) < ticks


@inline
def bin_along(wave: Wave, heading: float) -> float:
    guess_factor = clamp(relative_angle(heading - wave.direction) / wave.escape_angle, -1.0, 1.0)
    return (guess_factor + 1) / 2 * (BINS - 1)


@inline
def bin_at(wave: Wave, x: float, y: float) -> float:
    return bin_along(wave, direction(x - wave.x, y - wave.y))


@inline
def heading_of_bin(wave: Wave, index: float) -> float:
    return wave.direction + wave.escape_angle * (2 * index / (BINS - 1) - 1)


@inline
def bins_covered(wave: Wave, x: float, y: float) -> float:
    """Return half the width of a tank at (x, y), in bins."""
    half_angle = 20 / max(math.hypot(x - wave.x, y - wave.y), 20.0)
    return half_angle / abs(wave.escape_angle) * (BINS - 1) / 2
