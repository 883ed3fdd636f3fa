"""The games as PPO sees them: a vector env with one row for each learner."""

import functools
import inspect
import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.wrappers.utils import RunningMeanStd

from baselines.learned.network import InputScaling, choices_in
from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.learner_batch import LearnerBatch
from gym_gridwar.envs.wrapped import check_reset, check_scalar_rewards, native_env_of
from gym_gridwar.hunt.game import HuntGame
from gym_gridwar.hunt.sensors import PRESENT_AT
from gym_gridwar.policies.signature import DRIVING_OPTIONS, signature_of, wrappers_of
from gym_gridwar.policies.wrappers import altering_wrappers, normalizer_of
from gym_gridwar.registration import make_batch
from gym_gridwar.utils.checks import check_int

if TYPE_CHECKING:  # A plan reads this module without PyTorch.
    from baselines.training.workers import Workers

_IDS = {
    "mission": "GridWar/Mission-v0",
    "escape": "GridWar/Escape-v0",
    "duel": "GridWar/Duel-v1",
    "melee": "GridWar/Melee-v1",
}
TANK_GAMES = ("duel", "melee")
_VALIDATION_MAPS = 120
_RESERVED_OPTIONS = {*inspect.signature(gym.make_vec).parameters, "env_id", "autoreset_mode"}


class Step(NamedTuple):
    """One step's results. Where `dones` is set, the next step only resets the env."""

    obs: Array
    rewards: Array
    terminated: Array
    dones: Array
    successes: Array
    infos: dict[str, Any]


class LearnerEnvs:
    """A vector env, which may have wrappers, with `seats` learners in each env."""

    def __init__(self, vector_env: Any, seats: int = 1) -> None:
        self.vector_env = self._stepper = vector_env
        self.native: Any = native_env_of("wrap", vector_env)
        self.num_envs: int = vector_env.num_envs
        self.seats, self.rows = seats, self.num_envs * seats
        self.observation_space, action_space, self.layout, self.options = self._signature()
        if not isinstance(self.observation_space, gym.spaces.Box):
            kind = type(self.observation_space).__name__
            raise ValueError(f"wrap: it makes the observation space a {kind}; make it a Box")
        self.obs_size = math.prod(self.observation_space.shape)
        self.choices = choices_in(action_space)
        self.action_shape: tuple[int, ...] = action_space.shape
        self.normalizer = normalizer_of(vector_env)

    def _signature(self) -> Any:
        return signature_of(self.vector_env)

    @functools.cached_property
    def network_fields(self) -> dict[str, Any]:
        """What a weight file records of these envs."""
        wrappers = tuple(kind.__name__ for kind in altering_wrappers(self.vector_env, False))
        if self.normalizer and "NormalizeObservation" in wrappers[1:]:
            raise ValueError("wrap: apply NormalizeObservation last, so that it can be saved")
        fields = {key: self.options[key] for key in DRIVING_OPTIONS if key in self.options}
        shape = self.observation_space.shape if wrappers else None
        fields |= {"wrappers": wrappers, "wrapped_shape": shape}
        return fields | {"layout": self.layout, "choices": self.choices}

    def scaling(self) -> InputScaling:
        """Return what `NormalizeObservation` now does to an observation."""
        statistics = self.normalizer.obs_rms
        spreads = np.sqrt(statistics.var + self.normalizer.epsilon)
        return InputScaling(statistics.mean.ravel().tolist(), spreads.ravel().tolist(), 1e30)

    def reset(self, seed: int) -> Array:
        obs, infos = self.vector_env.reset(seed=seed)
        check_reset(self.vector_env, obs, infos)
        return np.asarray(obs)

    def step(self, actions: Array) -> Step:
        actions = actions.reshape(-1, *self.action_shape)
        obs, rewards, terminated, truncated, infos = self._stepper.step(actions)
        check_scalar_rewards("train", rewards.shape, terminated.shape)
        return Step(obs, rewards, terminated, terminated | truncated, infos["is_success"], infos)

    def present(self, obs: Array) -> Array:
        """Return a mask of the rows whose seat is occupied."""
        return np.ones(len(obs), np.bool_)

    def states(self, obs: Array) -> Array:
        """Return a row for each env. A hunt gives its true state, since `obs` hides most of it."""
        if isinstance(game := self.native.game, HuntGame):
            return game.states(self.native.slots)
        return obs.reshape(len(obs), -1)

    def random_actions(self, generator: np.random.Generator) -> Array:
        if self.choices:
            return generator.integers(self.choices, size=(self.rows, len(self.choices)))
        return generator.uniform(-1, 1, (self.rows, *self.action_shape))

    def maps(self) -> set[tuple[str, ...]]:
        """Return the maps of the env's worlds. A tank game has none."""
        return {world.scenario.map for world in getattr(self.native, "worlds", ())}

    def get_state(self) -> Any:
        return self.native.get_state()

    def set_state(self, state: Any) -> None:
        self.native.set_state(state)


