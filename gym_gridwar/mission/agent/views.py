"""Observations that go beyond the paper: "view" and "grid" around the vehicle, and the "map"."""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from gym_gridwar.compiled.hints import as_int64, prefetch, prefetch_item, unsigned
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.pointers import stack_words, write_nibbles
from gym_gridwar.compiled.records import Array
from gym_gridwar.layout import Layout
from gym_gridwar.mission.agent.sensors import SENSOR_SIZE, SENSORS, cell_from, offset_of
from gym_gridwar.mission.constants import HEADINGS, TERRAINS, Terrain
from gym_gridwar.mission.options import OBSERVATIONS
from gym_gridwar.mission.rules import Vehicle, forward_step
from gym_gridwar.mission.tables.patrols import (
    damage_of,
    enemy_at,
    enemy_position,
    is_ever_threatened,
    is_occupied,
    threat_at,
)
from gym_gridwar.mission.tables.records import (
    CELL,
    Patrol,
    Tables,
    WorldRecord,
    cell_at,
    nearest_index,
)
from gym_gridwar.mission.tables.view_cache import BITS, RADIUS, SIDE, strip_line

SENSORS_ONLY, AROUND, WHOLE_MAP, GRID = range(len(OBSERVATIONS))
PLANES = (
    *(terrain.name.lower() for terrain in Terrain),
    *("target", "enemy", "enemy_next", "damage_next", "vehicle"),
)
TARGET, ENEMY, ENEMY_NEXT, DAMAGE_NEXT, _VEHICLE = range(TERRAINS, len(PLANES))
GRID_PLANES = ("terrain", "pieces", "damage_next")
_OFF_GRID, PLANES_AT, _CELL_BYTES = Terrain.OFF_GRID.value, SENSOR_SIZE + HEADINGS, CELL.itemsize

CODES = 8  # A "grid" plane holds each code divided by this, which is exact in float32.
_PIECES, _DAMAGE = 1, 2
_VALUE_OF_CODE = np.arange(CODES + 1, dtype=np.float32) / CODES
_ROW_OF, _COL_OF = np.indices((SIDE, SIDE), np.int32).reshape(2, -1)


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
    tables: Tables, world: WorldRecord, vehicle: Vehicle, view: View | None, out: Array
) -> None:
    """Write the "view" or the "map" observation into the part of `out` after the sensors."""
    if view is None:
        return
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


class _Pose(NamedTuple):
    """A copy of a vehicle's fields, which the compiler need not read again after each write."""

    row: int
    col: int
    heading: int
    steps: int


@inline
def write_grid(
    tables: Tables,
    view_cache: Array | None,
    world: WorldRecord,
    vehicle: Vehicle,
    view: View,
    patrols: int,
    out: Array,
) -> None:
    """Write the "grid" observation after the sensors, with the world's first `patrols` enemies."""
    if view_cache is not None:
        if view.rows == SIDE:
            _write_default_size(tables, view_cache, world, vehicle, patrols, out)
        else:
            _write_any_size(tables, world, vehicle, view, patrols, out)


