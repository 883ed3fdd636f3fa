"""Generated terrain: rolling ground, woods, ranges with passes and rivers with fords.

Only elementwise +, -, * and / touch the floats, so a seed gives the same map on every machine.
"""

import random
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from gym_gridwar.compiled.records import Array
from gym_gridwar.mission.constants import Terrain
from gym_gridwar.mission.world import Cell
from gym_gridwar.utils.caching import lru_cached

T = TypeVar("T")

FLAT, GRAVEL, PUDDLE, BUSH, HILL, RIVER, MOUNTAIN, TREE, _ = (kind.value for kind in Terrain)
KINDS = ("river valley", "highlands", "forest", "borderland")

_CROSSING_SPACING = 9  # A river or a range gets one ford or pass for this many cells of length.
_OPEN_COUNTRY, _WOODED_COUNTRY = 0.07, 0.17  # Shares of the map under trees.
_UNDERGROWTH = 0.08


class PortableRandom:
    """A generator built only on `random.random`, whose sequence Python promises never to change."""

    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed).random

    def uniform(self, low: float, high: float) -> float:
        return low + (high - low) * self.random()

    def randint(self, low: int, high: int) -> int:
        return low + int((high - low + 1) * self.random())

    def choice(self, items: Sequence[T]) -> T:
        return items[int(len(items) * self.random())]

    def random_array(self, count: int) -> Array:
        return np.fromiter(iter(self.random, None), np.float64, count)


