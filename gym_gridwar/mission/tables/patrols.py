"""Where enemies are and what they hit, with tables that make a lookup independent of their number.

A *threat* is one number for a cell at a step: twice the damage taken there, plus 1 if an enemy
stands on it.
"""

import math

import numpy as np

from gym_gridwar.compiled.hints import as_int64, rarely, unsigned
from gym_gridwar.compiled.interrupts import interruptible
from gym_gridwar.compiled.jit import inline, kernel, noinline
from gym_gridwar.compiled.records import Array
from gym_gridwar.mission.tables.records import CellRecord, Patrol, Tables, WorldRecord
from gym_gridwar.mission.world import MAX_AMOUNT

_MAX_PERIOD = 2**16 - 1
# The most (enemy, cell, step) triples to tabulate per scenario. Other cells compute each lookup.
TABLE_BUDGET = 2**25


@inline
def enemy_position(patrol: Patrol, step: int) -> tuple[int, int]:
    """Return an enemy's cell after `step` moves. It goes `leg` cells north, east, south, west."""
    leg = as_int64(patrol.leg)
    walked = as_int64(np.uint32(step) % np.uint32(_period(patrol)))
    north = min(walked, leg) - min(max(walked - 2 * leg, 0), leg)
    east = min(max(walked - leg, 0), leg) - max(walked - 3 * leg, 0)
    return patrol.row - north, patrol.col + east


@inline
def is_occupied(threat: int) -> bool:
    return threat & 1 == 1


@inline
def damage_of(threat: int) -> int:
    return threat >> 1


@inline
def threat_at(
    tables: Tables, world: WorldRecord, cell: CellRecord, row: int, col: int, step: int
) -> int:
    """Return the threat to `cell`, which must be the cell at `row` and `col`."""
    if rarely(cell.period == 0):
        return _untabulated_threat(tables.patrols, world, row, col, step)
    threat: int = tables.threats[unsigned(threat_index(world, cell, step))]
    return threat


@inline
def is_ever_threatened(cell: CellRecord) -> bool:
    return (cell.track != 0) | (cell.period == 0)


@inline
def threat_index(world: WorldRecord, cell: CellRecord, step: int) -> int:
    phase = as_int64(np.uint32(step) % np.uint32(cell.period))
    return world.first_threat + cell.track + phase


@inline
def enemy_at(
    tables: Tables, world: WorldRecord, cell: CellRecord, row: int, col: int, step: int
) -> bool:
    return rarely(cell.near_patrol) and is_occupied(threat_at(tables, world, cell, row, col, step))


@inline
def step_work(world: WorldRecord) -> int:
    """Return a step's work for `interruptible`. An untabulated step loops over the enemies."""
    return 1 + (world.enemy_count >> 2)


@inline
def _period(patrol: Patrol) -> int:
    return max(4 * patrol.leg, 1)


@inline
def _with_enemy(threat: int, patrol: Patrol, row: int, col: int, step: int) -> int:
    return with_shooter(threat, patrol, enemy_position(patrol, step), row, col)


@inline
def with_shooter(threat: int, patrol: Patrol, position: tuple[int, int], row: int, col: int) -> int:
    """Return `threat` with the effect of one more enemy, which fires from `position`."""
    enemy_row, enemy_col = position
    rows_off, cols_off = abs(enemy_row - row), abs(enemy_col - col)
    if rows_off > patrol.reach_rows or cols_off > patrol.reach_cols:
        return threat
    damage = min(damage_of(threat) + patrol.damage, MAX_AMOUNT)
    return 2 * damage + (1 if is_occupied(threat) or rows_off + cols_off == 0 else 0)


@noinline
def _untabulated_threat(patrols: Array, world: WorldRecord, row: int, col: int, step: int) -> int:
    threat = 0
    for index in range(world.first_enemy, world.first_enemy + world.enemy_count):
        threat = _with_enemy(threat, patrols[index], row, col, step)
    return threat


def allocate_tracks(cells: Array, patrols: Array, most_actions: int, budget: int) -> int:
    """Point each of the bordered 2-D `cells` at its track, and return the length of all tracks."""
    periods, enemy_counts = np.ones(cells.shape, np.int64), np.zeros(cells.shape, np.int64)
    # The sensors look one move past the last step.
    return _allocate_tracks(cells, patrols, most_actions + 2, budget, periods, enemy_counts)


@inline
def reach_bounds(patrol: Patrol, rows: int, cols: int, margin: int) -> tuple[int, int, int, int]:
    """Return half-open row and column ranges that cover an enemy's reach plus `margin`."""
    down, across = patrol.reach_rows + margin, patrol.reach_cols + margin
    return (
        max(patrol.row - patrol.leg - down, 0),
        min(patrol.row + down + 1, rows),
        max(patrol.col - across, 0),
        min(patrol.col + patrol.leg + across + 1, cols),
    )


@inline
def _common_period(period: int, other: int, horizon: int) -> int:
    """Return the least common multiple, up to the horizon or to just over the longest period."""
    longest = min(horizon, _MAX_PERIOD + 1)
    if period >= longest or period % other == 0:
        return period
    return min(period * other // math.gcd(period, other), longest)


@kernel
def _allocate_tracks(
    cells: Array, patrols: Array, horizon: int, budget: int, periods: Array, enemy_counts: Array
) -> int:
    progress = 0
    for index in range(len(patrols)):
        patrol: Patrol = patrols[index]
        patrol_period = _period(patrol)
        for step in range(patrol_period):
            row, col = enemy_position(patrol, step)
            for neighbour in range(9):
                cells[row + neighbour // 3, col + neighbour % 3].near_patrol = True
        top, bottom, left, right = reach_bounds(patrol, cells.shape[0] - 2, cells.shape[1] - 2, 0)
        progress = interruptible(progress + (bottom - top) * (right - left))
        for row in range(top + 1, bottom + 1):
            for col in range(left + 1, right + 1):
                periods[row, col] = _common_period(periods[row, col], patrol_period, horizon)
                enemy_counts[row, col] += 1

    length = 1  # Track 0 serves every cell that no enemy reaches.
    for row in range(cells.shape[0]):
        for col in range(cells.shape[1]):
            cell: CellRecord = cells[row, col]
            period, work = periods[row, col], periods[row, col] * enemy_counts[row, col]
            if work == 0:
                cell.period = 1
            elif period <= _MAX_PERIOD and work <= budget:
                cell.period, cell.track = period, length
                length, budget = length + period, budget - work
    return length


@kernel
def fill_tracks(cells: Array, patrols: Array, threats: Array) -> None:
    """Write the tracks that `allocate_tracks` laid out into `threats`, which must hold zeros."""
    work = 0
    for index in range(len(patrols)):
        patrol: Patrol = patrols[index]
        top, bottom, left, right = reach_bounds(patrol, cells.shape[0] - 2, cells.shape[1] - 2, 0)
        for row in range(top, bottom):
            for col in range(left, right):
                cell: CellRecord = cells[row + 1, col + 1]
                work = interruptible(work + 1 + cell.period)
                for step in range(as_int64(cell.period)):
                    entry = cell.track + step
                    threats[entry] = _with_enemy(threats[entry], patrol, row, col, step)
