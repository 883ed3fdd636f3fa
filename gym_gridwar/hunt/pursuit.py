"""Shortest paths for the enemies, by a flood fill that covers 64 cells of a row per operation.

A board holds one bit for each cell. It is cut into strips 64 columns wide. A strip has a word for
each row, one empty word above, and enough empty words below to make whole blocks of rows.
"""

from collections.abc import Sequence

import numpy as np

from gym_gridwar.compiled.hints import unsigned
from gym_gridwar.compiled.interrupts import interruptible
from gym_gridwar.compiled.jit import inline, kernel, noinline
from gym_gridwar.compiled.pointers import stack_words
from gym_gridwar.compiled.records import Array
from gym_gridwar.hunt.constants import EnemyAction
from gym_gridwar.hunt.state import Hunter, Terrains, hunter_at
from gym_gridwar.mission.constants import PASSABLE_TERRAINS
from gym_gridwar.mission.episode import MissionSlot
from gym_gridwar.mission.tables.records import Tables, WorldRecord, on_grid
from gym_gridwar.mission.world import Scenario, World

_ZERO, _ONE, _LAST = np.uint64(0), np.uint64(1), np.uint64(63)
_ALL = ~_ZERO
_BOARDS = 3
_BLOCK = 8  # Rows per block. Whole blocks leave no remainder after the vector instructions.
_ATTACK, _GUARD = EnemyAction.ATTACK.value, EnemyAction.MOVE_DESTINATION.value


def terrains_of(worlds: Sequence[World], tables: Tables) -> Terrains:
    passable = {scenario: _board_of(scenario) for scenario in {w.scenario for w in worlds}}
    boards = [
        np.pad(board := passable[w.scenario], (0, (_BOARDS - 1) * len(board))) for w in worlds
    ]
    sizes = np.array([*map(len, boards)], np.int64)
    terrains = Terrains(np.concatenate(boards), np.cumsum(sizes) - sizes)
    _flood_from_targets(terrains, tables.worlds, np.empty(sizes.max(), np.uint64))
    return terrains


def _board_of(scenario: Scenario) -> Array:
    rows, cols = scenario.shape
    passable = np.pad(
        scenario.terrain < PASSABLE_TERRAINS, ((1, _stride(rows) - rows - 1), (0, -cols % 64))
    )
    words = np.packbits(passable, axis=1, bitorder="little").view("<u8").reshape(len(passable), -1)
    return words.T.astype(np.uint64).ravel()


@inline
def _size_of(world: WorldRecord) -> int:
    return _stride(world.rows) * ((world.cols + 63) >> 6)


@inline
def _stride(rows: int) -> int:
    return ((rows + _BLOCK - 1) & -_BLOCK) + 2


@kernel
def _flood_from_targets(terrains: Terrains, worlds: Array, scratch: Array) -> None:
    """Flood each world from its target, and mark the target impassable for the enemies."""
    work = 0
    for world_index in range(len(worlds)):
        world, start = worlds[world_index], terrains.starts[world_index]
        size, row, col = _size_of(world), world.target_row, world.target_col
        passable, reached = terrains.words[start:], terrains.words[start + size :]
        twos, buffer = terrains.words[start + 2 * size :], scratch[0:]
        for word in range(size):
            buffer[word] = _ZERO
        passable[_word_of(world, row, col)] &= ~_bit_of(col)
        reached[_word_of(world, row, col)], distance = _bit_of(col), 2
        while _spread_twice(world, row, distance, passable, reached, buffer, twos):
            distance, work = distance + 2, interruptible(work + size)


@noinline
def guard(terrains: Terrains, world: WorldRecord, slot: MissionSlot, orders: Array) -> None:
    """Move each guarding enemy one cell toward the target, unless it is already beside it."""
    start, size = terrains.starts[slot.world], _size_of(world)
    reached, twos = terrains.words[start + size :], terrains.words[start + 2 * size :]
    for index in range(world.enemy_count):
        hunter, goal = hunter_at(slot, world, index), (world.target_row, world.target_col)
        if orders[index] == _GUARD and abs(hunter.row - goal[0]) + abs(hunter.col - goal[1]) > 1:
            _step_nearer(world, hunter, goal, reached, twos)


