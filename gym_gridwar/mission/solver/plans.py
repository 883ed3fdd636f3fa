"""Finds a world's exact optimum, with more memory and tighter bounds if a search needs them."""

import math
from contextlib import suppress
from functools import partial

from gym_gridwar.compiled.records import Array
from gym_gridwar.errors import SearchLimitError
from gym_gridwar.mission.solver.bounds import timed_bounds, timed_shape, untimed_bounds
from gym_gridwar.mission.solver.search import Plan, patrol_cycle, search
from gym_gridwar.mission.tables.build import build_tables
from gym_gridwar.mission.world import World

_FIRST_CAPACITY = 2**12  # Most searches fit, and end sooner than a larger table could be cleared.
_QUICK_CAPACITY = 2**18
FULL_CAPACITY = 2**24  # About 1 GB, touched only as far as it is used.
_MAX_TIMED_BOUNDS = 2**26  # 256 MB.


class Solver:
    """Searches one world repeatedly, reusing its tables and its bounds."""

    def __init__(self, world: World) -> None:
        self._world, self._tables = world, build_tables([world])
        self._cycle, self._bounds = patrol_cycle(world.scenario), untimed_bounds(world)

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in (*self._tables, self._bounds))

    def plans(self, max_plans: int, origin: Array | None = None) -> list[Plan]:
        """Return what `search` returns, retrying with more capacity until the search fits."""
        world, bounds = self._world, self._bounds
        attempt = partial(search, self._tables, 0, self._cycle, origin=origin, max_plans=max_plans)
        for capacity in (min(_FIRST_CAPACITY, _QUICK_CAPACITY), _QUICK_CAPACITY):
            with suppress(SearchLimitError):
                return attempt(bounds, capacity)
        if math.prod(timed_shape(world)) <= _MAX_TIMED_BOUNDS:
            bounds = timed_bounds(world, self._tables)
        try:
            return attempt(bounds, FULL_CAPACITY)
        except SearchLimitError as error:
            raise SearchLimitError(f"{world.name} is too hard to solve exactly: {error}") from None


def best_plans(world: World, max_plans: int, origin: Array | None = None) -> list[Plan]:
    return Solver(world).plans(max_plans, origin)
