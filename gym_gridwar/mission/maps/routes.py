"""The fastest routes over a terrain, if there were no enemies and turns were free."""

from typing import NamedTuple

import numpy as np

from gym_gridwar.compiled.heap import pop, push
from gym_gridwar.compiled.jit import kernel
from gym_gridwar.compiled.records import Array
from gym_gridwar.mission.constants import HEADINGS
from gym_gridwar.mission.rules import forward_step, is_passable
from gym_gridwar.mission.solver.bounds import UNREACHABLE
from gym_gridwar.mission.world import Cell, Costs

_TIME_COSTS = np.array([cost.time for cost in Costs()])


class Routes(NamedTuple):
    """The fastest route from every cell to its target, at the default costs."""

    time_to_go: Array
    next_cell: Array  # Maps a cell's flat index to that of the next cell, or to -1 at the target.
    targets: Array  # Maps a cell's flat index to that of its target.

    def route(self, start: Cell) -> list[Cell]:
        """Return the cells from `start` to the target, which must be reachable."""
        cols, next_cell = self.time_to_go.shape[1], self.next_cell.data
        route, cell = [], start[0] * cols + start[1]
        while cell >= 0:
            route.append(divmod(cell, cols))
            cell = next_cell[cell]
        return route


def routes_to(terrain: Array, target: Cell) -> Routes:
    index = target[0] * terrain.shape[1] + target[1]
    return _find_routes(terrain, index, index + 1)


def regions(terrain: Array) -> tuple[Array, int]:
    """Return the id of each cell's connected region (-1 if impassable), and the longest time from
    any cell to its region's first cell. No two cells of a region are over twice that time apart.
    """
    times, _, targets = _find_routes(terrain, 0, terrain.size)
    reached = times < UNREACHABLE
    return np.where(reached, targets.reshape(times.shape), -1), int(times[reached].max(initial=0))


def _find_routes(terrain: Array, first: int, stop: int) -> Routes:
    routes = Routes(np.full(terrain.shape, UNREACHABLE), *np.empty((2, terrain.size), np.int64))
    _dijkstra(np.array(terrain), first, stop, np.empty((terrain.size + 1, 2), np.int64), routes)
    return routes


@kernel
def _dijkstra(terrain: Array, first: int, stop: int, heap: Array, routes: Routes) -> None:
    """Search outward from each cell in the flat range `first:stop` that is not yet reached."""
    (rows, cols), (time_to_go, next_cell, targets) = terrain.shape, routes
    for target in range(first, stop):
        row, col = divmod(target, cols)
        if not is_passable(terrain[row, col]) or time_to_go[row, col] != UNREACHABLE:
            continue
        time_to_go[row, col], next_cell[target] = 0, -1
        heap_size = push(heap, 0, _TIME_COSTS[terrain[row, col]], target)
        while heap_size > 0:
            # A cell costs the same from every side, so the first route to reach it is the fastest.
            time, cell, heap_size = pop(heap, heap_size)
            targets[cell] = target
            for heading in range(HEADINGS):
                down, across = forward_step(heading)
                row, col = cell // cols + down, cell % cols + across
                is_open = 0 <= row < rows and 0 <= col < cols and is_passable(terrain[row, col])
                if is_open and time_to_go[row, col] == UNREACHABLE:
                    time_to_go[row, col], next_cell[row * cols + col] = time, cell
                    time_through = time + _TIME_COSTS[terrain[row, col]]
                    heap_size = push(heap, heap_size, time_through, row * cols + col)
