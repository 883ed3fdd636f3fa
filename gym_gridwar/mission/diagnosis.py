"""Why a world cannot be solved."""

from dataclasses import replace

from gym_gridwar.mission.maps.routes import regions
from gym_gridwar.mission.optimum import solve
from gym_gridwar.mission.solver.bounds import FUEL, STEPS, TIME, UNREACHABLE, untimed_bounds
from gym_gridwar.mission.world import BUDGETS, MAX_AMOUNT, World

_MEASURES = {"timeout": TIME, "fuel": FUEL, "max_steps": STEPS}


def cause_of_failure(world: World) -> str:
    """For a world with no success: the first of terrain, budgets and enemies that rules it out."""
    numbers = regions(world.scenario.terrain)[0]
    if numbers[world.start] != numbers[world.target]:
        return "terrain: no passable way leads from the start to the target"
    calm = replace(world.scenario, enemies=())
    if plan := solve(replace(world, scenario=calm)):
        return f"enemies: with none, it takes time {plan.time}"
    ample = replace(calm, **dict.fromkeys(BUDGETS, MAX_AMOUNT))  # type: ignore[arg-type]
    least = untimed_bounds(replace(world, scenario=ample))[(0, *world.start, world.heading)]
    short = [
        f"{name} is {getattr(calm, name)} and it needs {least[measure]}"
        + " or more" * bool(least[measure] == UNREACHABLE)
        for name, measure in _MEASURES.items()
        if least[measure] > getattr(calm, name)
    ]
    return f"budgets: {'; '.join(short) or 'each covers some way, but no way fits them all'}"