@noinline
def _write_any_size(
    tables: Tables, world: WorldRecord, vehicle: Vehicle, view: View, patrols: int, out: Array
) -> None:
    for y in range(view.rows):
        for x in range(view.cols):
            row, col = cell_from(vehicle, view.rows // 2 - y, x - view.cols // 2)
            terrain = tables.cells[nearest_index(world, row, col)].terrain
            out[unsigned(PLANES_AT + y * view.cols + x)] = _VALUE_OF_CODE[terrain]
    _write_all_but_enemies(world, vehicle, view, out)
    for index in range(patrols):
        _add_patrol(view, world, vehicle, out, tables.patrols[world.first_enemy + index])


@noinline
def _write_default_size(
    tables: Tables,
    view_cache: Array,
    world: WorldRecord,
    vehicle: Vehicle,
    patrols: int,
    out: Array,
) -> None:
    view, strips = View(GRID, SIDE, SIDE), stack_words(SIDE)
    pose: Any = _Pose(
        as_int64(vehicle.row),
        as_int64(vehicle.col),
        as_int64(vehicle.heading),
        as_int64(vehicle.steps),
    )
    nearby_enemies = as_int64(view_cache[nearest_index(world, pose.row, pose.col)].enemies)
    axis, direction = pose.heading & 1, sum(forward_step(pose.heading))
    start, position, length = strip_line(world, pose.row, pose.col, axis)
    for y in range(SIDE):
        entry = start + min(max(position + (RADIUS - y) * direction, -1), length)
        strips[y] = view_cache[unsigned(entry)].strips[unsigned(axis)]
    backward = pose.heading >> 1  # A strip runs east or south.
    first, stride = 4 * (SIDE - 1) * backward, 4 - 8 * backward
    for y in range(SIDE):  # This writes 8 values. The next row or plane overwrites the last.
        write_nibbles(out, PLANES_AT + y * SIDE, as_int64(strips[y]), first, stride, 1 / CODES)
    _write_all_but_enemies(world, pose, view, out)
    while nearby_enemies:
        index, nearby_enemies = trailing_zeros(nearby_enemies), nearby_enemies & nearby_enemies - 1
        while index < patrols:
            patrol = tables.patrols[unsigned(world.first_enemy + index)]
            _add_patrol(view, world, pose, out, patrol)
            index += BITS


@inline
def prefetch_grid(
    tables: Tables, view_cache: Array | None, world: WorldRecord, vehicle: Vehicle
) -> None:
    if view_cache is None:
        return
    for axis in range(2):
        start, position, _ = strip_line(world, vehicle.row, vehicle.col, axis)
        for offset in (-RADIUS, RADIUS):
            prefetch_item(view_cache, start + position + offset)
    for index in (0, 2, 5, 8, 10):
        prefetch_item(tables.patrols, world.first_enemy + index)


@inline
def _write_all_but_enemies(world: WorldRecord, vehicle: Vehicle, view: View, out: Array) -> None:
    size = view.rows * view.cols
    for index in range(PLANES_AT + _PIECES * size, PLANES_AT + (_DAMAGE + 1) * size):
        out[unsigned(index)] = 0
    for heading in range(HEADINGS):
        out[SENSOR_SIZE + heading] = 0
    out[unsigned(SENSOR_SIZE + vehicle.heading)] = 1
    add_piece(view, vehicle, out, TARGET, world.target_row, world.target_col)


@inline
def _add_patrol(
    view: View, world: WorldRecord, vehicle: Vehicle, out: Array, patrol: Patrol
) -> None:
    row, col = enemy_position(patrol, vehicle.steps)
    add_piece(view, vehicle, out, ENEMY, row, col)
    row, col = enemy_position(patrol, vehicle.steps + 1)
    add_piece(view, vehicle, out, ENEMY_NEXT, row, col)
    add_fire(view, world, vehicle, out, patrol, row, col)


@inline
def add_piece(view: View, vehicle: Vehicle, out: Array, plane: int, row: int, col: int) -> None:
    """Mark a cell if it is in view. `plane` is `TARGET`, `ENEMY` or `ENEMY_NEXT`."""
    y, x = _view_position(view, vehicle, row, col)
    is_visible = (unsigned(y) < unsigned(view.rows)) & (unsigned(x) < unsigned(view.cols))
    offset, size = PLANES_AT + (y * view.cols + x) * is_visible, view.rows * view.cols
    if view.kind == GRID:
        index = unsigned(offset + _PIECES * size)
        code = int(out[index] * np.float32(CODES)) | is_visible << (ENEMY_NEXT - plane)
        out[index] = _VALUE_OF_CODE[unsigned(code)]
    elif is_visible:
        out[unsigned(offset + plane * size)] = 1


@inline
def add_fire(
    view: View, world: WorldRecord, vehicle: Vehicle, out: Array, enemy: Patrol, row: int, col: int
) -> None:
    """Add the damage of an enemy that fires from a cell."""
    rows, cols, damage = enemy.reach_rows, enemy.reach_cols, enemy.damage / world.resistance
    corner = _view_position(view, vehicle, max(row - rows, 0), max(col - cols, 0))
    last_row, last_col = min(row + rows, world.rows - 1), min(col + cols, world.cols - 1)
    opposite = _view_position(view, vehicle, last_row, last_col)
    top, bottom = min(corner[0], opposite[0]), max(corner[0], opposite[0])
    left, right = min(corner[1], opposite[1]), max(corner[1], opposite[1])
    plane = _DAMAGE if view.kind == GRID else DAMAGE_NEXT
    origin = PLANES_AT + plane * view.rows * view.cols
    if view.kind == GRID and view.rows == SIDE:  # A vectorised pass over all cells is faster.
        for offset in range(SIDE**2):
            is_hit = _within(_ROW_OF[offset], top, bottom) & _within(_COL_OF[offset], left, right)
            total = out[unsigned(origin + offset)] + np.float32(damage) * np.float32(is_hit)
            out[unsigned(origin + offset)] = total if total < 1 else np.float32(1)
        return
    for y in range(max(top, 0), min(bottom + 1, view.rows)):
        for x in range(max(left, 0), min(right + 1, view.cols)):
            index = unsigned(origin + y * view.cols + x)
            out[index] = min(out[index] + damage, 1.0)


@inline
def _within(value: np.int32, low: int, high: int) -> bool:
    return bool((np.int32(low) <= value) & (value <= np.int32(high)))


@inline
def _view_position(view: View, vehicle: Vehicle, row: int, col: int) -> tuple[int, int]:
    """Return the row and column of a map cell in a plane. They may lie outside the plane."""
    if view.kind == WHOLE_MAP:
        return int(row), int(col)
    ahead, right = offset_of(vehicle, row, col)
    return view.rows // 2 - ahead, view.cols // 2 + right
