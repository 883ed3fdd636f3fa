"""The fastest ways over a terrain, if there were no enemies and turns were free."""

from typing import NamedTuple

import numpy as np

from gym_gridwar.compiled.heap import pop, push
from gym_gridwar.compiled.jit import kernel, noinline
from gym_gridwar.compiled.records import Array
from gym_gridwar.mission.constants import HEADINGS
from gym_gridwar.mission.rules import forward_step, is_passable
from gym_gridwar.mission.solver.bounds import UNREACHABLE
from gym_gridwar.mission.world import Cell, Costs

_TIME_COSTS = np.array([cost.time for cost in Costs()])


class Routes(NamedTuple):
    """From every cell to one target, at the usual costs."""

    time_to_go: Array
    onward: Array  # By a cell's flat index, the next one's; -1 at the target.

    def route(self, start: Cell) -> list[Cell]:
        """It must have a way to the target."""
        cols, after = self.time_to_go.shape[1], self.onward.data
        route, cell = [], start[0] * cols + start[1]
        while cell >= 0:
            route.append(divmod(cell, cols))
            cell = after[cell]
        return route


def routes_to(terrain: Array, target: Cell) -> Routes:
    routes, heap = _blank(terrain)
    _spread_from(np.array(terrain), target[0] * terrain.shape[1] + target[1], heap, routes)
    return routes


def regions(terrain: Array) -> tuple[Array, int]:
    """For each cell the number of its connected region, or -1; and the longest of the times from
    a cell to its region's first. No two cells of a region are more than twice that apart.
    """
    (routes, heap), numbers = _blank(terrain), np.full(terrain.size, -1)
    _spread_everywhere(np.array(terrain), heap, routes, numbers)
    times = routes.time_to_go
    return numbers.reshape(terrain.shape), int(times[times < UNREACHABLE].max(initial=0))


def _blank(terrain: Array) -> tuple[Routes, Array]:
    routes = Routes(np.full(terrain.shape, UNREACHABLE), np.empty(terrain.size, np.int64))
    return routes, np.empty((terrain.size + 1, 2), np.int64)


@kernel
def _spread_from(terrain: Array, target: int, heap: Array, routes: Routes) -> None:
    _spread(terrain, target, heap, routes)


@kernel
def _spread_everywhere(terrain: Array, heap: Array, routes: Routes, numbers: Array) -> None:
    cols = terrain.shape[1]
    for cell in range(len(numbers)):
        if is_passable(terrain[cell // cols, cell % cols]):
            if routes.time_to_go[cell // cols, cell % cols] == UNREACHABLE:
                _spread(terrain, cell, heap, routes)
                numbers[cell] = cell
            known = cell
            while numbers[known] < 0:
                known = routes.onward[known]
            on_the_way = cell
            while on_the_way != known:
                numbers[on_the_way], on_the_way = numbers[known], routes.onward[on_the_way]


@noinline
def _spread(terrain: Array, target: int, heap: Array, routes: Routes) -> None:
    """Dijkstra's algorithm over cells."""
    (rows, cols), (time_to_go, onward) = terrain.shape, routes
    time_to_go[target // cols, target % cols], onward[target] = 0, -1
    waiting = push(heap, 0, _TIME_COSTS[terrain[target // cols, target % cols]], target)
    while waiting > 0:
        # A cell costs the same from every side, so the first offer that a cell gets is its best.
        offer, cell, waiting = pop(heap, waiting)
        for heading in range(HEADINGS):
            down, across = forward_step(heading)
            row, col = cell // cols + down, cell % cols + across
            inside = 0 <= row < rows and 0 <= col < cols
            if inside and is_passable(terrain[row, col]) and time_to_go[row, col] == UNREACHABLE:
                time_to_go[row, col], onward[row * cols + col] = offer, cell
                further = offer + _TIME_COSTS[terrain[row, col]]
                waiting = push(heap, waiting, further, row * cols + col)
