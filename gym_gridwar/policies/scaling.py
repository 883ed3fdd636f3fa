"""Finds out how a model's observations were scaled in training, as far as that can be seen."""

import os
import pickle
from typing import Any

import gymnasium as gym

from gym_gridwar.policies.signature import label_of, refusal, spaces_of
from gym_gridwar.policies.wrappers import changes_observations, layers_of
from gym_gridwar.utils.checks import short_repr
from gym_gridwar.utils.files import expand_path

_SETTING = "scaling= its VecNormalize or that object's file"


class Scaling:
    """`scaling` is a VecNormalize or its file, False for none, or None to look in `envs`.

    Saved env states may hold pickles of this class, so its attributes keep their names.
    """

    _was_normalized = False  # Whether the model shows signs of a VecNormalize of observations.

    def __init__(self, model: Any, envs: Any, scaling: Any, is_by_wrapper: bool) -> None:
        self._told = scaling is not None  # Whether the user named the scaling.
        if self._told and not (
            scaling is False or _is_path(scaling) or hasattr(scaling, "norm_obs")
        ):
            raise ValueError(f"scaling: found {short_repr(scaling)}; use {_SETTING}, or False")
        self.normalizer = normalizer_in(scaling if self._told else envs)
        self.is_by_wrapper = is_by_wrapper
        self._space = getattr(model, "observation_space", None)

        # A saved model keeps its last observations, but not the statistics that scaled them.
        last, raw = getattr(model, "_last_obs", None), getattr(model, "_last_original_obs", None)
        self._strays = self._is_outside(last) or self._is_outside(raw)
        if raw is None or self._is_outside(raw):
            return
        if last is not None:  # Normalising also strips the label.
            self._was_normalized = self._is_outside(last) or bool(
                label_of(raw) and not label_of(last)
            )
        elif hasattr(model, "gae_lambda"):  # An on-policy model has `raw` only from a VecNormalize.
            flags = (getattr(layer, "norm_obs", True) for layer in layers_of(envs))
            self._was_normalized = all(flags)

    def _is_outside(self, observations: Any) -> bool:
        if observations is None or not isinstance(self._space, gym.spaces.Box):
            return False
        return bool(((observations < self._space.low) | (observations > self._space.high)).any())

    def normalizer_for(self, name: str, env: Any, default: Any = None) -> Any:
        """Return the VecNormalize to apply to the observations of `env`, or else `default`."""
        if self._told:
            return self.normalizer
        normalizer = self.normalizer or default
        is_wrapped = self.is_by_wrapper or changes_observations(env)
        if normalizer and is_wrapped and not self.is_by_wrapper:
            raise refusal(
                f"{name} learned under VecNormalize, and this env has a wrapper of observations",
                f"scaling=False if that wrapper does the scaling, or else {_SETTING}",
            )
        is_missing = self._was_normalized or (self._strays and not is_wrapped)
        if (is_missing and not normalizer) or _bounds(self._space) != _bounds(spaces_of(env)[0]):
            raise refusal(
                f"{name} learned on scaled observations, and the scaling is missing",
                f"{_SETTING}, or scaling=False if it needs none in this env",
                "wrap the env as in training",
            )
        return normalizer


def normalizer_in(source: Any) -> Any:
    """Return the VecNormalize that scales observations in an SB3 VecEnv or in a file, or None."""
    if _is_path(source):
        try:
            normalizer = pickle.loads(expand_path(source).read_bytes())
            return normalizer if normalizer.norm_obs else None
        except Exception as error:  # Unpickling can raise anything.
            raise ValueError(
                f"{source}: cannot load it as a VecNormalize ({short_repr(error)})"
            ) from None
    for layer in layers_of(source):
        # A new VecNormalize has seen no observation, so it cannot be the one from training.
        if (
            getattr(layer, "__dict__", {}).get("norm_obs")
            and getattr(layer.obs_rms, "count", 1) >= 1
        ):
            return layer
    return None


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _bounds(space: Any) -> tuple[float, float] | None:
    return (space.low.min(), space.high.max()) if isinstance(space, gym.spaces.Box) else None
