"""`GridWar/Hunt-v0`. The envs check input and call the kernels, which hold the rules."""

from typing import Any

from pettingzoo import ParallelEnv

from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.multi_agent import MultiVectorEnv
from gym_gridwar.envs.options import MultiVectorOptions, ParallelOptions, env_options
from gym_gridwar.envs.parallel import ParallelGameEnv
from gym_gridwar.hunt.game import HuntGame
from gym_gridwar.hunt.options import HuntOptions
from gym_gridwar.mission.env import HasOneVehicle, HasVehicles
from gym_gridwar.mission.maps.catalog import WorldSpec
from gym_gridwar.mission.world import Cell
from gym_gridwar.utils.options import split_options


class HasHunts(HasVehicles[HuntGame]):
    """A mixin for every env whose game is a hunt."""

    @property
    def enemy_pace(self) -> float:
        """The share of steps in which the enemies can move."""
        return self.game.enemy_pace


class HasOneHunt(HasHunts, HasOneVehicle[HuntGame]):
    """A mixin for an env that plays one hunt at a time."""

    @property
    def enemies(self) -> list[Cell]:
        """The cell of each enemy in the current world."""
        self._need_reset("reading enemies")
        return self.game.enemy_cells(self.slots[0])


@env_options(HuntOptions, ParallelOptions)
class HuntEnv(HasOneHunt, ParallelGameEnv[HuntGame], ParallelEnv[str, Array, Any]):  # type: ignore[misc]
    """The vehicle mission, against enemies that are agents too. See docs/environments/hunt.md."""

    def __init__(self, world: WorldSpec | None = None, **options: Any) -> None:
        hunt, parallel = split_options({"world": world, **options}, HuntOptions, ParallelOptions)
        super().__init__(HuntGame(hunt), parallel)
        self.metadata["name"] = "hunt_v0"

    def _info_dict(self, record: tuple[Any, ...]) -> dict[str, Any]:
        outcome, time, fuel, resistance, is_success, world, active = record
        return {
            "outcome": outcome,
            "time": time,
            "fuel": fuel,
            "resistance": resistance,
            "is_success": is_success,
            "world": world,
            "active": active,
        }


@env_options(HuntOptions, MultiVectorOptions)
class HuntVectorEnv(HasHunts, MultiVectorEnv[HuntGame]):
    """A batch of hunts, with arrays of shape (envs, agents, ...).

    Args:
        num_envs: The number of envs.
    """

    def __init__(self, num_envs: int = 1, world: WorldSpec | None = None, **options: Any) -> None:
        hunt, vector = split_options({"world": world, **options}, HuntOptions, MultiVectorOptions)
        super().__init__(HuntGame(hunt), num_envs, vector)
