"""The mission's Gymnasium envs, and the mixins that they share with the hunt's envs.

The envs check input and call the kernels, which hold the rules.
"""

import functools
from typing import Any, NamedTuple, TypeVar

import numpy as np
from gymnasium import Env, spaces
from gymnasium.vector import VectorEnv

from gym_gridwar.compiled.batch import NO_LIMIT
from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.base import FLOAT32, BaseEnv
from gym_gridwar.envs.options import EnvOptions, VectorOptions, env_options
from gym_gridwar.envs.single import SingleEnv
from gym_gridwar.envs.vector import NativeVectorEnv
from gym_gridwar.mission.constants import ACTIONS, REWARD_DIM
from gym_gridwar.mission.episode import BEGIN, measure_one, play_one
from gym_gridwar.mission.game import MissionGame, VehicleGame
from gym_gridwar.mission.maps.catalog import WorldSpec
from gym_gridwar.mission.optimum import pareto_front, with_step_limit
from gym_gridwar.mission.options import MissionOptions
from gym_gridwar.mission.regret import Regrets
from gym_gridwar.mission.world import World
from gym_gridwar.mission.world_set import WorldSet
from gym_gridwar.utils.checks import check_discrete_action, check_float
from gym_gridwar.utils.options import split_options

# One lookup by type and one by value are the cheapest complete check of an action.
_INT_TYPES = frozenset({int, np.int64, np.int32})
_ACTIONS = {action: action for action in range(ACTIONS)}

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

    @property
    def vehicles(self) -> VehicleState:
        """The true state of each env's vehicle, as read-only arrays that no later step changes."""
        self._need_reset("reading vehicles")
        records = self.headers["vehicle"]
        columns = np.array([records[name] for name in VehicleState._fields], np.int64)
        columns.flags.writeable = False
        return VehicleState(*columns)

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


class _HasObjectives(HasVehicles[MissionGame]):
    """What MO-Gymnasium expects of a multi-objective env."""

    _step_limit = NO_LIMIT

    @functools.cached_property
    def reward_space(self) -> spaces.Box:
        """The space of one env's vector reward, whose order is time, fuel and resistance."""
        if self.game.options.reward != "vector":
            raise AttributeError("reward_space: the reward is a scalar; use reward='vector'")
        return spaces.Box(-1.0, 0.0, (REWARD_DIM,), np.float32)

    @property
    def reward_dim(self) -> int:
        """The number of objectives in the vector reward."""
        return self.reward_space.shape[0]

    def pareto_front(self, gamma: float = 1.0) -> list[Array]:
        """Return the vector return of each Pareto-optimal plan of the current world."""
        if check_float("gamma", gamma, 0, 1) != 1:
            raise ValueError(f"gamma: found {gamma}; the front is exact only for gamma=1.0")
        if len(self.worlds) > 1:
            self._need_reset("pareto_front()")
        index, *others = np.unique(self.headers["world"]).tolist()
        if others:
            raise ValueError("pareto_front: the envs are in different worlds; reset them to one")
        world = with_step_limit(self.worlds[index], self._step_limit)
        budgets = np.array([world.scenario.timeout, world.scenario.fuel, world.scenario.resistance])
        left = [(budgets[0] - p.time, p.fuel, p.resistance) for p in pareto_front(world)]
        return [(resources - budgets) / budgets for resources in left]


class VehicleVectorEnv(_HasObjectives, NativeVectorEnv[MissionGame], VectorEnv[Array, Any, Array]):
    """A vector env with a mission in each env."""


@env_options(MissionOptions, EnvOptions)
class MissionEnv(
    _HasObjectives, HasOneVehicle[MissionGame], SingleEnv[MissionGame], Env[Array, Any]
):
    """Drive a vehicle to its target on limited time, fuel and resistance.

    See docs/environments/mission.md.
    """

    _vector_class = VehicleVectorEnv

    def __init__(self, world: WorldSpec | None = None, **options: Any) -> None:
        mission, common = split_options({"world": world, **options}, MissionOptions, EnvOptions)
        super().__init__(MissionGame(mission), common)
        self._regrets = Regrets(self.worlds) if mission.regret else None

    def vectorize(self, num_envs: int, **options: Any) -> NativeVectorEnv[MissionGame]:
        envs = super().vectorize(num_envs, **options)
        if self._regrets:
            envs._add_final_infos = Regrets(self.worlds, envs._step_limit).add_to_infos
        return envs

    def _bind_kernel(self) -> None:
        observation = np.empty(self._observation_size, FLOAT32)
        self._kernel = self._specialise(play_one, self._setup, self.slots, BEGIN, observation)
        self._measure: Any = None
        if self.game.options.cost or self.game.options.reward == "vector":
            self._measure = self._specialise(measure_one, self._setup, self.slots)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_measure": None}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Start an episode. `options={"world": name or index}` picks its world."""
        self._prepare_reset(seed, options)
        observation, _, _, _, info = self._advance(BEGIN)
        if self.game.options.cost:
            info["cost"] = 0.0
        return observation, info

    def step(self, action: Any) -> tuple[Array, Any, bool, bool, dict[str, Any]]:
        """Play `action`, which is 0 for forward, 1 to turn left, or 2 to turn right."""
        if not self._running:
            raise self._episode_over_error()
        checked = _ACTIONS.get(action) if type(action) in _INT_TYPES else None
        if checked is None:
            checked = check_discrete_action("action", action, ACTIONS, self.game.action_hint)
        return self._advance_with_changes(checked) if self._measure else self._advance(checked)

    def _advance_with_changes(self, action: int) -> tuple[Array, Any, bool, bool, dict[str, Any]]:
        """Add the vector reward and the cost, as `write_changes` does in a vector env."""
        left_before, _, health_before = self._measure(self._setup, self.slots)
        observation, reward, terminated, truncated, info = self._advance(action)
        left, budgets, health = self._measure(self._setup, self.slots)
        if self.game.options.reward == "vector":
            reward = (np.subtract(left, left_before) / budgets).astype(FLOAT32)
        if self.game.options.cost:
            info["cost"] = float(health_before - health)
        return observation, reward, terminated, truncated, info

    def _advance(self, action: int) -> tuple[Array, Any, bool, bool, dict[str, Any]]:
        observation = np.empty(self._observation_size, FLOAT32)
        (reward, terminated, truncated), (outcome, time, fuel, resistance, success, world) = (
            self._kernel(self._setup, self.slots, action, observation)
        )
        info = {
            "outcome": outcome,
            "time": time,
            "fuel": fuel,
            "resistance": resistance,
            "is_success": success,
            "world": world,
        }
        if outcome:
            self._running = False
            if self._regrets:
                info["regret"] = self._regrets.of(world, success, time)
        if self.render_mode == "human":
            self.render()
        return observation, reward, terminated, truncated, info


@env_options(MissionOptions, VectorOptions)
class MissionVectorEnv(VehicleVectorEnv, VectorEnv[Array, Any, Array]):
    """A batch of missions, each in a world of its own.

    Args:
        num_envs: The number of envs.
    """

    def __init__(self, num_envs: int = 1, world: WorldSpec | None = None, **options: Any) -> None:
        mission, vector = split_options({"world": world, **options}, MissionOptions, VectorOptions)
        super().__init__(MissionGame(mission), num_envs, vector)
        if mission.regret:
            self._add_final_infos = Regrets(self.worlds, vector.step_limit).add_to_infos
