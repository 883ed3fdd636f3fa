"""How a model's observations were scaled while it learned, as far as that can be seen."""

import os
import pickle
import warnings
from typing import Any

import gymnasium as gym

from gym_gridwar.policies.signature import wrappers_of
from gym_gridwar.utils.checks import short_repr
from gym_gridwar.utils.files import expand_path

_HARMLESS = (gym.wrappers.FlattenObservation, gym.wrappers.DtypeObservation)
_ADVICE = "give baselines.make the scaling= of its VecNormalize, or False if it needs none"


class Scaling:
    """`told` is a VecNormalize or its file, False for none, or None to go by the model's `envs`."""

    def __init__(self, model: Any, envs: Any, told: Any) -> None:
        self._told = told is not None
        self.normalizer = normalizer_in(told if self._told else envs)
        self._space = own = getattr(model, "observation_space", None)
        self.is_by_wrapper = changes_observations(first_env(envs))
        self._rescaled = self._strays = False
        if isinstance(own, gym.spaces.Box):
            self._rescaled = (own.low.min(), own.high.max()) not in ((0, 1), (-1, 1))
            # A saved model keeps its last observation, though not the statistics that scaled it.
            if (last := getattr(model, "_last_obs", None)) is not None:
                self._strays = ((last < own.low) | (last > own.high)).any()

    def normalizer_for(self, name: str, env: Any = None) -> Any:
        """The VecNormalize that `env`'s observations need, if any. With no env they are raw."""
        if self._told or (self.is_by_wrapper and changes_observations(env)):
            return self.normalizer
        if changes_observations(env):
            if self.normalizer:
                warnings.warn(f"{name}: the env's wrapper must scale; or {_ADVICE}", stacklevel=2)
            return None
        rescaled = self._rescaled and self._space != getattr(env, "observation_space", None)
        if rescaled or (self._strays and not self.normalizer):
            raise ValueError(
                f"{name} learned on scaled observations, and the scaling is missing; "
                f"wrap the env as in training, or {_ADVICE}"
            )
        if self.is_by_wrapper:
            warnings.warn(f"{name} learned with a wrapper of observations", stacklevel=2)
        return self.normalizer


def normalizer_in(envs: Any) -> Any:
    """The VecNormalize that scales the observations of SB3's `envs`, or that a file holds."""
    if isinstance(envs, str | os.PathLike):
        try:
            envs = pickle.loads(expand_path(path := envs).read_bytes())
            return envs if envs.norm_obs else None
        except Exception as error:  # Unpickling can raise anything.
            raise ValueError(
                f"{path}: cannot load it as a VecNormalize ({short_repr(error)})"
            ) from None
    while envs and not getattr(envs, "__dict__", {}).get("norm_obs"):
        envs = getattr(envs, "__dict__", {}).get("venv")
    return envs or None


def first_env(envs: Any) -> Any:
    """Inside SB3's `envs`, unless they are in other processes. Any other env is its own first."""
    inner = getattr(envs, "envs", envs)
    return inner[0] if isinstance(inner, list) else inner


def changes_observations(env: Any) -> bool:
    kinds = (each for each in wrappers_of(env) if isinstance(each, gym.ObservationWrapper))
    return any(not isinstance(each, _HARMLESS) for each in kinds)
