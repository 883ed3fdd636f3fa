"""Precomputed terrain and nearby enemies for each cell, which speed up a 7 x 7 "grid" view."""

from typing import Annotated, Protocol

import numpy as np

from gym_gridwar.compiled.interrupts import interruptible
from gym_gridwar.compiled.jit import inline, kernel
from gym_gridwar.compiled.records import Array, UInt32, record_dtype
from gym_gridwar.mission.tables.patrols import reach_bounds
from gym_gridwar.mission.tables.records import Tables, WorldRecord, nearest_index

RADIUS, SIDE, BITS = 3, 7, 32


class ViewCacheEntry(Protocol):
    """There is one entry for each of `Tables.cells`. A strip packs 7 terrains, at 4 bits each."""

    strips: Annotated[Array, (np.uint32, 2)]  # A horizontal and a vertical strip; see `strip_line`.
    enemies: UInt32  # Bit `index % BITS` is set if that enemy or its fire ever comes into view.


_ENTRY = record_dtype(ViewCacheEntry)


@inline
def strip_line(world: WorldRecord, row: int, col: int, axis: int) -> tuple[int, int, int]:
    """Return the start of a cell's column (`axis` 0) or row (1), its place in it, and the length.

    Horizontal strips are stored by columns, so that the strips of one view are adjacent in memory.
    """
    corner = world.origin - world.pitch - 1
    line, position, length = (row, col, world.cols) if axis else (col, row, world.rows)
    return corner + (line + 1) * (length + 2) + 1, position, length


def build_view_cache(tables: Tables) -> Array:
    cache = np.zeros(len(tables.cells), _ENTRY)
    _fill(tables, np.unique(tables.worlds["origin"], return_index=True)[1], cache)
    return cache


@kernel
def _fill(tables: Tables, worlds: Array, cache: Array) -> None:
    work = 0
    for index in worlds:
        world: WorldRecord = tables.worlds[index]
        work = interruptible(work + SIDE * world.rows * world.cols)
        for row in range(-1, world.rows + 1):
            for col in range(-1, world.cols + 1):
                for axis in range(2):
                    first, position, _ = strip_line(world, row, col, axis)
                    strip = _strip(tables, world, row, col, axis, 1 - axis)
                    cache[first + position].strips[axis] = strip
        for enemy in range(world.enemy_count):
            patrol = tables.patrols[world.first_enemy + enemy]
            top, bottom, left, right = reach_bounds(patrol, world.rows, world.cols, RADIUS)
            work = interruptible(work + (bottom - top) * (right - left))
            for row in range(top, bottom):
                for col in range(left, right):
                    cache[nearest_index(world, row, col)].enemies |= 1 << enemy % BITS


@inline
def _strip(tables: Tables, world: WorldRecord, row: int, col: int, down: int, across: int) -> int:
    strip = 0
    for offset in range(RADIUS, -RADIUS - 1, -1):
        cell = tables.cells[nearest_index(world, row + offset * down, col + offset * across)]
        strip = strip << 4 | cell.terrain
    return strip
