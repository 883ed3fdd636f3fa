"""Angles, boxes and segments. The origin is at the bottom left, and y points north."""

import math

import numpy as np

from gym_gridwar.compiled.hints import rarely, unsigned
from gym_gridwar.compiled.jit import inline
from gym_gridwar.tanks.constants import DEGREE, HALF_SIDE
from gym_gridwar.tanks.state import Tank

SIDE = 2 * HALF_SIDE
_SNAP = 1e-5
_QUARTER_HEAD, _QUARTER_TAIL = 1.5707963267341256, 6.077100506506192e-11  # They add up to pi / 2.
_SINE_TERMS = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(1, 9))
_COSINE_TERMS = tuple((-1) ** n / math.factorial(2 * n) for n in range(1, 9))
_COMPASS = np.array([(0.0, 1.0), (1.0, 0.0), (0.0, -1.0), (-1.0, 0.0)])


@inline
def clamp(value: float, low: float, high: float) -> float:
    # Each line is one instruction, which `min` and `max` are not.
    value = value if value > low else low
    return value if value < high else high


@inline
def max_norm(east: float, north: float) -> float:
    """The longer side of an offset. One test of it is better predicted than a test of each side."""
    return abs(east) if abs(east) > abs(north) else abs(north)


@inline
def _fmod(angle: float, full_turn: float) -> float:
    """C's `fmod`. Below two turns one subtraction is exact, and much cheaper."""
    if rarely(abs(angle) >= 2 * full_turn):
        return float(np.fmod(angle, full_turn))
    return angle - (math.copysign(full_turn, angle) if abs(angle) >= full_turn else 0.0)


@inline
def absolute_angle(angle: float) -> float:
    """The same direction, from 0 to 2 pi."""
    angle = _fmod(angle, math.tau)
    return angle + (math.tau if angle < 0 else 0.0)


@inline
def relative_angle(angle: float, half_turn: float = math.pi) -> float:
    """The direction of `angle`, from -pi to pi. For degrees, give a `half_turn` of 180."""
    full_turn = 2.0 * half_turn
    angle = _fmod(angle, full_turn)
    excess = full_turn if angle >= half_turn else 0.0
    return angle - excess + (full_turn if angle < -half_turn else 0.0)


@inline
def snap_to_compass(angle: float, snaps: bool) -> float:
    """`absolute_angle`; if it `snaps`, exactly a point of the compass when it is very near one."""
    angle = absolute_angle(angle)
    point = float(np.rint(angle * (2 / math.pi))) * (math.pi / 2)
    return absolute_angle(point) if rarely(snaps & (abs(angle - point) < _SNAP)) else angle


@inline
def unit_vector(angle: float) -> tuple[float, float]:
    """Sine and cosine to within 1e-15, for a few turns either way, with no branch to mispredict.

    Motion uses the library's instead, since there the last bit must be Robocode's.
    """
    quarters = np.rint(angle * (2 / math.pi))
    remainder = angle - quarters * _QUARTER_HEAD - quarters * _QUARTER_TAIL
    sine = remainder + remainder * _polynomial(_SINE_TERMS, remainder * remainder)
    cosine = 1 + _polynomial(_COSINE_TERMS, remainder * remainder)
    point = unsigned(int(quarters) & 3)
    east, north = _COMPASS[point, 0], _COMPASS[point, 1]
    return sine * north + cosine * east, cosine * north - sine * east


@inline
def _polynomial(terms: tuple[float, ...], x: float) -> float:
    """terms[0] x + ... + terms[7] x**8, in pairs that the processor can work on side by side."""
    a, b, c, d, e, f, g, h = terms
    square = x * x
    low, high = (a + b * x) + (c + d * x) * square, (e + f * x) + (g + h * x) * square
    return (low + high * (square * square)) * x


@inline
def radians(angle: float) -> float:
    return angle * DEGREE


@inline
def degrees(angle: float) -> float:
    """Rounds as a Robocode robot's reading of a heading or a bearing does."""
    return angle * 180 / math.pi


@inline
def heading_of(me: Tank) -> float:
    """Return the heading in degrees. The sample robots' rounding depends on that unit."""
    heading = degrees(me.body)
    return heading - 360 if heading >= 360 else heading


@inline
def box_edge(centre: float) -> float:
    """Robocode keeps boxes in single precision."""
    return float(np.float64(np.float32(centre - HALF_SIDE)))


@inline
def refresh_box(tank: Tank) -> None:
    tank.left, tank.bottom = box_edge(tank.x), box_edge(tank.y)


@inline
def boxes_overlap(left: float, bottom: float, other_left: float, other_bottom: float) -> bool:
    """Edges that only touch do not count."""
    return max_norm(left - other_left, bottom - other_bottom) < SIDE


@inline
def segment_meets_box(x0: float, y0: float, x1: float, y1: float, tank: Tank) -> bool:
    """Edges count."""
    left, bottom = tank.left, tank.bottom
    beside = ((x0 < left) & (x1 < left)) | ((x0 > left + SIDE) & (x1 > left + SIDE))
    if beside | ((y0 < bottom) & (y1 < bottom)) | ((y0 > bottom + SIDE) & (y1 > bottom + SIDE)):
        return False
    east, north = x1 - x0, y1 - y0
    off_line = (left + HALF_SIDE - x0) * north - (bottom + HALF_SIDE - y0) * east
    return abs(off_line) <= HALF_SIDE * (abs(east) + abs(north))
