"""Reads an observation as facts about cells, in the frame of the vehicle's dead reckoning."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from gym_gridwar.compiled.records import Array
from gym_gridwar.mission.agent import views
from gym_gridwar.mission.agent.sensors import SENSED_CELLS, cell_from
from gym_gridwar.mission.constants import TERRAINS


class Pose(NamedTuple):
    """The vehicle starts on the cell (0, 0). Without a compass, it takes its first heading as 0."""

    row: int
    col: int
    heading: int
    steps: int


class Sight(NamedTuple):
    """Flat arrays with an entry for each observed cell. The sensors do not show the last two."""

    rows: Array
    cols: Array
    terrain: Array
    target: Array
    enemy: Array
    enemy_next: Array | None = None
    damage_next: Array | None = None


def within(sight: Sight, pose: Pose, radius: int) -> Sight:
    is_near = np.maximum(abs(sight.rows - pose.row), abs(sight.cols - pose.col)) <= radius
    columns: Any = [None if values is None else values[is_near] for values in sight]
    return Sight(*columns)


def sight_of(parts: Mapping[str, Array], pose: Pose) -> Sight:
    cells_from: Any = cell_from  # Outside compiled code, it also takes a pose and arrays.
    if "view" in parts:
        planes = parts["view"].reshape(len(views.PLANES), -1)
        terrain, damage = planes[:TERRAINS].argmax(axis=0), planes[views.DAMAGE_NEXT]
        pieces = planes[[views.TARGET, views.ENEMY, views.ENEMY_NEXT]] > 0
    elif "grid" in parts:
        *codes, damage = parts["grid"].reshape(len(views.GRID_PLANES), -1)
        terrain, bits = np.rint(np.multiply(codes, views.CODES)).astype(np.int64)
        pieces = bits & np.array([[4], [2], [1]]) > 0
    else:
        rows, cols = cells_from(pose, 1, np.arange(SENSED_CELLS) - 1)
        terrain = parts["terrain"].argmax(axis=1)
        return Sight(rows, cols, terrain, parts["target"] > 0, parts["enemy"] > 0)
    side = round(len(terrain) ** 0.5)
    down, across = np.divmod(np.arange(len(terrain)), side)
    rows, cols = cells_from(pose, side // 2 - down, across - side // 2)
    target, enemy, enemy_next = pieces
    return Sight(rows, cols, terrain, target, enemy, enemy_next, damage)
