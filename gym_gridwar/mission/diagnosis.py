"""Explains why a world cannot be solved."""

from dataclasses import replace

from gym_gridwar.mission.maps.routes import regions
from gym_gridwar.mission.optimum import solve
from gym_gridwar.mission.solver.bounds import FUEL, STEPS, TIME, UNREACHABLE, untimed_bounds
from gym_gridwar.mission.world import BUDGETS, MAX_AMOUNT, World

_MEASURES = {"timeout": TIME, "fuel": FUEL, "max_steps": STEPS}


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
