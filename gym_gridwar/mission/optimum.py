"""What can be achieved in a world, exactly."""

from gym_gridwar._util.memo import memoized
from gym_gridwar.errors import SearchLimitError
from gym_gridwar.mission.maps.catalog import WorldSpec, load_world
from gym_gridwar.mission.solver.plans import FULL_ROOM, best_plans
from gym_gridwar.mission.solver.search import Plan
from gym_gridwar.mission.world import World
from gym_gridwar.mission.world_set import WorldSet


def solve(world: WorldSpec) -> Plan | None:
    """The best success in `world`: least time, then most fuel, then most resistance.

    None proves that there is none. It raises `SearchLimitError`, and never guesses, if the search
    outgrows about 1 GB.
    """
    if isinstance(answer := _answer(load_world(world)), str):
        raise SearchLimitError(answer)
    return answer


def pareto_front(world: WorldSpec) -> list[Plan]:
    """A plan for each result in `world` that no success beats in time, fuel and resistance at once.

    They come in the paper's order, so the first is `solve`'s. The limit is as for `solve`.
    """
    return best_plans(load_world(world), FULL_ROOM)


@memoized(
    32,
    lambda answer: 1000 + 8 * len(getattr(answer, "actions", ())),
    key=lambda world: (world.name, WorldSet([world])._fingerprint),  # A world would hold its map.
)
def _answer(world: World) -> Plan | str | None:
    """Text if it gave up, which takes longest of all to find out."""
    try:
        return next(iter(best_plans(world, 1)), None)
    except SearchLimitError as error:
        return str(error)
