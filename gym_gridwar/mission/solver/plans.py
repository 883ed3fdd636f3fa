"""The exact optimum of a world."""

import math
from contextlib import suppress

from gym_gridwar.compiled.records import Array
from gym_gridwar.errors import SearchLimitError
from gym_gridwar.mission.solver.bounds import timed_bounds, timed_shape, untimed_bounds
from gym_gridwar.mission.solver.search import Plan, patrol_cycle, search
from gym_gridwar.mission.tables.build import build_tables
from gym_gridwar.mission.world import World

_QUICK_ROOM = 2**18
FULL_ROOM = 2**24  # About 1 GB, touched only as far as it is used.
_MAX_TIMED_BOUNDS = 2**26  # 256 MB.


def best_plans(world: World, wanted: int, origin: Array | None = None) -> list[Plan]:
    """As `search`, with bounds as good as the world turns out to need."""
    tables, cycle = build_tables([world]), patrol_cycle(world.scenario)
    bounds = untimed_bounds(world)
    with suppress(SearchLimitError):
        return search(tables, 0, cycle, bounds, _QUICK_ROOM, origin=origin, wanted=wanted)
    if math.prod(timed_shape(world)) <= _MAX_TIMED_BOUNDS:
        bounds = timed_bounds(world, tables)
    try:
        return search(tables, 0, cycle, bounds, FULL_ROOM, origin=origin, wanted=wanted)
    except SearchLimitError as error:
        raise SearchLimitError(f"{world.name} is too hard to solve exactly: {error}") from None
