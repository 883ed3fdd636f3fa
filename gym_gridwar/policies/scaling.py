"""Finds out how a model's observations were scaled in training, as far as that can be seen."""

import os
import pickle
import warnings
from typing import Any

import gymnasium as gym

from gym_gridwar.policies.signature import wrappers_of
from gym_gridwar.utils.checks import short_repr
from gym_gridwar.utils.files import expand_path

_HARMLESS_WRAPPERS = (gym.wrappers.FlattenObservation, gym.wrappers.DtypeObservation)
_ADVICE = "give baselines.make the scaling= of its VecNormalize, or False if it needs none"


class Scaling:
    """`scaling` is a VecNormalize or its file, False for none, or None to look in `envs`.

    Saved env states may hold pickles of this class, so its attributes keep their names.
    """

    def __init__(self, model: Any, envs: Any, scaling: Any) -> None:
        self._told = scaling is not None  # Whether the user named the scaling.
        self.normalizer = normalizer_in(scaling if self._told else envs)
        self.is_by_wrapper = changes_observations(first_env(envs))
        self._space = space = getattr(model, "observation_space", None)
        self._rescaled = False  # Whether the space has other bounds than any of our envs.
        self._strays = False  # Whether the last observation in training lay outside the space.
        if isinstance(space, gym.spaces.Box):
            self._rescaled = (space.low.min(), space.high.max()) not in ((0, 1), (-1, 1))
            # A saved model keeps its last observation, but not the statistics that scaled it.
            if (last := getattr(model, "_last_obs", None)) is not None:
                self._strays = ((last < space.low) | (last > space.high)).any()

    def normalizer_for(self, name: str, env: Any = None) -> Any:
        """Return the VecNormalize to apply to the observations of `env`, or to raw ones."""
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


def normalizer_in(source: Any) -> Any:
    """Return the VecNormalize that scales observations in an SB3 VecEnv or in a file, or None."""
    if isinstance(source, str | os.PathLike):
        try:
            normalizer = pickle.loads(expand_path(source).read_bytes())
            return normalizer if normalizer.norm_obs else None
        except Exception as error:  # Unpickling can raise anything.
            raise ValueError(
                f"{source}: cannot load it as a VecNormalize ({short_repr(error)})"
            ) from None
    while source and not getattr(source, "__dict__", {}).get("norm_obs"):
        source = getattr(source, "__dict__", {}).get("venv")
    return source or None


def first_env(envs: Any) -> Any:
    """Return the first env of an SB3 VecEnv in this process. Return any other env as it is."""
    inner = getattr(envs, "envs", envs)
    return inner[0] if isinstance(inner, list) else inner


def changes_observations(env: Any) -> bool:
    return any(
        isinstance(wrapper, gym.ObservationWrapper) and not isinstance(wrapper, _HARMLESS_WRAPPERS)
        for wrapper in wrappers_of(env)
    )
