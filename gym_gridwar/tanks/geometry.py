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
    # Each line compiles to one instruction, unlike `min` and `max`.
    value = value if value > low else low
    return value if value < high else high


@inline
def max_norm(east: float, north: float) -> float:
    """Return an offset's longer side. One branch on it predicts better than one for each side."""
    return abs(east) if abs(east) > abs(north) else abs(north)


@inline
def _fmod(angle: float, full_turn: float) -> float:
    """Return C's `fmod`. Below two full turns, one subtraction is exact and much cheaper."""
    if rarely(abs(angle) >= 2 * full_turn):
        return float(np.fmod(angle, full_turn))
    return angle - (math.copysign(full_turn, angle) if abs(angle) >= full_turn else 0.0)


@inline
def absolute_angle(angle: float) -> float:
    """Return the same direction as an angle from 0 to 2 pi."""
    angle = _fmod(angle, math.tau)
    return angle + (math.tau if angle < 0 else 0.0)


@inline
def relative_angle(angle: float, half_turn: float = math.pi) -> float:
    """Return `angle` normalised to [-pi, pi). For degrees, pass 180 as `half_turn`."""
    full_turn = 2.0 * half_turn
    angle = _fmod(angle, full_turn)
    excess = full_turn if angle >= half_turn else 0.0
    return angle - excess + (full_turn if angle < -half_turn else 0.0)


@inline
def snap_to_compass(angle: float, snaps: bool) -> float:
    """Return `absolute_angle`. If `snaps`, round an angle that is very near a compass point."""
    angle = absolute_angle(angle)
    point = float(np.rint(angle * (2 / math.pi))) * (math.pi / 2)
    return absolute_angle(point) if rarely(snaps & (abs(angle - point) < _SNAP)) else angle


@inline
def unit_vector(angle: float) -> tuple[float, float]:
    """Return the sine and cosine to within 1e-15, without branches, for angles of a few turns.

    Movement uses the math library instead, since it must match Robocode to the last bit.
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
    """Return terms[0] x + ... + terms[7] x**8, in pairs that the CPU can evaluate in parallel."""
    a, b, c, d, e, f, g, h = terms
    square = x * x
    low, high = (a + b * x) + (c + d * x) * square, (e + f * x) + (g + h * x) * square
    return (low + high * (square * square)) * x


@inline
def radians(angle: float) -> float:
    return angle * DEGREE


@inline
def degrees(angle: float) -> float:
    """Convert to degrees, with the rounding of Robocode's `getHeading` and `getBearing`."""
    return angle * 180 / math.pi


@inline
def heading_of(me: Tank) -> float:
    """Return the heading in degrees. The sample robots' rounding depends on that unit."""
    heading = degrees(me.body)
    return heading - 360 if heading >= 360 else heading


@inline
def box_edge(centre: float) -> float:
    """Return a bounding box's lower edge, in single precision as in Robocode."""
    return float(np.float64(np.float32(centre - HALF_SIDE)))


@inline
def refresh_box(tank: Tank) -> None:
    tank.left, tank.bottom = box_edge(tank.x), box_edge(tank.y)


@inline
def boxes_overlap(left: float, bottom: float, other_left: float, other_bottom: float) -> bool:
    """Return whether two bounding boxes overlap. Edges that only touch do not count."""
    return max_norm(left - other_left, bottom - other_bottom) < SIDE


@inline
def segment_meets_box(x0: float, y0: float, x1: float, y1: float, tank: Tank) -> bool:
    """Return whether a segment meets a tank's bounding box. Touching an edge counts."""
    left, bottom = tank.left, tank.bottom
    beside = ((x0 < left) & (x1 < left)) | ((x0 > left + SIDE) & (x1 > left + SIDE))
    if beside | ((y0 < bottom) & (y1 < bottom)) | ((y0 > bottom + SIDE) & (y1 > bottom + SIDE)):
        return False
    east, north = x1 - x0, y1 - y0
    off_line = (left + HALF_SIDE - x0) * north - (bottom + HALF_SIDE - y0) * east
    return abs(off_line) <= HALF_SIDE * (abs(east) + abs(north))
