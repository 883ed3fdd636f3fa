"""What a view of the usual size takes in from each cell, so that it needs no look at each."""

from typing import Annotated, Protocol

import numpy as np

from gym_gridwar.compiled.interrupts import interruptible
from gym_gridwar.compiled.jit import inline, kernel
from gym_gridwar.compiled.records import Array, UInt32, record_dtype
from gym_gridwar.mission.tables.patrols import range_of
from gym_gridwar.mission.tables.records import Tables, WorldRecord, nearest_index

RADIUS, SIDE, BITS = 3, 7, 32


class Glance(Protocol):
    """There is one for each of `Tables.cells`. A strip has 4 bits for each cell's terrain."""

    strips: Annotated[Array, (np.uint32, 2)]  # Along a row, and along a column. See `track_of`.
    enemies: UInt32  # Bit `index % BITS` is set if that enemy or its fire ever comes into view.


GLANCE = record_dtype(Glance)


@inline
def track_of(world: WorldRecord, row: int, col: int, way: int) -> tuple[int, int, int]:
    """The strips of a view lie side by side in memory, so those along rows are kept by columns.

    This gives where a cell's column (`way` 0) or row (1) begins, its place there, and the length.
    """
    corner = world.origin - world.pitch - 1
    side, place, length = (row, col, world.cols) if way else (col, row, world.rows)
    return corner + (side + 1) * (length + 2) + 1, place, length


def build_view_cache(tables: Tables) -> Array:
    glances = np.zeros(len(tables.cells), GLANCE)
    _fill(tables, np.unique(tables.worlds["origin"], return_index=True)[1], glances)
    return glances


@kernel
def _fill(tables: Tables, worlds: Array, glances: Array) -> None:
    work = 0
    for index in worlds:
        world: WorldRecord = tables.worlds[index]
        work = interruptible(work + SIDE * world.rows * world.cols)
        for row in range(-1, world.rows + 1):
            for col in range(-1, world.cols + 1):
                for way in range(2):
                    first, at, _ = track_of(world, row, col, way)
                    glances[first + at].strips[way] = _strip(tables, world, row, col, way, 1 - way)
        for enemy in range(world.enemy_count):
            patrol = tables.patrols[world.first_enemy + enemy]
            top, bottom, left, right = range_of(patrol, world.rows, world.cols, RADIUS)
            work = interruptible(work + (bottom - top) * (right - left))
            for row in range(top, bottom):
                for col in range(left, right):
                    glances[nearest_index(world, row, col)].enemies |= 1 << enemy % BITS


@inline
def _strip(tables: Tables, world: WorldRecord, row: int, col: int, down: int, across: int) -> int:
    strip = 0
    for off in range(RADIUS, -RADIUS - 1, -1):
        cell = tables.cells[nearest_index(world, row + off * down, col + off * across)]
        strip = strip << 4 | cell.terrain
    return strip
