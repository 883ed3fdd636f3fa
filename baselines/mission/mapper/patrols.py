"""The vehicle's belief about the enemies, as the expected number on each possible patrol.

A hypothesis is a starting cell, a path and a shooting area. Seeing no enemy or no fire rules out
the hypotheses that predict one. A clue, which is an enemy or fire that was seen, needs hypotheses
that add up to at least one enemy. Iterative scaling finds the belief that satisfies all clues and
is closest to the prior, which favours one patrol that explains many clues.
"""

from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from baselines.mission.mapper.sight import Pose, Sight
from gym_gridwar.compiled.hints import unsigned
from gym_gridwar.compiled.jit import inline, kernel, noinline
from gym_gridwar.compiled.records import Array
from gym_gridwar.mission.constants import HEADINGS, Terrain
from gym_gridwar.mission.rules import forward_step, is_passable
from gym_gridwar.mission.tables.patrols import enemy_position

# The prior: the enemies for each cell, and the shares of the legs and of the shooting areas.
_DENSITY = 0.003
_LEGS = {0: 0.02, 1: 0.02, 2: 0.33, 3: 0.33, 4: 0.28, 5: 0.02}
# A reach of -1 stands for an enemy whose fire is harmless, or smaller than the others.
_REACHES = {(-1, -1): 0.02, (1, 1): 0.245, (1, 2): 0.245, (2, 1): 0.245, (2, 2): 0.245}
_CYCLE, _MAX_REACH = 240, 2  # Every path repeats after `_CYCLE` steps.
_AREAS = np.array([*_REACHES])
# The prior's mean number of enemies on a cell, and of those that fire at it.
USUAL_DANGER = _DENSITY * np.array(
    [1, (2 * _AREAS + 1).clip(0).prod(axis=1) @ [*_REACHES.values()]]
)
_SIDE, _MAX_DRIFT = 64, 10  # The belief covers a square around the vehicle.
_LONGEST_PERIOD = 4 * max(_LEGS)
_CLUES_KEPT, _SWEEPS = 128, 2
_ENEMY, _FIRE = 0, 1


def _path(leg: int, heading: int) -> list[tuple[int, int]]:
    """Return an enemy's offsets from its start, in a frame where north is `heading`."""
    patrol: Any = SimpleNamespace(row=0, col=0, leg=leg)
    down, across = forward_step(heading)
    offsets = (enemy_position(patrol, step) for step in range(_CYCLE))
    return [(col * across - row * down, -col * down - row * across) for row, col in offsets]


_PATHS = np.array([_path(leg, north) for north in range(HEADINGS) for leg in _LEGS], np.int64)


class _Belief(NamedTuple):
    counts: Array  # By the path, the shooting area, and the row and the column of the start.
    top: int  # The cell at index [0, 0].
    left: int


