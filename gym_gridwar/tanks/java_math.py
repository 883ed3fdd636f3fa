"""`atan2` and `hypot` that round as Java's do, on every machine.

Robots compare bearings and distances with exactly 0, so the last bit can move an action by a tick.
Java specifies fdlibm's results, so the constants and the order of operations come from fdlibm.
"""

import math

import numpy as np

from gym_gridwar.compiled.hints import rarely
from gym_gridwar.compiled.jit import inline, noinline

_PI_ERROR = 1.2246467991473532e-16  # The difference between pi and the nearest double.
_RANGE_ENDS = 0.4375, 0.6875, 1.1875, 2.4375
# For each range of slopes, a direction near it as (east, north), and its angle in two parts.
_ANCHORS = np.array(
    [
        (0.0, 1.0, 0.0, 0.0),
        (0.5, 1.0, 0.4636476090008061, 2.2698777452961687e-17),
        (1.0, 1.0, 0.7853981633974483, 3.061616997868383e-17),
        (1.5, 1.0, 0.982793723247329, 1.3903311031230998e-17),
        (1.0, 0.0, 1.5707963267948966, 6.123233995736766e-17),
    ]
)
_EVEN_TERMS = (
    *(1.62858201153657823623e-02, 4.97687799461593236017e-02, 6.66107313738753120669e-02),
    *(9.09088713343650656196e-02, 1.42857142725034663711e-01, 3.33333333333329318027e-01),
)
_ODD_TERMS = (
    *(-3.65315727442169155270e-02, -5.83357013379057348645e-02, -7.69187620504482999495e-02),
    *(-1.11111104054623557880e-01, -1.99999999998764832476e-01),
)


@noinline
def direction(east: float, north: float) -> float:
    """Return the heading of a vector, from -pi to pi, as Java's `atan2(east, north)` does."""
    if rarely(abs(north) <= 1e-30 * abs(east)):
        return math.atan2(east, north)  # Every library gives a quarter turn or 0 here.
    angle = _atan(abs(east / north))
    behind = math.pi - (angle - _PI_ERROR)
    return math.copysign(angle if north > 0 else behind, east)


@inline
def _atan(slope: float) -> float:
    zone = 0
    for end in _RANGE_ENDS:
        zone += slope >= end
    east, north = _ANCHORS[zone, 0], _ANCHORS[zone, 1]
    reduced = (north * slope - east) / (north + east * slope)
    square = reduced * reduced
    fourth, even, odd = square * square, 0.0, 0.0
    for term in _EVEN_TERMS:
        even = term + fourth * even
    for term in _ODD_TERMS:
        odd = term + fourth * odd
    excess = reduced * (square * even + fourth * odd)
    return float(_ANCHORS[zone, 2] - ((excess - _ANCHORS[zone, 3]) - reduced))


@noinline
def length(east: float, north: float) -> float:
    """Return Java's `hypot`, for lengths that fit on a field."""
    long, short = max(abs(east), abs(north)), min(abs(east), abs(north))
    gap = long - short
    if gap > short:
        head = _upper_half(long)
        return math.sqrt(head * head + (short * short + (long - head) * (long + head)))
    head, short_head = _upper_half(2 * long), _upper_half(short)
    cross = head * (short - short_head) + (2 * long - head) * short
    return math.sqrt(head * short_head + (gap * gap + cross))


@inline
def _upper_half(value: float) -> float:
    return float(np.int64(np.float64(value).view(np.int64) & -(2**32)).view(np.float64))
