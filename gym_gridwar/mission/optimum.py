"""Exact optimal plans, and the best times of a set of worlds."""

from dataclasses import replace

import numpy as np

from gym_gridwar.compiled.cache import load_from_cache, save_to_cache
from gym_gridwar.compiled.records import Array
from gym_gridwar.errors import SearchLimitError
from gym_gridwar.mission.maps.catalog import WorldSpec, load_world
from gym_gridwar.mission.solver.plans import FULL_CAPACITY, best_plans
from gym_gridwar.mission.solver.search import Plan
from gym_gridwar.mission.world import World
from gym_gridwar.mission.world_set import WorldSet
from gym_gridwar.utils.caching import lru_cached

NO_SUCCESS, TOO_HARD, UNSOLVED = -1, -2, -3  # Codes that stand in for a best time.


def solve(world: WorldSpec) -> Plan | None:
    """Return the best plan for `world`: least time, then most fuel, then most resistance.

    None proves that the world is unsolvable. A search that needs more than about 1 GB raises
    `SearchLimitError`; the result is never a guess.
    """
    loaded = load_world(world)
    if isinstance(solution := _cached_solution(loaded), str):
        raise SearchLimitError(solution)
    return None if solution is None else replace(solution).with_world(loaded)


def pareto_front(world: WorldSpec) -> list[Plan]:
    """Return a plan for each Pareto-optimal result of time, fuel and resistance in `world`.

    The plans are ranked as in the paper, so the first is `solve`'s. `solve`'s memory limit applies.
    """
    loaded = load_world(world)
    return [plan.with_world(loaded) for plan in best_plans(loaded, FULL_CAPACITY)]


class Optima:
    """The best time of each of `worlds`, solved on first use and then cached on the `WorldSet`."""

    def __init__(self, worlds: WorldSet) -> None:
        self._worlds = worlds
        self._cache_name = f"{worlds._cache_name}-optima" if worlds._cache_name else None
        if worlds._optima is None and self._cache_name:
            worlds._optima = load_from_cache(self._cache_name, best_plans)
        if worlds._optima is None:
            worlds._optima = np.full(len(worlds), UNSOLVED)
        self._times = worlds._optima
        self._stored = self._times.copy()

    @property
    def best_times(self) -> Array:
        return np.array(self._times)

    def knows(self, index: int) -> bool:
        return bool(self._times[index] != UNSOLVED)

    def __getitem__(self, index: int) -> int:
        if not self.knows(index):
            solution = _cached_solution(self._worlds[index])
            if isinstance(solution, Plan):
                self._times[index] = solution.time
            else:
                self._times[index] = NO_SUCCESS if solution is None else TOO_HARD
        return int(self._times[index])

    def __setitem__(self, index: int, time: int) -> None:
        self._times[index] = time

    def store(self) -> None:
        """Save the times of a default pool to disk, for later processes."""
        if self._cache_name and (self._times != self._stored).any():
            save_to_cache(self._cache_name, best_plans, self._times)
            self._stored = self._times.copy()


@lru_cached(
    32,
    lambda solution: 1000 + 8 * len(getattr(solution, "actions", ())),
    key=lambda world: (world.name, WorldSet([world]).fingerprint),  # Keeps no map alive.
)
def _cached_solution(world: World) -> Plan | str | None:
    """A search that gives up is the slowest kind, so its error message is cached too."""
    try:
        return next(iter(best_plans(world, 1)), None)
    except SearchLimitError as error:
        return str(error)
