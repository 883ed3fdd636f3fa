"""Checks that a user's vector wrappers leave an env that trainers and evaluations can play."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from gym_gridwar.envs.vector import NativeVectorEnv
from gym_gridwar.utils.checks import short_repr


def native_env_of(place: str, envs: Any) -> NativeVectorEnv[Any]:
    """Return the native vector env beneath the wrappers of `envs`."""
    if not (isinstance(envs, VectorEnv) and isinstance(envs.unwrapped, NativeVectorEnv)):
        raise ValueError(
            f"{place}: found {short_repr(envs)}; use a native GridWar vector env, with or without "
            "vector wrappers"
        )
    _check_count(envs.num_envs, envs.unwrapped.num_envs)
    return envs.unwrapped


def check_reset(envs: Any, observations: Any, infos: object) -> None:
    """Raise a ValueError unless the results of `envs.reset` are those of a vector env."""
    shape = getattr(observations, "shape", None)
    if shape:
        _check_count(shape[0], envs.unwrapped.num_envs)
    if shape and shape[1:] != (declared := envs.single_observation_space.shape):
        raise ValueError(
            f"a wrapper returns observations of shape {shape[1:]}, and declares {declared}; "
            "set its single_observation_space"
        )
    if not (isinstance(observations, np.ndarray) and isinstance(infos, dict)):
        raise ValueError(
            f"a wrapper returns {type(observations).__name__} observations and "
            f"{type(infos).__name__} infos; keep them a NumPy array and a dict"
        )


def check_scalar_rewards(tool: str, shape: tuple[int, ...], expected: tuple[int, ...]) -> None:
    """Raise a ValueError if rewards have a `shape` other than the `expected` one."""
    if shape[: len(expected)] != expected:
        raise ValueError(f"a wrapper returns rewards of shape {shape}; return the shape {expected}")
    if shape != expected:
        raise ValueError(
            f"{tool} needs a scalar reward, and this env's is a vector. Scalarise it with a "
            "wrapper that returns `rewards @ weights`, such as MO-Gymnasium's LinearReward, or "
            "use reward='shaped'"
        )


def _check_count(found: int, expected: int) -> None:
    if found != expected:
        raise ValueError(
            f"a wrapper changes the number of envs from {expected} to {found}; keep one row for "
            "each env"
        )