@noinline
def attack(terrains: Terrains, world: WorldRecord, slot: MissionSlot, orders: Array) -> None:
    """Move each attacking enemy one cell toward the vehicle."""
    size, passable = _size_of(world), terrains.words[terrains.starts[slot.world] :]
    reached, buffer, twos = stack_words(size), stack_words(size), stack_words(size)
    for word in range(size):
        reached[word] = buffer[word] = twos[word] = _ZERO
    row, col = slot.vehicle.row, slot.vehicle.col
    reached[_word_of(world, row, col)], distance, spreading = _bit_of(col), 0, True
    for index in range(world.enemy_count):
        if orders[index] == _ATTACK:
            hunter = hunter_at(slot, world, index)
            while spreading and not _is_set(world, reached, hunter.row, hunter.col):
                distance += 2
                spreading = _spread_twice(world, row, distance, passable, reached, buffer, twos)
            _step_nearer(world, hunter, (row, col), reached, twos)


@inline
def _word_of(world: WorldRecord, row: int, col: int) -> int:
    return (col >> 6) * _stride(world.rows) + row + 1


@inline
def _bit_of(col: int) -> np.uint64:
    return _ONE << np.uint64(col & 63)


@inline
def _is_set(world: WorldRecord, board: Array, row: int, col: int) -> bool:
    is_set: bool = board[unsigned(_word_of(world, row, col))] & _bit_of(col) != _ZERO
    return is_set


@inline
def _spread_twice(
    world: WorldRecord,
    centre: int,
    distance: int,
    passable: Array,
    reached: Array,
    buffer: Array,
    twos: Array,
) -> bool:
    """Spread into `buffer` and back. Swapping the boards would hide that they never alias."""
    _spread(world, centre, distance - 1, passable, reached, buffer, twos)
    return _spread(world, centre, distance, passable, buffer, reached, twos)


@inline
def _spread(
    world: WorldRecord,
    centre: int,
    distance: int,
    passable: Array,
    old: Array,
    new: Array,
    twos: Array,
) -> bool:
    """Add the cells at `distance`. `twos` records bit 1, worth 2, of each cell's distance."""
    top, bottom = max(centre - distance, 0) & -_BLOCK, min(centre + distance, world.rows - 1)
    stride, strips = unsigned(_stride(world.rows)), (world.cols + 63) >> 6
    mark, gained, one = _ALL if distance & 2 else _ZERO, _ZERO, unsigned(1)
    for strip in range(strips):
        first = unsigned(_word_of(world, top, strip << 6))
        # An edge strip takes its own words for the missing neighbour's, and masks them out.
        west, from_west = (stride, _ONE) if strip > 0 else (_ZERO, _ZERO)
        east, from_east = (stride, _ALL) if strip + 1 < strips else (_ZERO, _ZERO)
        for word in range(first, first + unsigned((bottom - top | _BLOCK - 1) + 1)):
            current = old[word]
            beside = current << _ONE | current >> _ONE | old[word - one] | old[word + one]
            beside |= old[word - west] >> _LAST & from_west
            beside |= old[word + east] << _LAST & from_east
            added = beside & passable[word] & ~current
            new[word], gained = current | added, gained | added
            twos[word] |= added & mark
    return bool(gained != _ZERO)


@inline
def _step_nearer(
    world: WorldRecord, hunter: Hunter, goal: tuple[int, int], reached: Array, twos: Array
) -> None:
    """Step toward `goal`. Neighbours' distances differ by 1, so their low two bits order them."""
    if not _is_set(world, reached, hunter.row, hunter.col):
        return
    rows, cols = goal[0] - hunter.row, goal[1] - hunter.col
    nearer_has_two = _is_set(world, twos, hunter.row, hunter.col) == ((rows + cols) & 1 == 1)
    down, across = 1 if rows > 0 else -1, 1 if cols > 0 else -1
    steps = (down, 0), (0, across), (0, -across), (-down, 0)
    if abs(cols) > abs(rows):  # Among equally short paths, prefer the straightest.
        steps = (0, across), (down, 0), (-down, 0), (0, -across)
    for step in steps:
        row, col = hunter.row + step[0], hunter.col + step[1]
        is_reached = on_grid(world, row, col) and _is_set(world, reached, row, col)
        if is_reached and _is_set(world, twos, row, col) == nearer_has_two:
            hunter.row, hunter.col = row, col
            return
