"""Which of a wave's angles a tank's box covers, and which angles a bullet shields.

Angles are measured in fine bins, which divide the GuessFactors from -1.1 to 1.1. The range goes
beyond 1, because the edge of a tank does. A span is a pair of fractional bins, lowest first.
"""

import math

from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array
from gym_gridwar.tanks.combat.waves import Wave
from gym_gridwar.tanks.constants import HALF_SIDE
from gym_gridwar.tanks.geometry import clamp, relative_angle, unit_vector
from gym_gridwar.tanks.java_math import direction

FINE_BINS = 128
Span = tuple[float, float]
NO_SPAN = math.inf, -math.inf

_BINS_PER_GUESS_FACTOR = FINE_BINS / 2.2
_HALF_DIAGONAL = HALF_SIDE * math.sqrt(2)
_MIN_SHADOW_RADIUS = 40.0  # A bullet that is nearer to the wave's origin may have hit the shooter.


@inline
def fine_bin(wave: Wave, heading: float) -> float:
    return fine_bin_of(relative_angle(heading - wave.direction) / wave.escape_angle)


@inline
def fine_bin_of(guess_factor: float) -> float:
    return clamp(FINE_BINS / 2 + guess_factor * _BINS_PER_GUESS_FACTOR, 0.0, FINE_BINS - 1e-6)


@inline
def heading_of_fine_bin(wave: Wave, index: float) -> float:
    return wave.direction + wave.escape_angle * (index - FINE_BINS / 2) / _BINS_PER_GUESS_FACTOR


@inline
def has_passed(wave: Wave, x: float, y: float, time: int) -> bool:
    """Return whether the wave is wholly beyond a tank at (x, y)."""
    radius = wave.speed * (time - wave.fired) - _HALF_DIAGONAL
    return radius > 0 and radius**2 > (x - wave.x) ** 2 + (y - wave.y) ** 2


@inline
def widen(span: Span, wave: Wave, x: float, y: float, time: int) -> Span:
    """Add to `span` the bins whose bullet would hit a tank that is at (x, y) after tick `time`."""
    reach = wave.speed * (time + 1 - wave.fired) + _HALF_DIAGONAL
    if reach**2 < (x - wave.x) ** 2 + (y - wave.y) ** 2:
        return span
    low, high = _box_span(wave, x - wave.x, y - wave.y, wave.speed * (time - wave.fired))
    return min(span[0], low), max(span[1], high)


@noinline
def _box_span(wave: Wave, east: float, north: float, inner: float) -> Span:
    """Intersect a box, whose centre is relative to the wave's origin, with the wave's next step."""
    outer, least, most = inner + wave.speed, math.inf, -math.inf
    for edge in range(4):
        # An edge keeps one coordinate fixed, and the other runs from `middle` to either side.
        is_upright = edge < 2
        fixed = (east if is_upright else north) + (HALF_SIDE if edge % 2 else -HALF_SIDE)
        middle = north if is_upright else east
        if abs(fixed) > outer:
            continue
        near, far = math.sqrt(max(inner**2 - fixed**2, 0.0)), math.sqrt(outer**2 - fixed**2)
        for start, stop in ((near, far), (-far, -near)):
            first, last = max(start, middle - HALF_SIDE), min(stop, middle + HALF_SIDE)
            if first > last:
                continue
            for running in (first, last):
                x, y = (fixed, running) if is_upright else (running, fixed)
                tangent = (x * north - y * east) / max(x * east + y * north, 1.0)
                least, most = min(least, tangent), max(most, tangent)
    if least > most:
        return NO_SPAN
    centre = direction(east, north)
    return _span_between(wave, centre + math.atan(least), centre + math.atan(most))


@inline
def _span_between(wave: Wave, heading: float, other_heading: float) -> Span:
    one, other = fine_bin(wave, heading), fine_bin(wave, other_heading)
    return min(one, other), max(one, other)


@inline
def overlap(span: Span, index: int) -> float:
    """Return the fraction of a bin that lies in `span`."""
    return min(span[1], index + 1.0) - max(span[0], float(index))


@noinline
def cast_shadow(wave: Wave, shot: Wave, last_tick: int, unshadowed: Array) -> None:
    """Lower the `unshadowed` fraction of each bin in which `shot` would destroy the wave's bullet.

    The shot's direction is its bullet's heading, and the bullet flies until `last_tick`. Two
    bullets always collide if their steps of one tick cross. If one step crosses the other's step
    of the tick before, they collide half of the time, since bullets move in a random order.
    """
    east, north = unit_vector(shot.direction)
    from_x, from_y = shot.x - wave.x, shot.y - wave.y
    # The shot comes nearest to the wave's origin after flying `approach`, and misses it by `miss`.
    approach, miss = -(from_x * east + from_y * north), from_x * north - from_y * east
    for tick in range(shot.fired + 1, last_tick + 1):
        flown = shot.speed * (tick - 1 - shot.fired)
        if flown > approach:
            break
        for lag in range(-1, 2):
            inner = wave.speed * (tick - 1 + lag - wave.fired)
            outer = inner + wave.speed
            if inner < _MIN_SHADOW_RADIUS or outer <= abs(miss):
                continue
            enters = max(approach - math.sqrt(outer**2 - miss**2), flown)
            leaves = min(approach - math.sqrt(max(inner**2 - miss**2, 0.0)), flown + shot.speed)
            if enters < leaves:
                span = _span_between(
                    wave,
                    direction(from_x + enters * east, from_y + enters * north),
                    direction(from_x + leaves * east, from_y + leaves * north),
                )
                for index in range(int(span[0]), int(span[1]) + 1):
                    shielded = overlap(span, index) * (0.5 if lag else 1.0)
                    unshadowed[index] = max(unshadowed[index] - shielded, 0.0)
