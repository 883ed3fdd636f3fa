"""What can be achieved in a world, exactly."""

import functools

from gym_gridwar.mission.maps.catalog import WorldSpec, load_world
from gym_gridwar.mission.solver.plans import FULL_ROOM, best_plans
from gym_gridwar.mission.solver.search import Plan
from gym_gridwar.mission.world import World


def solve(world: WorldSpec) -> Plan | None:
    """The best success in `world`: least time, then most fuel, then most resistance.

    None proves that there is none. It raises `SearchLimitError`, and never guesses, if the search
    outgrows about 1 GB.
    """
    return _solve(load_world(world))


def pareto_front(world: WorldSpec) -> list[Plan]:
    """A plan for each result in `world` that no success beats in time, fuel and resistance at once.

    They come in the paper's order, so the first is `solve`'s. The limit is as for `solve`.
    """
    return best_plans(load_world(world), FULL_ROOM)


@functools.lru_cache(maxsize=2**14)
def _solve(world: World) -> Plan | None:
    return next(iter(best_plans(world, 1)), None)
