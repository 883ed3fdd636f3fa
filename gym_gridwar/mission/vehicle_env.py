"""What the envs of the mission and the hunt tell about their worlds and vehicles."""

from typing import NamedTuple, TypeVar

from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.base import BaseEnv
from gym_gridwar.envs.vector import NativeVectorEnv
from gym_gridwar.mission.game import VehicleGame
from gym_gridwar.mission.world import World
from gym_gridwar.mission.world_set import WorldSet

V = TypeVar("V", bound=VehicleGame)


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


class HasVehicles(BaseEnv[V]):
    """A mixin for every env whose game has a vehicle."""

    @property
    def worlds(self) -> WorldSet:
        """The worlds that episodes sample from."""
        return self.game.worlds

    @property
    def world_weights(self) -> Array | None:
        """The sampling weight of each of `worlds`, or None for uniform. It may be assigned."""
        return self._get_weights()

    @world_weights.setter
    def world_weights(self, weights: object) -> None:
        self._set_weights(weights)

    def action_masks(self) -> Array:
        """Return which actions each env's vehicle may take. Only forward is ever masked."""
        self._need_reset("action_masks()")
        return self.game.action_masks(self.slots)


class HasOneVehicle(HasVehicles[V]):
    """A mixin for an env that plays one game at a time."""

    @property
    def world(self) -> World:
        """The world of the current episode."""
        self._need_reset("reading world")
        return self.worlds[int(self.headers["world"][0])]

    @property
    def vehicle(self) -> VehicleState:
        """The true state of the vehicle, which is more than its sensors tell."""
        self._need_reset("reading vehicle")
        return VehicleState(*self.headers["vehicle"].item(0))

    def action_masks(self) -> Array:
        """Return which actions are allowed. Forward is masked before an edge or an obstacle."""
        mask: Array = super().action_masks()[0]
        return mask


class VehicleVectorEnv(HasVehicles[V], NativeVectorEnv[V]):
    """A vector env with a vehicle in each env."""
