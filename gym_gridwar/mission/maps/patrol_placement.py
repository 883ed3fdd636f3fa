"""Places patrols across routes, and checks that the worlds stay solvable."""

from contextlib import suppress

import numpy as np

from gym_gridwar.compiled.records import Array
from gym_gridwar.errors import SearchLimitError
from gym_gridwar.mission.maps.landscape import PortableRandom
from gym_gridwar.mission.solver.bounds import UNREACHABLE, cell_bounds
from gym_gridwar.mission.solver.plans import best_plans
from gym_gridwar.mission.solver.search import patrol_cycle, search
from gym_gridwar.mission.tables.records import Tables
from gym_gridwar.mission.world import Cell, Enemy, World, blocked_patrol_cell

SIDE_PER_ENEMY = 4  # By default, a map has one enemy for this many cells of its side.
_DAMAGE_RANGE = (5, 12)
_MAX_TRIES = 30
_LABELS_PER_CELL_OF_SIDE, _MIN_CAPACITY = 128, 2**13


def default_legs(side: int) -> tuple[int, int]:
    return 2, 3 if side < 30 else 4


def place_patrol(
    rows: tuple[str, ...],
    route: list[Cell],
    crossings: list[Cell],
    leg_range: tuple[int, int],
    taken: set[Cell],
    rng: PortableRandom,
) -> Enemy | None:
    """Return a patrol across `route`, often near a crossing, and add its square to `taken`."""
    for _ in range(_MAX_TRIES):
        leg = rng.randint(*leg_range)
        square = _square_through(_sample_route_cell(route, crossings, rng), leg, rng)
        position = max(row for row, _ in square), min(col for _, col in square)
        on_map = position[0] < len(rows) and position[1] >= 0
        if on_map and taken.isdisjoint(square) and not blocked_patrol_cell(rows, position, leg):
            taken.update(square)
            reach = rng.randint(1, 2), rng.randint(1, 2)
            return Enemy(position, leg, reach, rng.randint(*_DAMAGE_RANGE))
    return None


def is_solvable(world: World, tables: Tables, index: int, time_to_go: Array) -> bool:
    # Any success will do, and a search with an inflated heuristic finds one far sooner.
    inflated_bounds = cell_bounds(np.minimum(time_to_go * 3 // 2, UNREACHABLE))
    capacity = max(_MIN_CAPACITY, 1 << (_LABELS_PER_CELL_OF_SIDE * world.size).bit_length())
    with suppress(SearchLimitError):
        if search(tables, index, patrol_cycle(world.scenario), inflated_bounds, capacity):
            return True
    return bool(best_plans(world, 1))


def _sample_route_cell(route: list[Cell], crossings: list[Cell], rng: PortableRandom) -> Cell:
    index = int(len(route) * rng.uniform(0.2, 0.85))
    if rng.random() < 0.5:
        cells = set(route)
        crossing_cells = [
            (row + down, col + across)
            for row, col in crossings
            for down, across in ((0, 0), (1, 0), (0, 1), (-1, 0), (0, -1))
            if (row + down, col + across) in cells
        ]
        if crossing_cells:
            index = route.index(rng.choice(crossing_cells)) + rng.randint(-4, 4)
    return route[min(max(index, 0), len(route) - 1)]


def _square_through(cell: Cell, leg: int, rng: PortableRandom) -> list[Cell]:
    """Return the cells on the edge of a random square that passes through `cell`."""
    edge = [(step, side) for step in range(leg + 1) for side in (0, leg)]
    edge += [(side, step) for step in range(1, leg) for side in (0, leg)]
    down, across = rng.choice(edge)
    return [(cell[0] - down + row, cell[1] - across + col) for row, col in edge]
