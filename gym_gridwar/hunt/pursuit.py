"""Shortest ways for the enemies, by a flood that covers 64 cells of a row in one operation.

A board holds a bit for each cell. It is cut into strips 64 columns wide, and each strip has a word
for each row, with an empty one above and below.
"""

from collections.abc import Sequence

import numpy as np

from gym_gridwar.hints import unsigned
from gym_gridwar.hunt.state import Hunter, Setup, Terrains, hunter_at
from gym_gridwar.jit import inline, outline
from gym_gridwar.mission.episode import MissionSlot
from gym_gridwar.mission.tables import Chart, on_grid
from gym_gridwar.mission.terms import PASSABLE_TERRAINS
from gym_gridwar.mission.world import Scenario, World
from gym_gridwar.pointers import stack_words
from gym_gridwar.records import Array

_NONE, _ONE, _LAST = np.uint64(0), np.uint64(1), np.uint64(63)
_ALL = ~_NONE


def terrains_of(worlds: Sequence[World]) -> Terrains:
    boards: list[Array] = []
    starts: dict[Scenario, int] = {}
    size = 0
    for scenario in dict.fromkeys(world.scenario for world in worlds):
        rows, cols = scenario.shape
        passable = np.pad(scenario.terrain < PASSABLE_TERRAINS, ((1, 1), (0, -cols % 64)))
        words = np.packbits(passable, axis=1, bitorder="little").view("<u8").reshape(rows + 2, -1)
        boards.append(words.T.astype(np.uint64).ravel())
        starts[scenario], size = size, size + words.size
    return Terrains(
        np.concatenate(boards), np.array([starts[w.scenario] for w in worlds], np.int64)
    )


@outline
def pursue(
    setup: Setup,
    chart: Chart,
    slot: MissionSlot,
    actions: Array,
    order: int,
    goal: tuple[int, int],
    gap: int,
) -> None:
    """Move each enemy whose action is `order` a cell nearer `goal`, unless within `gap` of it."""
    size, start = _word_of(chart, chart.rows, chart.cols - 1) + 1, setup.terrains.starts[slot.world]
    passable, reached = stack_words(size), stack_words(size)
    spare, twos = stack_words(size), stack_words(size)
    for word in range(unsigned(size)):
        passable[word] = setup.terrains.words[unsigned(start) + word]
        reached[word] = spare[word] = twos[word] = _NONE
    passable[_word_of(chart, chart.target_row, chart.target_col)] &= ~_bit_of(chart.target_col)
    reached[_word_of(chart, *goal)] = _bit_of(goal[1])

    distance, spreading = 0, True
    for index in range(chart.enemy_count):
        hunter = hunter_at(slot, chart, index)
        if actions[index] != order or abs(hunter.row - goal[0]) + abs(hunter.col - goal[1]) <= gap:
            continue
        while spreading and not _has(chart, reached, hunter.row, hunter.col):
            distance += 1
            spreading = _spread(chart, goal[0], distance, passable, reached, spare, twos)
            reached, spare = spare, reached
        if _has(chart, reached, hunter.row, hunter.col):
            _step_nearer(chart, hunter, goal, reached, twos)


@inline
def _word_of(chart: Chart, row: int, col: int) -> int:
    return (col >> 6) * (chart.rows + 2) + row + 1


@inline
def _bit_of(col: int) -> np.uint64:
    return _ONE << np.uint64(col & 63)


@inline
def _has(chart: Chart, board: Array, row: int, col: int) -> bool:
    found: bool = board[unsigned(_word_of(chart, row, col))] & _bit_of(col) != _NONE
    return found


@inline
def _spread(
    chart: Chart, centre: int, distance: int, passable: Array, old: Array, new: Array, twos: Array
) -> bool:
    """Add the cells at `distance`. `twos` keeps the bit of each cell's distance that is worth 2."""
    top, bottom = max(centre - distance, 0), min(centre + distance, chart.rows - 1)
    stride, strips = unsigned(chart.rows + 2), (chart.cols + 63) >> 6
    mark, gained, one = _ALL if distance & 2 else _NONE, _NONE, unsigned(1)
    for strip in range(strips):
        first, stop = _word_of(chart, top, strip << 6), _word_of(chart, bottom, strip << 6) + 1
        for word in range(unsigned(first), unsigned(stop)):
            own = old[word]
            beside = own << _ONE | own >> _ONE | old[word - one] | old[word + one]
            if strip > 0:
                beside |= old[word - stride] >> _LAST
            if strip + 1 < strips:
                beside |= old[word + stride] << _LAST
            fresh = beside & passable[word] & ~own
            new[word], gained = own | fresh, gained | fresh
            twos[word] |= fresh & mark
    return bool(gained != _NONE)


@inline
def _step_nearer(
    chart: Chart, hunter: Hunter, goal: tuple[int, int], reached: Array, twos: Array
) -> None:
    """Neighbours' distances differ by exactly 1, so two bits tell the nearer from the farther."""
    rows, cols = goal[0] - hunter.row, goal[1] - hunter.col
    nearer_has_two = _has(chart, twos, hunter.row, hunter.col) == ((rows + cols) & 1 == 1)
    down, across = 1 if rows > 0 else -1, 1 if cols > 0 else -1
    steps = (down, 0), (0, across), (0, -across), (-down, 0)
    if abs(cols) > abs(rows):  # Of equal ways, the one that looks straightest.
        steps = (0, across), (down, 0), (-down, 0), (0, -across)
    for step in steps:
        row, col = hunter.row + step[0], hunter.col + step[1]
        known = on_grid(chart, row, col) and _has(chart, reached, row, col)
        if known and _has(chart, twos, row, col) == nearer_has_two:
            hunter.row, hunter.col = row, col
            return
