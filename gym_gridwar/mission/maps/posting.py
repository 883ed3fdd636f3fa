"""Puts patrols across the routes of journeys, and checks that those can still be made."""

from contextlib import suppress

import numpy as np

from gym_gridwar.compiled.records import Array
from gym_gridwar.errors import SearchLimitError
from gym_gridwar.mission.maps.landscape import Dice
from gym_gridwar.mission.solver.bounds import UNREACHABLE, cell_bounds
from gym_gridwar.mission.solver.plans import best_plans
from gym_gridwar.mission.solver.search import patrol_cycle, search
from gym_gridwar.mission.tables.records import Tables
from gym_gridwar.mission.world import Cell, Enemy, World, blocked_patrol_cell

CELLS_OF_SIDE_PER_ENEMY = 4
_DAMAGE = (5, 12)
_TRIES = 30
_LABELS_PER_CELL_OF_SIDE, _LEAST_ROOM = 128, 2**13


def usual_legs(side: int) -> tuple[int, int]:
    return 2, 3 if side < 30 else 4


def patrol_across(
    rows: tuple[str, ...],
    route: list[Cell],
    crossings: list[Cell],
    legs: tuple[int, int],
    taken: set[Cell],
    dice: Dice,
) -> Enemy | None:
    """One that cuts `route`, often beside one of `crossings`. It adds its square to `taken`."""
    for _ in range(_TRIES):
        leg = dice.whole(*legs)
        beat = _beat_through(_post_on(route, crossings, dice), leg, dice)
        position = max(row for row, _ in beat), min(col for _, col in beat)
        on_map = position[0] < len(rows) and position[1] >= 0
        if on_map and taken.isdisjoint(beat) and not blocked_patrol_cell(rows, position, leg):
            taken.update(beat)
            return Enemy(position, leg, (dice.whole(1, 2), dice.whole(1, 2)), dice.whole(*_DAMAGE))
    return None


def is_solvable(world: World, tables: Tables, index: int, time_to_go: Array) -> bool:
    # Any success will do, and a search that overrates the way ahead finds one far sooner.
    hasty = cell_bounds(np.minimum(time_to_go * 3 // 2, UNREACHABLE))
    room = max(_LEAST_ROOM, 1 << (_LABELS_PER_CELL_OF_SIDE * world.size).bit_length())
    with suppress(SearchLimitError):
        if search(tables, index, patrol_cycle(world.scenario), hasty, room):
            return True
    return bool(best_plans(world, 1))


def _post_on(route: list[Cell], crossings: list[Cell], dice: Dice) -> Cell:
    spot = int(len(route) * dice.between(0.2, 0.85))
    if dice.fraction() < 0.5:
        cells = set(route)
        gates = [
            (row + down, col + across)
            for row, col in crossings
            for down, across in ((0, 0), (1, 0), (0, 1), (-1, 0), (0, -1))
            if (row + down, col + across) in cells
        ]
        if gates:
            spot = route.index(gates[dice.whole(0, len(gates) - 1)]) + dice.whole(-4, 4)
    return route[min(max(spot, 0), len(route) - 1)]


def _beat_through(post: Cell, leg: int, dice: Dice) -> list[Cell]:
    """The cells on the edge of a square that has `post` among them."""
    edge = [(step, side) for step in range(leg + 1) for side in (0, leg)]
    edge += [(side, step) for step in range(1, leg) for side in (0, leg)]
    down, across = edge[dice.whole(0, len(edge) - 1)]
    return [(post[0] - down + row, post[1] - across + col) for row, col in edge]
