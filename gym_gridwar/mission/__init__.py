"""The vehicle mission. These names are public; the modules behind them are not."""

from typing import TYPE_CHECKING

from gym_gridwar.lazy import lazy_attributes
from gym_gridwar.mission.terms import Action, Heading, Outcome, Terrain, Zone
from gym_gridwar.mission.world import Cost, Costs, Enemy, Scenario, World
from gym_gridwar.mission.world_file import save_worlds

if TYPE_CHECKING:
    from gym_gridwar.mission.catalog import load_world, load_worlds
    from gym_gridwar.mission.env import MissionEnv, MissionVectorEnv
    from gym_gridwar.mission.generate import generate_worlds
    from gym_gridwar.mission.inspection import VehicleState
    from gym_gridwar.mission.optimum import pareto_front, solve
    from gym_gridwar.mission.search import Plan
    from gym_gridwar.mission.views import PLANES
else:
    __getattr__ = lazy_attributes(
        __name__,
        {
            "catalog": ["load_world", "load_worlds"],
            "env": ["MissionEnv", "MissionVectorEnv"],
            "generate": ["generate_worlds"],
            "inspection": ["VehicleState"],
            "optimum": ["pareto_front", "solve"],
            "search": ["Plan"],
            "views": ["PLANES"],
        },
    )

__all__ = [
    "PLANES",
    "Action",
    "Cost",
    "Costs",
    "Enemy",
    "Heading",
    "MissionEnv",
    "MissionVectorEnv",
    "Outcome",
    "Plan",
    "Scenario",
    "Terrain",
    "VehicleState",
    "World",
    "Zone",
    "generate_worlds",
    "load_world",
    "load_worlds",
    "pareto_front",
    "save_worlds",
    "solve",
]
