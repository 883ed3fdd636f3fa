"""The policy that plays the exact optimum."""

from collections.abc import Sequence

from baselines.mission.planner import Planner
from gym_gridwar.compiled.records import Array
from gym_gridwar.mission import World
from gym_gridwar.mission.solver.search import best_plans


class Optimal(Planner):
    """Plays the optimal plan. `plan` is empty if the search proved the world unsolvable."""

    name = "optimal"

    def _make_plan(self, world: World, origin: Array) -> Sequence[int]:
        plans = best_plans(world, 1, origin)
        return plans[0].actions if plans else ()
