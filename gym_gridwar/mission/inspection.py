"""What the mission's and the hunt's envs tell of their worlds and vehicles."""

from abc import abstractmethod
from typing import NamedTuple, TypeVar

from gym_gridwar.compiled.alias_sampling import UNIFORM, alias_table, check_weights
from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.base import BaseEnv
from gym_gridwar.envs.game import Game
from gym_gridwar.mission.world import World
from gym_gridwar.mission.world_set import WorldSet


class VehicleState(NamedTuple):
    """The vehicle as a planner sees it.

    It has its `row`, `col` and `heading`; the `time` and the `steps` spent; the `fuel` and the
    `resistance` left; its `last_action`, and its `outcome`. The order is that of the rules' record.
    """

    row: int
    col: int
    time: int
    fuel: int
    resistance: int
    steps: int
    heading: int
    last_action: int
    outcome: int


class VehicleGame(Game):
    worlds: WorldSet
    world_table = UNIFORM

    def weigh(self, weights: object) -> None:
        self.weights = check_weights("world_weights", weights, len(self.worlds), "worlds")
        self.world_table = UNIFORM if self.weights is None else alias_table(self.weights)

    @abstractmethod
    def action_masks(self, slots: Array) -> Array: ...


V = TypeVar("V", bound=VehicleGame)


class ManyVehicles(BaseEnv[V]):
    @property
    def worlds(self) -> WorldSet:
        return self.game.worlds

    @property
    def world_weights(self) -> Array | None:
        """In proportion to these, one for each of `worlds`, episodes draw their worlds. With None
        they draw evenly. It may be assigned at any time.
        """
        return self._weights()

    @world_weights.setter
    def world_weights(self, weights: object) -> None:
        self._weigh(weights)

    def action_masks(self) -> Array:
        """Which of its actions are open to each env's vehicle. Only forward is ever closed."""
        self._need_reset("action_masks()")
        return self.game.action_masks(self.slots)


class OneVehicle(ManyVehicles[V]):
    @property
    def world(self) -> World:
        """The world of the present episode."""
        self._need_reset("reading world")
        return self.worlds[int(self.headers["world"][0])]

    @property
    def vehicle(self) -> VehicleState:
        """The true state of the vehicle, which is more than its sensors tell."""
        self._need_reset("reading vehicle")
        return VehicleState(*self.headers["vehicle"].item(0))

    def action_masks(self) -> Array:
        """Which actions are open. Only forward is ever closed: off the grid, or impassable."""
        mask: Array = super().action_masks()[0]
        return mask
