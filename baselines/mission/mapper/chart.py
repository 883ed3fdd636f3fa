"""The map that the vehicle draws as it drives, and its belief about where the target is."""

from typing import Any

import numpy as np

from baselines.mission.mapper.patrols import USUAL_DANGER
from baselines.mission.mapper.sight import Pose, Sight
from gym_gridwar.compiled.jit import kernel
from gym_gridwar.compiled.records import Array
from gym_gridwar.mission.agent.sensors import offset_of, zone_of
from gym_gridwar.mission.constants import TERRAINS, Terrain

UNSEEN = TERRAINS
_MARGIN = 16  # The chart reaches at least this far beyond every cell that has been seen.
_TARGET_DISTANCE = 12.0  # The target is e times less likely for each such distance from the start.


class Chart:
    """Arrays of cells that grow as needed. The start is at their index `origin`.

    Attributes:
        terrain: Each cell's `Terrain`, or `UNSEEN`.
        candidates: Whether each cell may hold the target.
        danger: The mean number of enemies on each cell, and of those that fire at it.
    """

    def __init__(self) -> None:
        self.origin = np.zeros(2, np.int64)
        self.terrain, self.candidates = np.full((1, 1), UNSEEN), np.zeros((1, 1), np.bool_)
        self.danger = USUAL_DANGER[None, None]
        self._bearings: list[tuple[Pose, int]] = []
        self._target: tuple[int, int] | None = None
        self._on_grid = np.zeros((2, 2), np.int64)  # The least and the greatest row and column.

    def update(self, pose: Pose, zone: int, sight: Sight) -> None:
        cells = np.array([sight.rows, sight.cols]).T
        self._bearings.append((pose, zone))
        has_grown = self._grow(cells)
        top, left = self.origin.tolist()
        for bearing in self._bearings if has_grown else self._bearings[-1:]:
            _rule_out_zones(self.candidates, top, left, *bearing)
        observed = tuple((cells + self.origin).T)
        self.terrain[observed], self.candidates[observed] = sight.terrain, sight.target
        self.candidates[tuple(self.origin + pose[:2])] = False
        self._mark_edges(cells, sight.terrain == Terrain.OFF_GRID.value)
        if sight.target.any():
            self._target = tuple(cells[sight.target.argmax()])
        if self._target:
            self.candidates[:] = False
            self.candidates[tuple(self.origin + self._target)] = True

    def _grow(self, cells: Array) -> bool:
        indices = cells + self.origin
        gaps = np.array([indices.min(axis=0), self.terrain.shape - indices.max(axis=0) - 1]).T
        if gaps.min() >= _MARGIN:
            return False
        widths = np.where(gaps < _MARGIN, _MARGIN * 3 // 2 - gaps, 0)
        self.origin += widths[:, 0]
        self.terrain = np.pad(self.terrain, widths, constant_values=UNSEEN)
        self.candidates = np.pad(self.candidates, widths, constant_values=True)
        self.danger = np.pad(self.danger - USUAL_DANGER, [*widths, (0, 0)]) + USUAL_DANGER
        return True

    def _mark_edges(self, cells: Array, is_off_grid: Array) -> None:
        """The grid is a rectangle, so one cell outside it shows a whole edge."""
        inside = np.vstack([self._on_grid, cells[~is_off_grid]])
        self._on_grid = least, most = np.array([inside.min(axis=0), inside.max(axis=0)])
        (top, left), (bottom, right) = least + self.origin, most + self.origin + 1
        for beyond, border in (
            (np.s_[:top], np.s_[top - 1, left:right]),
            (np.s_[bottom:], np.s_[bottom, left:right]),
            (np.s_[:, :left], np.s_[top:bottom, left - 1]),
            (np.s_[:, right:], np.s_[top:bottom, right]),
        ):
            if Terrain.OFF_GRID.value in self.terrain[border]:
                self.terrain[beyond], self.candidates[beyond] = Terrain.OFF_GRID, False

    def distances_from_target(self) -> Array:
        """Return each candidate's distance from the mean of the belief, and infinity elsewhere."""
        distances = np.full(self.terrain.shape, np.inf)
        rows, cols = np.nonzero(self.candidates)
        if len(rows):
            from_start = np.hypot(rows - self.origin[0], cols - self.origin[1])
            weights = np.exp((from_start.min() - from_start) / _TARGET_DISTANCE)
            row, col = rows @ weights / weights.sum(), cols @ weights / weights.sum()
            distances[rows, cols] = abs(rows - row) + abs(cols - col)
        return distances


@kernel
def _rule_out_zones(candidates: Array, top: int, left: int, pose: Any, zone: int) -> None:
    for row in range(candidates.shape[0]):
        for col in range(candidates.shape[1]):
            candidates[row, col] &= zone_of(*offset_of(pose, row - top, col - left)) == zone