class Patrols:
    """Without a compass, north may be any of the four headings."""

    def __init__(self, has_compass: bool) -> None:
        headings = 1 if has_compass else HEADINGS
        shares = np.outer([*_LEGS.values()] * headings, [*_REACHES.values()]) / headings
        self._prior = (_DENSITY * shares[..., None, None]).astype(np.float32)
        self._belief = _Belief(np.tile(self._prior, (_SIDE, _SIDE)), -_SIDE // 2, -_SIDE // 2)
        # A clue is its kind, row, column and step. Its factor is what it has scaled the belief by.
        self._clues, self._factors = np.zeros((_CLUES_KEPT, 4), np.int64), np.zeros(_CLUES_KEPT)
        self._num_clues = 0

    def update(self, pose: Pose, sight: Sight, was_hit: bool) -> None:
        self._follow(pose)
        cells, here = (sight.rows, sight.cols), (np.array([pose.row]), np.array([pose.col]))
        _rule_out_obstacles(self._belief, *cells, sight.terrain)
        facts: list[Any] = [(_ENEMY, *cells, pose.steps, sight.enemy)]
        if sight.damage_next is not None:
            facts.append((_ENEMY, *cells, pose.steps + 1, sight.enemy_next))
            on_grid = sight.terrain != Terrain.OFF_GRID.value  # A view shows no fire elsewhere.
            is_hit = sight.damage_next[on_grid] > 0
            facts.append((_FIRE, sight.rows[on_grid], sight.cols[on_grid], pose.steps + 1, is_hit))
        elif pose.steps:
            facts += [(_ENEMY, *here, pose.steps - ago, np.array([False])) for ago in (0, 1)]
            facts.append((_FIRE, *here, pose.steps, np.array([was_hit])))
        for fact in facts:
            self._num_clues = _note(
                self._belief, self._clues, self._factors, self._num_clues, *fact
            )
        for _ in range(_SWEEPS):
            _explain(self._belief, self._clues[: self._num_clues], self._factors)

    def _follow(self, pose: Pose) -> None:
        """Keep the vehicle near the middle of the belief. What falls outside is forgotten."""
        counts, top, left = self._belief
        shifts = pose.row - _SIDE // 2 - top, pose.col - _SIDE // 2 - left
        if max(map(abs, shifts)) > _MAX_DRIFT:
            kept, moved = (
                [slice(max(way * by, 0), _SIDE + min(way * by, 0)) for by in shifts]
                for way in (1, -1)
            )
            self._belief = _Belief(
                np.tile(self._prior, (_SIDE, _SIDE)), top + shifts[0], left + shifts[1]
            )
            self._belief.counts[..., moved[0], moved[1]] = counts[..., kept[0], kept[1]]

    def forecast(self, pose: Pose, horizon: int) -> Array:
        """Return the expected enemies on each cell, and those that fire at it.

        Each has an axis for the steps from now to `horizon`, and a square around the vehicle.
        """
        side = 2 * horizon + 1
        by_area = np.zeros((len(_AREAS), horizon + 1, *[side + 2 * _MAX_REACH] * 2), np.float32)
        threats = np.zeros((2, horizon + 1, side, side), np.float32)
        _forecast(self._belief, pose, by_area, threats)
        return threats


@inline
def _start_of(belief: _Belief, path: int, row: int, col: int, step: int) -> tuple[int, int]:
    """Return the index of the start from which `path` leads to this cell at this step."""
    offset = _PATHS[path, step % _CYCLE]
    return row - offset[0] - belief.top, col - offset[1] - belief.left


@noinline
def _scale(belief: _Belief, kind: int, row: int, col: int, step: int, factor: float) -> float:
    """Scale the hypotheses that put an enemy or fire on a cell, and return their former sum."""
    total = 0.0
    for path in range(len(belief.counts)):
        start_row, start_col = _start_of(belief, path, row, col, step)
        for area in range(len(_AREAS)):
            counts = belief.counts[path, area]
            rows, cols = _AREAS[area, 0] * (kind == _FIRE), _AREAS[area, 1] * (kind == _FIRE)
            for i in range(max(start_row - rows, 0), min(start_row + rows + 1, _SIDE)):
                for j in range(max(start_col - cols, 0), min(start_col + cols + 1, _SIDE)):
                    total += counts[unsigned(i), unsigned(j)]
                    counts[unsigned(i), unsigned(j)] *= factor
    return total


@kernel
def _note(
    belief: _Belief,
    clues: Array,
    factors: Array,
    num_clues: int,
    kind: int,
    rows: Array,
    cols: Array,
    step: int,
    is_present: Array,
) -> int:
    """Rule out what is absent, and add a clue for what is present. Return the number of clues."""
    for index in range(len(rows)):
        row, col = rows[index], cols[index]
        _scale(belief, kind, row, col, step, 1.0 * is_present[index])
        if is_present[index]:
            clue, factors[num_clues % len(clues)] = clues[num_clues % len(clues)], 1.0
            clue[0], clue[1], clue[2], clue[3] = kind, row, col, step
            num_clues += 1
    return num_clues


@kernel
def _rule_out_obstacles(belief: _Belief, rows: Array, cols: Array, terrain: Array) -> None:
    """No patrol crosses an impassable cell."""
    for index in range(len(rows)):
        for step in range(0 if is_passable(terrain[index]) else _LONGEST_PERIOD):
            _scale(belief, _ENEMY, rows[index], cols[index], step, 0.0)


@kernel
def _explain(belief: _Belief, clues: Array, factors: Array) -> None:
    for index in range(len(clues)):
        kind, row, col, step = clues[index]
        total = _scale(belief, kind, row, col, step, 1.0)
        if total > 1e-12:
            factor = max(factors[index] / total, 1.0)
            if abs(factor / factors[index] - 1) > 0.01:
                _scale(belief, kind, row, col, step, factor / factors[index])
                factors[index] = factor


@kernel
def _forecast(belief: _Belief, pose: Pose, by_area: Array, threats: Array) -> None:
    radius = by_area.shape[2] // 2
    for area in range(len(_AREAS)):
        for ahead in range(by_area.shape[1]):
            enemies, step = by_area[area, ahead], pose.steps + ahead
            for path in range(len(belief.counts)):
                top, left = _start_of(belief, path, pose.row - radius, pose.col - radius, step)
                _add(enemies, belief.counts[path, area], top, left)
            _add(threats[_ENEMY, ahead], enemies, _MAX_REACH, _MAX_REACH)
            for down in range(-_AREAS[area, 0], _AREAS[area, 0] + 1):
                for across in range(-_AREAS[area, 1], _AREAS[area, 1] + 1):
                    _add(threats[_FIRE, ahead], enemies, _MAX_REACH + down, _MAX_REACH + across)


@noinline
def _add(totals: Array, values: Array, top: int, left: int) -> None:
    for row in range(totals.shape[0]):
        for col in range(totals.shape[1]):
            totals[row, col] += values[unsigned(top + row), unsigned(left + col)]
