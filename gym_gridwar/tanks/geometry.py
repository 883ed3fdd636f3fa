"""Angles, boxes and segments. The origin is at the bottom left, and y points north."""

import math

import numpy as np

from gym_gridwar.hints import rarely
from gym_gridwar.jit import inline
from gym_gridwar.tanks.state import Tank
from gym_gridwar.tanks.terms import DEGREE, HALF_SIDE

SIDE = 2 * HALF_SIDE
_SNAP = 1e-5


@inline
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@inline
def absolute_angle(angle: float) -> float:
    """The same direction, from 0 to 2 pi."""
    if rarely(abs(angle) >= math.tau):
        angle = float(np.fmod(angle, math.tau))
    return angle + math.tau if angle < 0 else angle


@inline
def relative_angle(angle: float, half_turn: float = math.pi) -> float:
    """The same direction, from -pi to pi. For degrees, pass 180 as well."""
    if rarely(abs(angle) >= 2 * half_turn):
        angle = float(np.fmod(angle, 2 * half_turn))
    if angle >= half_turn:
        return angle - 2 * half_turn
    return angle + 2 * half_turn if angle < -half_turn else angle


@inline
def snapped(angle: float) -> float:
    """`absolute_angle`, but exactly a point of the compass if it is very near one."""
    angle = absolute_angle(angle)
    quarters = int(angle / (math.pi / 2) + 0.5)
    return quarters % 4 * math.pi / 2 if abs(angle - quarters * math.pi / 2) < _SNAP else angle


@inline
def radians(angle: float) -> float:
    return angle * DEGREE


@inline
def degrees(angle: float) -> float:
    """Rounds as a Robocode robot's reading of a heading or a bearing does."""
    return angle * 180 / math.pi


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
    return (abs(left - other_left) < SIDE) & (abs(bottom - other_bottom) < SIDE)


@inline
def segment_meets_box(x0: float, y0: float, x1: float, y1: float, tank: Tank) -> bool:
    """Edges count."""
    left, bottom = tank.left, tank.bottom
    beside = (max(x0, x1) < left) | (min(x0, x1) > left + SIDE)
    if beside | (max(y0, y1) < bottom) | (min(y0, y1) > bottom + SIDE):
        return False
    east, north = x1 - x0, y1 - y0
    off_line = (left + HALF_SIDE - x0) * north - (bottom + HALF_SIDE - y0) * east
    return abs(off_line) <= HALF_SIDE * (abs(east) + abs(north))