class Landscape:
    """A square map. Rivers and ranges are laid from top to bottom, and the map is then rotated."""

    def __init__(self, size: int, kind: str, woods: float, rng: PortableRandom) -> None:
        self._size, self._rng = size, rng
        self.terrain = np.full((size, size), FLAT, np.uint8)
        self.crossings: list[Cell] = []
        self._grain = self._noise_2d(2.5)
        self._add_ground()
        self._add_woods(woods * (_WOODED_COUNTRY if kind == "forest" else _OPEN_COUNTRY))
        if kind == "river valley":
            self._add_river(rng.uniform(0.4, 0.6), width=1 + size // 30)
        elif kind == "highlands":
            self._add_range(rng.uniform(0.25, 0.35), -0.2, rng.uniform(0.6, 0.75))
            self._add_range(rng.uniform(0.65, 0.75), rng.uniform(0.25, 0.4), 1.2)
        elif kind == "forest":
            self._add_river(rng.uniform(0.25, 0.75), width=1)
        else:
            self._add_range(rng.uniform(0.18, 0.28), 0.05, rng.uniform(0.75, 0.95))
            self._add_river(rng.uniform(0.62, 0.72), width=1 + size // 45)
        self._rotate()

    def _add_ground(self) -> None:
        relief = 0.75 * self._noise_2d(6.0) + 0.25 * self._grain
        marsh, slope, top = _quantiles(relief, 0.05, 0.84, 0.94)
        self.terrain[relief < marsh] = PUDDLE
        self.terrain[relief > slope] = GRAVEL
        self.terrain[relief > top] = HILL

    def _add_woods(self, share: float) -> None:
        canopy = 0.8 * self._noise_2d(4.0 + self._size / 25) + 0.2 * self._grain
        fringe, dense = _quantiles(canopy, 1 - share - _UNDERGROWTH, 1 - share)
        self.terrain[canopy > fringe] = BUSH
        self.terrain[canopy > dense] = TREE

    def _add_range(self, across: float, first: float, last: float) -> None:
        """Add a ridge with foothills and scree. `first` and `last` are shares of the rows."""
        size, rows = self._size, np.arange(self._size)
        ridge = self._course(across, sway=0.16)
        along = ((rows + 0.5) / size - first) / (last - first)
        bulk = (0.9 + size / 40) * (0.6 + 0.6 * self._noise_1d(4.0))
        half_width = np.minimum(bulk, size * (last - first) * np.minimum(along, 1 - along) * 0.5)
        height = half_width[:, None] - np.abs(rows - ridge[:, None]) + (self._grain - 0.5)
        apron = 0.5 + size / 60
        self.terrain[height > -2 * apron] = GRAVEL
        self.terrain[height > -apron] = HILL
        self.terrain[height > 0] = MOUNTAIN
        for row in self._crossing_rows(max(first, 0), min(last, 1)):
            gap = slice(row, row + 1 + size // 25)
            self.terrain[gap][height[gap] > -apron] = GRAVEL
            self.crossings.append((row, int(ridge[row])))

    def _add_river(self, across: float, width: int) -> None:
        cols = np.arange(self._size)
        course = self._course(across, sway=0.3).astype(np.int64)
        # Each row reaches back to the one above, so the water has no diagonal gap.
        above = np.concatenate((course[:1], course[:-1]))
        left, right = np.minimum(course, above), np.maximum(course, above) + width - 1
        inland = np.maximum(left[:, None] - cols, cols - right[:, None])
        self.terrain[(inland <= 2) & (self.terrain >= HILL) & (self.terrain != RIVER)] = FLAT
        self.terrain[(inland == 1) & (self._grain > 0.72)] = BUSH
        self.terrain[inland <= 0] = RIVER
        for row in self._crossing_rows(0, 1):
            ford = slice(row, row + 2)
            self.terrain[ford][inland[ford] <= 0] = PUDDLE
            self.crossings.append((row, int(course[row])))

    def _course(self, across: float, sway: float) -> Array:
        """Return a column for each row, which together form a slanting line with bends."""
        size = self._size
        slant = self._rng.uniform(-0.25, 0.25) * (np.arange(size) - size / 2)
        bends = sway * size * (self._noise_1d(3.0 + size / 6) - 0.5)
        course: Array = np.minimum(np.maximum(across * size + slant + bends, 1), size - 3)
        return course

    def _crossing_rows(self, first: float, last: float) -> list[int]:
        length = (last - first) * self._size
        count = max(round(length / _CROSSING_SPACING), 1)
        return [
            int(first * self._size + length * (index + self._rng.uniform(0.25, 0.7)) / count)
            for index in range(count)
        ]

    def _rotate(self) -> None:
        for _ in range(self._rng.randint(0, 3)):
            self.terrain = self.terrain.T[::-1]
            self.crossings = [(self._size - 1 - col, row) for row, col in self.crossings]
        self.terrain = np.ascontiguousarray(self.terrain)

    def _noise_1d(self, wavelength: float) -> Array:
        """Return smooth noise from 0 to 1 along a line."""
        knot, weight = _knot_weights(self._size, wavelength)
        return _interpolate(self._rng.random_array(knot[-1] + 2), knot, weight)

    def _noise_2d(self, wavelength: float) -> Array:
        """Return smooth noise from 0 to 1 over the map."""
        knot, weight = _knot_weights(self._size, wavelength)
        side = knot[-1] + 2
        knots = self._rng.random_array(side * side).reshape(side, side)
        return _interpolate(_interpolate(knots, knot, weight).T, knot, weight)


def _quantiles(heights: Array, *shares: float) -> list[float]:
    ordered = np.sort(heights, axis=None)
    return [ordered[min(int(share * len(ordered)), len(ordered) - 1)] for share in shares]


@lru_cached(1, lambda parts: 2 * parts[0].nbytes)
def _knot_weights(size: int, wavelength: float) -> tuple[Array, Array]:
    """Return each cell's preceding knot, and its smoothstep weight toward the next knot."""
    position = (np.arange(size) + 0.5) / wavelength
    knot = position.astype(np.int64)
    share = position - knot
    return knot, share * share * (3 - 2 * share)


def _interpolate(values: Array, knot: Array, weight: Array) -> Array:
    before = values.take(knot, axis=-1)
    blended: Array = before + (values.take(knot + 1, axis=-1) - before) * weight
    return blended
