"""The random policy, and the random generator that a policy should use."""

from typing import Any

import gymnasium as gym
import numpy as np

from gym_gridwar.compiled.records import Array
from gym_gridwar.policies.policy import Env, Policy, VectorizedPolicy
from gym_gridwar.policies.signature import spaces_of
from gym_gridwar.utils.checks import check_int
from gym_gridwar.utils.options import read_only_attributes

__all__ = ["Policy", "RandomPolicy", "policy_generator"]


@read_only_attributes("seed")
class RandomPolicy(VectorizedPolicy):
    """Samples the env's actions uniformly. Before the first `reset`, it samples the mission's.

    Saved env states may hold pickles of this class, so its attributes keep their names.
    """

    name = "random"

    def __init__(self, *, seed: int | None = None) -> None:
        self._space: gym.Space[Any] = gym.spaces.Discrete(3)
        self._generator = policy_generator(seed)

    def reset(self, env: Env, seed: int | None = None) -> None:
        self._space, agents = spaces_of(env)[1], range(len(getattr(env, "possible_agents", ())))
        if any(spaces_of(env, agent)[1] != self._space for agent in agents):
            hint = "seat the policy with baselines.WithPolicies"
            raise ValueError(f"env: its agents act in different spaces; {hint}")
        if seed is not None:
            self._generator = policy_generator(seed)

    def get_memory(self) -> Any:
        return self._generator.bit_generator.state

    def set_memory(self, memory: Any) -> None:
        self._generator.bit_generator.state = memory

    def _act_on_array(self, observations: Array) -> Array:
        space, shape = self._space, (len(observations), *(self._space.shape or ()))
        if isinstance(space, gym.spaces.Discrete):
            return self._generator.integers(space.start, space.start + space.n, shape)
        if isinstance(space, gym.spaces.MultiDiscrete):
            return self._generator.integers(space.start, space.start + space.nvec, shape)
        if isinstance(space, gym.spaces.Box) and space.is_bounded():
            return self._generator.uniform(space.low, space.high, shape).astype(space.dtype)
        raise ValueError(f"random: cannot draw from the action space {space}")


def policy_generator(seed: int | None) -> np.random.Generator:
    """Return a generator that is independent of the generator of an env with the same seed."""
    entropy = None if seed is None else check_int("seed", seed, 0)
    return np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=(1,)))
