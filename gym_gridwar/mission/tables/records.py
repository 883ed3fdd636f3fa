"""The records that the kernels read: a set of worlds, laid out as four shared arrays."""

from typing import Annotated, NamedTuple, Protocol

import numpy as np

from gym_gridwar.compiled.hints import unsigned
from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.records import (
    Array,
    Flag,
    Int32,
    Int64,
    UInt8,
    UInt16,
    UInt32,
    record_dtype,
)
from gym_gridwar.mission.constants import PASSABLE_TERRAINS

TURN = PASSABLE_TERRAINS  # The index of a turn's cost, which follows the terrains' costs.
CostTable = Annotated[Array, (np.int32, TURN + 1)]


class WorldRecord(Protocol):
    """One world. Its cells have a border of off-grid ones, so every neighbour can be read."""

    origin: Int64  # Index of cell [0, 0] in `Tables.cells`.
    first_threat: Int64
    first_enemy: Int32
    enemy_count: Int32
    rows: Int32
    cols: Int32
    pitch: Int32  # The stride from one row to the next in `Tables.cells`.
    start_row: Int32
    start_col: Int32
    start_heading: Int32
    target_row: Int32
    target_col: Int32
    distance: Int32  # The Manhattan distance from the start to the target.
    timeout: Int32
    fuel: Int32
    resistance: Int32
    max_steps: Int32
    time_cost: CostTable
    fuel_cost: CostTable


class CellRecord(Protocol):
    """One cell. Its threat at a step is stored at `track + step % period`, unless `period` is 0."""

    terrain: UInt8
    near_patrol: Flag  # Whether an enemy ever stands here or on a neighbour.
    period: UInt16
    track: Int32
    ring: UInt32  # The eight neighbours' terrain, 4 bits each, clockwise from the north-west.


class Patrol(Protocol):
    row: Int32
    col: Int32
    leg: Int32
    reach_rows: Int32
    reach_cols: Int32
    damage: Int32


class Tables(NamedTuple):
    worlds: Array
    cells: Array
    threats: Array
    patrols: Array


WORLD = record_dtype(WorldRecord)
CELL = record_dtype(CellRecord)
PATROL = record_dtype(Patrol)


@inline
def cell_at(tables: Tables, world: WorldRecord, row: int, col: int) -> CellRecord:
    """Return a cell of the grid or of its border."""
    cell: CellRecord = tables.cells[unsigned(world.origin + row * world.pitch + col)]
    return cell


@inline
def nearest_index(world: WorldRecord, row: int, col: int) -> int:
    """Return any cell's index in `Tables.cells`. A cell far off the grid maps to the border."""
    row, col = min(max(row, -1), world.rows), min(max(col, -1), world.cols)
    return unsigned(world.origin + row * world.pitch + col)


@inline
def on_grid(world: WorldRecord, row: int, col: int) -> bool:
    return 0 <= row < world.rows and 0 <= col < world.cols