class _EnemyEnvs(LearnerEnvs):
    """Hunts in which all the enemies share the network, and a policy drives the vehicle."""

    def __init__(self, hunts: Any, vehicle: object) -> None:
        if (enemies := len(hunts.unwrapped.possible_agents) - 1) == 0:
            raise ValueError("world: there is no enemy in it, so there is nobody to train")
        super().__init__(hunts, seats=enemies)
        self._stepper = LearnerBatch(hunts, {"vehicle": vehicle})

    def _signature(self) -> Any:
        return signature_of(self.native, agent=1)

    def get_state(self) -> Any:
        return self._stepper.get_state()

    def set_state(self, state: Any) -> None:
        self._stepper.set_state(state)

    def reset(self, seed: int) -> Array:
        return np.asarray(self._stepper.begin(super().reset(seed), seed))

    def step(self, actions: Array) -> Step:
        obs, *columns, infos = super().step(actions)
        rewards, terminated, dones, successes = (column[:, 1:].ravel() for column in columns)
        return Step(obs, rewards, terminated, dones, successes, infos)

    def present(self, obs: Array) -> Array:
        return obs[:, PRESENT_AT] > 0


def running_statistics(envs: Any) -> list[RunningMeanStd]:
    """Return the statistics of wrappers such as `NormalizeObservation` and `NormalizeReward`."""
    values = [value for wrapper in wrappers_of(envs) for value in vars(wrapper).values()]
    return [value for value in values if isinstance(value, RunningMeanStd)]


def generates_worlds(game: str, options: Mapping[str, Any]) -> bool:
    return game not in TANK_GAMES and options.get("world") is None and options.get("case") is None


def make_envs(
    game: str,
    num_envs: int,
    options: Mapping[str, Any],
    wrap: Callable[[Any], Any] | None = None,
    validation: bool = False,
) -> LearnerEnvs:
    """Unless `options` name worlds, maps are generated, and validation has its own split."""
    if reserved := options.keys() & _RESERVED_OPTIONS:
        raise ValueError(f"env: the trainer sets {min(reserved)} itself; leave it out")
    if generates_worlds(game, options):
        options = {"world": None, "split": "train", **options}
        if validation:
            maps = check_int("maps", options.get("maps") or _VALIDATION_MAPS, 1)
            options |= {"split": "validation", "world_weights": None}
            options["maps"] = min(maps, _VALIDATION_MAPS)
    try:
        if game == "enemies":
            hunt_options = {key: value for key, value in options.items() if key != "vehicle"}
            envs = make_batch("GridWar/Hunt-v0", num_envs, **hunt_options)
        else:
            envs = gym.make_vec(_IDS[game], num_envs, **options)
    except TypeError as error:
        if "keyword argument" not in str(error):
            raise
        raise ValueError(f"env: {error}") from None
    native, envs = envs, wrap(envs) if wrap else envs
    if native_env_of("wrap", envs) is not native:
        raise ValueError("wrap: it returned other envs; return a wrapper of those that it is given")
    if game == "enemies":
        return _EnemyEnvs(envs, options.get("vehicle", "replan"))
    return LearnerEnvs(envs)


class EpisodeStats:
    """The mean success and return of finished episodes, for the first learner of each env."""

    def __init__(self, envs: LearnerEnvs) -> None:
        self._rows = slice(None, None, envs.seats)
        self.returns = np.zeros(envs.num_envs)  # Of the episodes in progress.
        self.totals = np.zeros(3)  # The finished episodes' count, successes and returns.

    def record(self, step: Step, mask: Array | bool = True) -> None:
        self.returns += step.rewards[self._rows]
        dones = step.dones[self._rows] & mask
        self.totals += dones.sum(), step.successes[self._rows][dones].sum(), self.returns @ dones
        self.returns[dones] = 0

    def pop_means(self, workers: "Workers") -> dict[str, float]:
        """Return the means over the episodes that any worker has finished since the last call."""
        episodes, successes, returns = sum(workers.gather(self.totals), np.zeros(3)).tolist()
        self.totals = np.zeros(3)
        return {"success": successes / episodes, "return": returns / episodes} if episodes else {}
