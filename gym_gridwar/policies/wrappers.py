"""Finds the wrappers of an env that change what a policy observes or does."""

import copy
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from gym_gridwar.policies.policy import sb3_models_in
from gym_gridwar.policies.signature import WRAPPERS, masks_of

_OF_OBSERVATIONS = gym.ObservationWrapper, gym.vector.VectorObservationWrapper
_OF_ACTIONS = gym.ActionWrapper, gym.vector.VectorActionWrapper
# If one of these changes anything, the change shows in the model's spaces or in its scaling.
_CHECKED_ELSEWHERE = {
    *("FlattenObservation", "DtypeObservation", "ClipAction", "RescaleAction"),
    *("VecFrameStack", "VecNormalize"),
}
# These need no trial. A copy of some would write to the user's files, or open a window.
_NEUTRAL = {
    *("Monitor", "VecMonitor", "RecordEpisodeStatistics", "RecordVideo", "VecVideoRecorder"),
    *("HumanRendering", "TimeLimit", "OrderEnforcing", "PassiveEnvChecker"),
    *("NormalizeReward", "TransformReward", "ClipReward", "SB3VecEnvWrapper"),
}
_TRIAL_STEPS = 200


def layers_of(env: Any) -> Iterator[Any]:
    """Yield `env` and everything inside it. Of a list of envs, this follows the first."""
    while env is not None:
        yield env
        attributes = getattr(env, "__dict__", {})
        inner = attributes.get("venv", attributes.get("env", attributes.get("envs")))
        env = inner[0] if isinstance(inner, list) else inner


def changes_observations(env: Any) -> bool:
    return any(
        isinstance(layer, _OF_OBSERVATIONS) and type(layer).__name__ not in _CHECKED_ELSEWHERE
        for layer in layers_of(env)
    )


def normalizer_of(env: Any) -> Any:
    """Return Gymnasium's `NormalizeObservation` among the wrappers of `env`, or None."""
    kinds = gym.wrappers.NormalizeObservation, gym.wrappers.vector.NormalizeObservation
    return next((layer for layer in layers_of(env) if isinstance(layer, kinds)), None)


def altering_wrappers(env: Any, masked: bool) -> tuple[type, ...]:
    """Return the classes of the wrappers that change observations, actions, or masks in use."""
    classes: list[type] = []
    for layer in layers_of(env):
        attributes = getattr(layer, "__dict__", {})
        is_wrapper = "venv" in attributes or isinstance(layer, WRAPPERS)
        if is_wrapper and type(layer).__name__ not in _CHECKED_ELSEWHERE | _NEUTRAL:
            if isinstance(layer, _OF_OBSERVATIONS + _OF_ACTIONS) or not _is_neutral(layer, masked):
                classes.append(type(layer))
        elif "remotes" in attributes and not layer.closed:
            classes += _remote_wrappers(layer)
    return tuple(classes)


def _remote_wrappers(envs: Any) -> list[type]:
    """Ask a SubprocVecEnv, whose envs are in other processes, for the usual kinds of wrapper."""
    harmless_by_kind = {
        gym.ObservationWrapper: (gym.wrappers.FlattenObservation, gym.wrappers.DtypeObservation),
        gym.ActionWrapper: (gym.wrappers.ClipAction, gym.wrappers.RescaleAction),
        gym.wrappers.MaxAndSkipObservation: (),
    }
    return [
        kind
        for kind, harmless in harmless_by_kind.items()
        if envs.env_is_wrapped(kind, 0)[0] and not envs.env_is_wrapped(harmless, 0)[0]
    ]


def _is_neutral(wrapper: Any, masked: bool) -> bool:
    """Return whether random play goes the same way in a copy of `wrapper` as in the bare env."""
    is_sb3 = "venv" in vars(wrapper)
    try:
        wrapped = _copy_around_bare_env(wrapper, wrapper.venv if is_sb3 else wrapper.env)
        space, done = copy.deepcopy(wrapped.action_space), True
        space.seed(0)
        for step in range(_TRIAL_STEPS):
            if done:
                wrapped.reset(**{} if is_sb3 else {"seed": step})
                bare = copy.deepcopy(wrapped.unwrapped)
            if masked and not np.array_equal(_masks_in(wrapped), _masks_in(bare)):
                return False
            action = np.array([space.sample()] * wrapped.num_envs) if is_sb3 else space.sample()
            expected = bare.step(action)[0]
            observation, _, *ends, _ = wrapped.step(action)
            if not np.array_equal(observation, expected):
                return False
            done = bool(np.any(ends)) and not isinstance(wrapper, gym.vector.VectorWrapper)
    except Exception:  # A user's wrapper can raise anything, and is then not known to be neutral.
        return False
    return True


def _copy_around_bare_env(wrapper: Any, inner: Any) -> Any:
    """Copy `wrapper` without the wrappers inside it. SB3's wrappers do not support `deepcopy`."""
    clone = object.__new__(type(wrapper))
    shared = vars(wrapper).get("class_attributes"), *sb3_models_in(wrapper)
    bare = copy.deepcopy(wrapper.unwrapped)
    memo = {id(wrapper): clone, id(inner): bare, id(wrapper.unwrapped): bare}
    vars(clone).update(copy.deepcopy(vars(wrapper), {id(part): part for part in shared} | memo))
    return clone


def _masks_in(env: Any) -> Any:
    return (masks := masks_of(env)) and masks()
