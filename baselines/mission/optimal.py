"""The policy that plays the exact optimum."""

from collections.abc import Sequence

from baselines.mission.planner import Planner
from gym_gridwar.mission import World, solve
from gym_gridwar.mission.solver import best_plans
from gym_gridwar.records import Array


class Optimal(Planner):
    """Plays the best success. `plan` is empty when the search has proved that there is none."""

    name = "optimal"

    def _make_plan(self, world: World, origin: Array) -> Sequence[int]:
        at_start = origin[0].steps == 0
        best = solve(world) if at_start else next(iter(best_plans(world, 1, origin)), None)
        return best.actions if best else ()
