"""Exact optimal plans, why a world has none, and the best times of a set of worlds."""

from dataclasses import replace

import numpy as np

from gym_gridwar.compiled.batch import NO_LIMIT
from gym_gridwar.compiled.records import Array
from gym_gridwar.errors import SearchLimitError
from gym_gridwar.mission.maps import pool_cache
from gym_gridwar.mission.maps.catalog import WorldSpec, load_world
from gym_gridwar.mission.maps.routes import regions
from gym_gridwar.mission.solver.bounds import FUEL, STEPS, TIME, UNREACHABLE, untimed_bounds
from gym_gridwar.mission.solver.search import FULL_CAPACITY, Plan, best_plans
from gym_gridwar.mission.world import BUDGETS, MAX_AMOUNT, World
from gym_gridwar.mission.world_set import WorldSet
from gym_gridwar.utils.caching import lru_cached

NO_SUCCESS, TOO_HARD, UNSOLVED = -1, -2, -3  # Codes that stand in for a best time.

_MEASURES = {"timeout": TIME, "fuel": FUEL, "max_steps": STEPS}


def solve(world: WorldSpec) -> Plan | None:
    """Return the best plan for `world`: least time, then most fuel, then most resistance.

    None proves that the world is unsolvable. A search that reaches its limit of work or memory
    raises `SearchLimitError`; the result is never a guess.
    """
    loaded = load_world(world)
    if isinstance(solution := _cached_solution(loaded), str):
        raise SearchLimitError(solution)
    return None if solution is None else replace(solution).with_world(loaded)


def pareto_front(world: WorldSpec) -> list[Plan]:
    """Return a plan for each Pareto-optimal result of time, fuel and resistance in `world`.

    The plans are ranked as in the paper, so the first is `solve`'s. `solve`'s limits apply.
    """
    loaded = load_world(world)
    return [plan.with_world(loaded) for plan in best_plans(loaded, FULL_CAPACITY)]


def with_step_limit(world: World, limit: int) -> World:
    """Return `world` as it is played in an env that truncates episodes after `limit` steps."""
    if limit >= world.scenario.max_steps:
        return world
    return replace(world, scenario=replace(world.scenario, max_steps=limit))


def cause_of_failure(world: World) -> str:
    """Return what makes `world` unsolvable. Terrain is checked first, then budgets and enemies."""
    region_ids = regions(world.scenario.terrain)[0]
    if region_ids[world.start] != region_ids[world.target]:
        return "terrain: no passable way leads from the start to the target"
    no_enemies = replace(world.scenario, enemies=())
    if plan := solve(replace(world, scenario=no_enemies)):
        return f"enemies: with none, it takes time {plan.time}"
    unlimited = replace(no_enemies, **dict.fromkeys(BUDGETS, MAX_AMOUNT))  # type: ignore[arg-type]
    needed = untimed_bounds(replace(world, scenario=unlimited))[(0, *world.start, world.heading)]
    shortfalls = []
    for name, measure in _MEASURES.items():
        if needed[measure] > (budget := getattr(no_enemies, name)):
            or_more = " or more" if needed[measure] == UNREACHABLE else ""
            shortfalls.append(f"{name} is {budget} and it needs {needed[measure]}{or_more}")
    return f"budgets: {'; '.join(shortfalls) or 'each covers some way, but no way fits them all'}"


class Optima:
    """The best time of each of `worlds` within `limit` steps, solved on first use.

    The times are cached on the `WorldSet`, unless the limit cuts some world's episodes short.
    """

    def __init__(self, worlds: WorldSet, limit: int = NO_LIMIT) -> None:
        if limit < worlds.tables.worlds["max_steps"].max():
            worlds = WorldSet(worlds)  # A new set has no cached times.
        self._worlds, self._limit = worlds, limit
        if worlds._optima is None and worlds._is_pool:
            worlds._optima = pool_cache.load(worlds.fingerprint, best_plans)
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
            solution = _cached_solution(with_step_limit(self._worlds[index], self._limit))
            if isinstance(solution, Plan):
                self._times[index] = solution.time
            else:
                self._times[index] = NO_SUCCESS if solution is None else TOO_HARD
        return int(self._times[index])

    def __setitem__(self, index: int, time: int) -> None:
        self._times[index] = time

    def store(self) -> None:
        """Save the times of a generated pool to disk, for later processes."""
        if self._worlds._is_pool and (self._times != self._stored).any():
            pool_cache.save(self._worlds.fingerprint, best_plans, self._times)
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
