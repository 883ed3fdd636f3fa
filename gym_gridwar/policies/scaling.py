"""Finds out how a model's observations were scaled in training, as far as that can be seen."""

import os
import pickle
from typing import Any

import gymnasium as gym

from gym_gridwar.policies.last_env import LAST_ARRAYS
from gym_gridwar.policies.signature import label_of, refusal, spaces_of
from gym_gridwar.policies.wrappers import changes_observations, layers_of
from gym_gridwar.utils.checks import short_repr
from gym_gridwar.utils.files import expand_path

_SETTING = "scaling= its VecNormalize or that object's file"


class Scaling:
    """`scaling` is a VecNormalize or its file, False for none, or None to look in `envs`.

    Saved env states may hold pickles of this class, so its attributes keep their names.
    """

    _was_normalized: bool | None = None  # Whether it learned under VecNormalize, if that shows.

    def __init__(self, model: Any, envs: Any, scaling: Any, is_by_wrapper: bool) -> None:
        self._told = scaling is not None  # Whether the user named the scaling.
        self.is_by_wrapper = is_by_wrapper
        self._space = getattr(model, "observation_space", None)

        # A saved model keeps its last observations, but not the statistics that scaled them.
        last, starts, raw = (getattr(model, key, None) for key in LAST_ARRAYS)
        self._strays = self._is_outside(last) or self._is_outside(raw)
        # An on-policy model has `raw` only from a VecNormalize, and an off-policy model always.
        is_on_policy = hasattr(model, "gae_lambda")
        if raw is None:
            self._was_normalized = False if is_on_policy and starts is not None else None
        elif last is None:
            may_scale = all(getattr(layer, "norm_obs", True) for layer in layers_of(envs))
            self._was_normalized = (is_on_policy and may_scale) or None
        elif not self._is_outside(raw):
            lost_label = label_of(raw) is not None and label_of(last) is None
            self._was_normalized = self._strays or lost_label or None
        self.normalizer = _named_normalizer(scaling) if self._told else self._normalizer_in(envs)

    def _normalizer_in(self, envs: Any) -> Any:
        """Return the VecNormalize in `envs` that may have scaled the model's observations."""
        for layer in () if self._was_normalized is False else layers_of(envs):
            scales = getattr(layer, "__dict__", {}).get("norm_obs")
            if scales and getattr(layer.obs_rms, "count", 1) >= 1:  # A new one has no statistics.
                return layer
        return None

    def _is_outside(self, observations: Any) -> bool:
        if observations is None or not isinstance(self._space, gym.spaces.Box):
            return False
        return bool(((observations < self._space.low) | (observations > self._space.high)).any())

    def normalizer_for(self, name: str, env: Any) -> Any:
        """Return the VecNormalize to apply to the observations of `env`, or None."""
        if self._told:
            return self.normalizer
        normalizer = self.normalizer or self._normalizer_in(env)
        is_wrapped = self.is_by_wrapper or changes_observations(env)
        if normalizer and is_wrapped and not self.is_by_wrapper:
            raise refusal(
                f"{name} learned under VecNormalize, and this env has a wrapper of observations",
                f"scaling=False if that wrapper does the scaling, or else {_SETTING}",
            )
        is_missing = self._was_normalized or (self._strays and not is_wrapped)
        if (is_missing and not normalizer) or _bounds(self._space) != _bounds(spaces_of(env)[0]):
            raise refusal(
                f"{name} learned on differently scaled observations, and the scaling is missing",
                f"{_SETTING}, or scaling=False if it needs none in this env",
                "wrap the env as in training",
            )
        return normalizer

    def __getstate__(self) -> dict[str, Any]:
        # Pickling a VecNormalize deletes these, and fails if an earlier pickling has done so.
        for key in ("class_attributes", "returns") if self.normalizer else ():
            vars(self.normalizer).setdefault(key, None)
        return vars(self)


def _named_normalizer(scaling: Any) -> Any:
    if isinstance(path := scaling, str | os.PathLike):
        try:
            scaling = pickle.loads(expand_path(path).read_bytes())
        except Exception as error:  # Unpickling can raise anything.
            raise ValueError(
                f"{path}: cannot load it as a VecNormalize ({short_repr(error)})"
            ) from None
    if scaling is not False and not hasattr(scaling, "norm_obs"):
        raise ValueError(f"scaling: found {short_repr(path)}; use {_SETTING}, or False")
    return scaling if scaling and scaling.norm_obs else None


def _bounds(space: Any) -> tuple[float, float] | None:
    return (space.low.min(), space.high.max()) if isinstance(space, gym.spaces.Box) else None
