"""The vehicle mission. These names are public; the modules behind them are not."""

from typing import TYPE_CHECKING

from gym_gridwar._util.lazy import lazy_attributes
from gym_gridwar.mission.constants import Action, Heading, Outcome, Terrain, Zone
from gym_gridwar.mission.maps.world_file import save_worlds
from gym_gridwar.mission.world import Cost, Costs, Enemy, Scenario, World

if TYPE_CHECKING:
    from gym_gridwar.mission.agent.views import PLANES
    from gym_gridwar.mission.env import MissionEnv, MissionVectorEnv
    from gym_gridwar.mission.inspection import VehicleState
    from gym_gridwar.mission.maps.catalog import load_world, load_worlds
    from gym_gridwar.mission.maps.generate import generate_worlds
    from gym_gridwar.mission.optimum import pareto_front, solve
    from gym_gridwar.mission.solver.search import Plan
else:
    __getattr__ = lazy_attributes(
        __name__,
        {
            "maps.catalog": ["load_world", "load_worlds"],
            "env": ["MissionEnv", "MissionVectorEnv"],
            "maps.generate": ["generate_worlds"],
            "inspection": ["VehicleState"],
            "optimum": ["pareto_front", "solve"],
            "solver.search": ["Plan"],
            "agent.views": ["PLANES"],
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
