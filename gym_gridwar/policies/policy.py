"""The policy interface, and two bases for policies that are written for a whole batch."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from gym_gridwar.policies.driver import CopyDriver, Driver, SharedDriver
from gym_gridwar.policies.signature import EnvSignature, check_options
from gym_gridwar.utils.checks import check_int, to_array

Env = gym.Env[Any, Any]
SB3_PACKAGES = ("stable_baselines3.", "sb3_contrib.")


class Policy(ABC):
    """Chooses actions. Call `reset` after each `env.reset`, and then `act` at each step.

    A subclass needs only `act`. It can then be used wherever a policy's name can.

    Attributes:
        name: The policy's name in results.
        privileged: Whether it reads more of the env than the observation.
        settings: Any value whose repr a journal or checkpoint compares before a run resumes.
        has_memory: Whether it is stateful. Each seat gets a copy of a stateful policy, which is
            reset as each episode begins and is saved with the env's state. One stateless object
            serves all seats through `act_batch`, and a batch resets it only once.
        env_options: The env options that it needs. As a tank it brings its own `observation`,
            `actions`, `lock_radar` and `frame_skip` to its seat, and takes the rest from the env.
        env_signature: The spaces that it was trained with, if they are known.
    """

    name = "policy"
    privileged = False
    settings: Any = None
    has_memory = True
    env_options: Mapping[str, Any] = {}
    env_signature: EnvSignature | None = None

    def reset(self, env: Env, seed: int | None = None) -> None:  # noqa: B027
        """Prepare for the episode that `env` has just begun. Take all randomness from `seed`."""

    @abstractmethod
    def act(self, observation: NDArray[Any]) -> Any:
        """Return the action for one `observation`."""

    def act_batch(self, observations: Any) -> Any:
        """Return an action for each of `observations`. The policy must be stateless."""
        self._require_stateless()
        return [self.act(observation) for observation in observations]

    def check_env(self, env: Any) -> None:
        """Raise a ValueError if the policy cannot play in `env` as it was trained to."""
        check_options(self.name, self.env_options, env)

    def make_driver(self, env: Any, num_rows: int) -> Driver:
        """Return a `Driver` that plays this policy in `env`, a batch of `num_rows` envs."""
        if self.has_memory or self.get_memory() is not None:
            return CopyDriver(self, env)
        return SharedDriver(self, env, num_rows)

    @property
    def evaluates_in_batches(self) -> bool:
        """Whether its driver plays many episodes at once just as `act` plays each alone."""
        cls = type(self)
        reads_only_observations = cls.reset is Policy.reset and not self.privileged
        is_vectorized = cls.act_batch is not Policy.act_batch and not self.has_memory
        return "make_driver" in vars(cls) or (reads_only_observations and is_vectorized)

    def get_memory(self) -> Any:
        """Return what an env saves of this policy: by default the whole policy, if it is stateful.

        A subclass may return plain values instead, and restore them in `set_memory`.
        """
        return self if self.has_memory else None

    def set_memory(self, memory: Any) -> None:  # noqa: B027
        """Restore the plain values of `memory`, which came from `get_memory`."""

    def shared_parts(self) -> tuple[object, ...]:
        """Return the objects that copies of this policy share, such as a network in training."""
        return sb3_models_in(self) if self.has_memory else (self,)

    def as_robot(self) -> "Policy":
        """Return a `Robot` that plays the same inside the tank engine, or else this policy."""
        return self

    def identity_for_resume(self) -> str:
        """Return its name, settings and digests of data. A replay checks its code."""
        settings = "" if self.settings is None else repr(self.settings)
        return f"{self.name}({re.sub(r' at 0x[0-9a-fA-F]+', '', settings)})"  # Without addresses.

    def _require_stateless(self) -> None:
        if self.has_memory:
            raise ValueError(f"{self.name} has a memory, so it takes one observation at a time")

    def __repr__(self) -> str:
        facts = [type(self).__name__]
        if self.privileged:
            facts.append("privileged")
        facts.append("has a memory" if self.has_memory else "no memory")
        facts += [f"{key}={value!r}" for key, value in self.env_options.items()]
        if self.settings is not None:
            facts.append(f"settings={self.settings!r}")
        return f"<Policy {self.name}: {', '.join(facts)}>"


class VectorizedPolicy(Policy):
    """A stateless policy that is written once, for an array of observations."""

    has_memory = False

    def reset(self, env: Env, seed: int | None = None) -> None:
        self.check_env(env)

    def act(self, observation: NDArray[Any]) -> Any:
        action = to_array(self._act_on_array(to_array(observation)[None]))[0]
        return action.item() if action.ndim == 0 else action

    def act_batch(self, observations: Any) -> Any:
        self._require_stateless()
        return self._act_on_array(to_array(observations))

    @abstractmethod
    def _act_on_array(self, observations: NDArray[Any]) -> Any: ...

    def predict(
        self,
        observation: ArrayLike,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[NDArray[Any], Any]:
        """Stable-Baselines3's interface, for one observation or a batch of any shape."""
        observations = to_array(observation)
        actions = to_array(self.act_batch(observations.reshape(-1, observations.shape[-1])))
        return actions.reshape(observations.shape[:-1] + actions.shape[1:]), state

    @property
    def evaluates_in_batches(self) -> bool:
        return type(self).act is VectorizedPolicy.act

    def shared_parts(self) -> tuple[object, ...]:
        return ()  # Each seat needs a copy, since `reset` may fit the policy to one env.


class BatchPolicy(VectorizedPolicy):
    """A policy that is written once, as a `Driver`, and so plays a whole batch in one call.

    A subclass needs only `make_driver`, which gets None as its env if `act` is called before
    `reset`. The policy is taken to be stateful unless it sets `has_memory = False`.
    """

    has_memory = True
    _driver: Any = None  # The driver of one row behind `reset` and `act`.
    _seeds: np.random.Generator | None = None  # Seeds the episodes that `reset` gets no seed for.

    def __init_subclass__(cls) -> None:
        if cls.act is not VectorizedPolicy.act:
            raise TypeError(f"{cls.__name__}: envs would ignore its act(); put that in its driver")

    @abstractmethod
    def make_driver(self, env: Any, num_rows: int) -> Driver:
        """Return a `Driver` that plays this policy in `env`, a batch of `num_rows` envs."""

    def reset(self, env: Any, seed: int | None = None) -> None:
        if env is not None:
            self.check_env(env)
        if seed is None:
            self._seeds = np.random.default_rng(self._seeds)
            seed = int(self._seeds.integers(2**63))
        else:
            self._seeds = np.random.default_rng(seed := check_int("seed", seed, 0))
        self._driver = self.make_driver(env, 1)
        self._driver.begin(np.zeros(1, np.intp), [seed])

    def _act_on_array(self, observations: NDArray[Any]) -> Any:
        if self._driver is None:
            self.reset(None)
        return self._driver.act(np.zeros(len(observations), np.intp), observations)

    def shared_parts(self) -> tuple[object, ...]:
        return (self,)  # The state of an episode is in the drivers.


def sb3_models_in(owner: object) -> tuple[object, ...]:
    """Return the SB3 models among the attributes of `owner`. A trained one cannot be cloned."""
    attributes = getattr(owner, "__dict__", {}).values()
    return tuple(value for value in attributes if type(value).__module__.startswith(SB3_PACKAGES))
