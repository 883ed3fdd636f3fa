from .agent.views import PLANES as PLANES
from .constants import (
    Action as Action,
    Heading as Heading,
    Outcome as Outcome,
    Terrain as Terrain,
    Zone as Zone,
)
from .env import (
    MissionEnv as MissionEnv,
    MissionVectorEnv as MissionVectorEnv,
    VehicleState as VehicleState,
)
from .maps.add_patrols import add_patrols as add_patrols
from .maps.catalog import load_world as load_world, load_worlds as load_worlds
from .maps.generate import Difficulty as Difficulty, generate_worlds as generate_worlds
from .maps.world_file import save_worlds as save_worlds
from .optimal_actions import Advice as Advice, oracle as oracle
from .optimum import pareto_front as pareto_front, solve as solve
from .solver.search import Plan as Plan
from .world import (
    Cost as Cost,
    Costs as Costs,
    Enemy as Enemy,
    Scenario as Scenario,
    World as World,
)
