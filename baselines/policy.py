"""What a policy is, and the simplest one."""

import copy
from abc import ABC, abstractmethod
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from gym_gridwar._util.checks import whole_number
from gym_gridwar.compiled.records import Array

Env = gym.Env[Any, Any]


class Policy(ABC):
    """Call `reset` after each `env.reset`, then `act` for each step."""

    name = "policy"
    privileged = False  # Whether it reads more of the env than the observation.
    settings: Any = None  # Its repr tells a journal whether a run may be resumed.
    _remembers = True  # Whether one object can serve only one agent.

    def reset(self, env: Env, seed: int | None = None) -> None:  # noqa: B027
        """Prepare for the episode that `env` has just begun."""

    @abstractmethod
    def act(self, observation: Array) -> Any: ...

    def _memory(self) -> Any:
        """What it would act on beyond the observation, as plain values. `...` if it cannot say."""
        return ...

    def _recall(self, memory: Any) -> None:  # noqa: B027
        """Go back to what `_memory` gave."""

    def _twin(self) -> "Policy":
        """For one more agent."""
        return copy.deepcopy(self)

    def _identity(self) -> str:
        return f"{self.name}({'' if self.settings is None else repr(self.settings)})"


class ReactivePolicy(Policy):
    """A policy that needs the observation alone, and so can serve a whole batch at once."""

    _remembers = False

    def _memory(self) -> Any:
        return None

    @abstractmethod
    def _act_on_batch(self, observations: Array) -> Array: ...

    def act(self, observation: Array) -> Any:
        action = self._act_on_batch(np.asarray(observation)[None])[0]
        return action.item() if action.ndim == 0 else action

    def predict(
        self,
        observation: ArrayLike,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Array, Any]:
        """Stable-Baselines3's interface, for one observation or a batch of any shape."""
        observations = np.asarray(observation)
        if observations.ndim == 1:
            return np.asarray(self._act_on_batch(observations[None])[0]), state
        *batch, size = observations.shape
        actions = self._act_on_batch(observations.reshape(-1, size))
        return actions.reshape(*batch, *actions.shape[1:]), state


class RandomPolicy(ReactivePolicy):
    """Uniform draws from the env's actions; before any `reset`, from the mission's."""

    name = "random"

    def __init__(self, *, seed: int | None = None) -> None:
        self._space: gym.Space[Any] = gym.spaces.Discrete(3)
        self._generator = policy_generator(seed)

    def reset(self, env: Env, seed: int | None = None) -> None:
        self._space = action_space_of(env)
        if seed is not None:
            self._generator = policy_generator(seed)

    def _memory(self) -> Any:
        return self._generator.bit_generator.state

    def _recall(self, memory: Any) -> None:
        self._generator.bit_generator.state = memory

    def _act_on_batch(self, observations: Array) -> Array:
        space, shape = self._space, (len(observations), *(self._space.shape or ()))
        if isinstance(space, gym.spaces.Discrete):
            return self._generator.integers(space.start, space.start + space.n, shape)
        if isinstance(space, gym.spaces.MultiDiscrete):
            return self._generator.integers(space.start, space.start + space.nvec, shape)
        if isinstance(space, gym.spaces.Box) and space.is_bounded():
            return self._generator.uniform(space.low, space.high, shape).astype(space.dtype)
        raise ValueError(f"random: cannot draw from the action space {space}")


def action_space_of(env: Any, seat: int | None = None) -> gym.Space[Any]:
    """That of one agent in one env. Of several, that in `seat`, or the one that all share."""
    if not hasattr(env, "possible_agents"):
        space: gym.Space[Any] = getattr(env, "single_action_space", env.action_space)
        return space
    of = env.action_space if callable(env.action_space) else env.action_spaces.get
    spaces: list[gym.Space[Any]] = [*map(of, env.possible_agents)]
    space = spaces[seat or 0]
    if seat is None and any(other != space for other in spaces):
        raise ValueError(
            "env: its agents act in different spaces; seat the policy with baselines.WithPolicies"
        )
    return space


def policy_generator(seed: int | None) -> np.random.Generator:
    """A generator apart from that of an env with the same seed."""
    entropy = None if seed is None else whole_number("seed", seed, 0)
    return np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=(1,)))
