"""A* on the static game (section 3.4 of the paper)."""

from collections.abc import Sequence

import numpy as np

from baselines.mission.planner import Planner
from gym_gridwar.compiled.records import Array
from gym_gridwar.errors import SearchLimitError
from gym_gridwar.mission import World
from gym_gridwar.mission.constants import PASSABLE_TERRAINS
from gym_gridwar.mission.solver.bounds import UNREACHABLE, cell_bounds
from gym_gridwar.mission.solver.search import best_plans, search
from gym_gridwar.mission.tables.build import build_tables

_MAX_LABELS = 2**20


class AStar(Planner):
    """Plans as if the enemies never moved, and then plays that plan whether they move or not."""

    name = "astar"

    def _make_plan(self, world: World, origin: Array) -> Sequence[int]:
        return static_route(world, origin)


def static_route(world: World, origin: Array) -> tuple[int, ...]:
    """Return the static game's fastest route, or () if there is none. Ties go to less fuel."""
    static = world.static()
    try:
        plans = search(build_tables([static]), 0, 1, _euclidean(world), _MAX_LABELS, origin=origin)
    except SearchLimitError:
        # On a huge map the Euclidean heuristic is too weak. A tighter one finds the same optimum.
        plans = best_plans(static, 1, origin)
    return plans[0].actions if plans else ()


def _euclidean(world: World) -> Array:
    rows, cols = np.indices(world.scenario.shape)
    distance = np.sqrt((rows - world.target[0]) ** 2 + (cols - world.target[1]) ** 2)
    cheapest = min(cost.time for cost in list(world.scenario.costs)[:PASSABLE_TERRAINS])
    return cell_bounds(np.minimum(distance.astype(np.int64) * cheapest, UNREACHABLE))
