"""Observations that go beyond the paper: the cells around the vehicle, or the whole map."""

from typing import NamedTuple

from gym_gridwar.compiled.hints import prefetch, unsigned
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array
from gym_gridwar.layout import Layout
from gym_gridwar.mission.agent.sensors import SENSOR_SIZE, SENSORS
from gym_gridwar.mission.constants import HEADINGS, TERRAINS, Terrain
from gym_gridwar.mission.options import OBSERVATIONS
from gym_gridwar.mission.rules import Vehicle, forward_step
from gym_gridwar.mission.tables.patrols import (
    damage_of,
    enemy_at,
    is_ever_threatened,
    is_occupied,
    threat_at,
)
from gym_gridwar.mission.tables.records import CELL, Tables, WorldRecord, cell_at

SENSORS_ONLY, AROUND, WHOLE_MAP, GRID = range(len(OBSERVATIONS))
PLANES = (
    *(terrain.name.lower() for terrain in Terrain),
    *("target", "enemy", "enemy_next", "damage_next", "vehicle"),
)
TARGET, ENEMY, ENEMY_NEXT, DAMAGE_NEXT, _VEHICLE = range(TERRAINS, len(PLANES))
GRID_PLANES = ("terrain", "pieces", "damage_next")
_OFF_GRID, PLANES_AT, _CELL_BYTES = Terrain.OFF_GRID.value, SENSOR_SIZE + HEADINGS, CELL.itemsize


class View(NamedTuple):
    kind: int
    rows: int
    cols: int


def layout_of(view: View) -> Layout:
    if view.kind == SENSORS_ONLY:
        return SENSORS
    depth = len(GRID_PLANES if view.kind == GRID else PLANES)
    planes = {OBSERVATIONS[view.kind]: (depth, view.rows, view.cols)}
    return Layout({**SENSORS.shapes, "heading": (HEADINGS,), **planes})


@noinline
def write_view(
    tables: Tables, world: WorldRecord, vehicle: Vehicle, view: View, out: Array
) -> None:
    """Fill the part of `out` after the sensors."""
    for index in range(unsigned(SENSOR_SIZE), unsigned(len(out))):
        out[index] = 0
    out[SENSOR_SIZE + vehicle.heading] = 1
    plane = view.rows * view.cols
    top, left, corner, down, right = _window(vehicle, view)
    rows = max(top, 0), min(top + view.rows, world.rows)
    cols = max(left, 0), min(left + view.cols, world.cols)
    off_grid = PLANES_AT + plane * _OFF_GRID
    is_clipped = (rows[1] - rows[0]) * (cols[1] - cols[0]) < plane
    for index in range(unsigned(off_grid), unsigned(off_grid + plane * is_clipped)):
        out[index] = 1
    origin = PLANES_AT + corner - top * down - left * right  # Where cell [0, 0] would be.
    for row in range(*rows):
        for col in range(*cols):
            cell, offset = cell_at(tables, world, row, col), origin + row * down + col * right
            out[unsigned(offset + plane * _OFF_GRID)] = 0
            out[unsigned(offset + plane * int(cell.terrain))] = 1
            if is_ever_threatened(cell):
                next_threat = threat_at(tables, world, cell, row, col, vehicle.steps + 1)
                present = enemy_at(tables, world, cell, row, col, vehicle.steps)
                damage = min(damage_of(next_threat) / world.resistance, 1.0)
                out[unsigned(offset + plane * ENEMY)] = present
                out[unsigned(offset + plane * ENEMY_NEXT)] = is_occupied(next_threat)
                out[unsigned(offset + plane * DAMAGE_NEXT)] = damage
    out[origin + vehicle.row * down + vehicle.col * right + plane * _VEHICLE] = 1
    if rows[0] <= world.target_row < rows[1] and cols[0] <= world.target_col < cols[1]:
        out[origin + world.target_row * down + world.target_col * right + plane * TARGET] = 1


@inline
def _window(vehicle: Vehicle, view: View) -> tuple[int, int, int, int, int]:
    """Return the first row and column in view, that cell's offset in a plane, and both strides."""
    if view.kind == WHOLE_MAP:
        return 0, 0, 0, view.cols, 1
    radius, (rows, cols) = view.rows // 2, forward_step(vehicle.heading)
    down, right = cols - rows * view.cols, -rows - cols * view.cols
    corner = radius * (view.cols + 1 - down - right)
    return vehicle.row - radius, vehicle.col - radius, corner, down, right


@inline
def prefetch_view(tables: Tables, world: WorldRecord, vehicle: Vehicle, view: View) -> None:
    radius = view.rows // 2
    left = max(vehicle.col - radius, 0)
    for row in range(max(vehicle.row - radius, 0), min(vehicle.row + radius + 1, world.rows)):
        prefetch(cell_at(tables, world, row, left), view.cols * _CELL_BYTES)
