"""Adapts a model with Stable-Baselines3's `predict`, with its state, action masks and scaling."""

import hashlib
import importlib
import secrets
from collections.abc import Mapping
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from gym_gridwar.policies.driver import CopyDriver, Driver, Rows
from gym_gridwar.policies.last_env import DRIVING_SETTINGS, last_signature
from gym_gridwar.policies.objects import ObjectPolicy, parameter_names
from gym_gridwar.policies.policy import SB3_PACKAGES, Env
from gym_gridwar.policies.sampling import sample_actions, samples_by_row, sbx_weights
from gym_gridwar.policies.sb3_driver import SB3Driver
from gym_gridwar.policies.scaling import Scaling
from gym_gridwar.policies.signature import (
    DRIVING_OPTIONS,
    EnvSignature,
    can_read,
    masks_of,
    mismatch_error,
    refusal,
    signature_of,
)
from gym_gridwar.policies.wrappers import altering_wrappers, layers_of
from gym_gridwar.utils.checks import check_bool, to_array

MODEL_SETTINGS = ("deterministic", "scaling", "masks", "wrappers")
# A vehicle that learned without the action "wait" also plays in an env that has it.
_WITHOUT_WAIT, _WITH_WAIT = gym.spaces.Discrete(3), gym.spaces.Discrete(4)


class ModelPolicy(ObjectPolicy):
    """Saved env states may hold pickles of this class, so its attributes keep their names."""

    _state: Any = None  # The model's recurrent state.
    _at_start = True
    _seed: int | None = None  # The counter of the random stream.
    _epsilon = 0.0
    wrappers: tuple[type, ...] = ()  # The classes of the wrappers that it cannot play without.

    def __init__(
        self,
        model: Any,
        env_options: Mapping[str, Any],
        deterministic: bool = True,
        scaling: Any = None,
        masks: bool = True,
        wrappers: bool = True,
    ) -> None:
        super().__init__(model)
        self.network = getattr(model, "policy", model)
        self._takes = parameter_names(model.predict)
        methods = model.predict, getattr(self.network, "predict", model.predict)
        self._is_sb3 = all(str(f.__module__).startswith((*SB3_PACKAGES, "sbx.")) for f in methods)
        # Whether another library's model is recurrent shows only once it has returned a state.
        recurrent = hasattr(self.network, "lstm_actor") if self._is_sb3 else "state" in self._takes
        self.has_memory |= recurrent
        self.masked = check_bool("masks", masks) and "action_masks" in self._takes
        self._deterministic = check_bool("deterministic", deterministic)
        self._epsilon = getattr(model, "exploration_rate", 0.0)

        envs = model.get_env() if hasattr(model, "get_env") else None
        self.learned = last_signature(self.name, model, envs, env_options)
        if check_bool("wrappers", wrappers):
            self.wrappers = altering_wrappers(envs, self.masked)
        self.scaling = Scaling(model, envs, scaling, bool(self.wrappers))
        options = self.learned.options
        driving = {key: options[key] for key in DRIVING_OPTIONS if key in options}
        self.env_options = {**driving, **self.env_options}
        self.settings = self._digest()
        self._size, self._normalizer, self._masks = None, self.scaling.normalizer, None

    @property
    def samples(self) -> bool:
        """Whether this policy samples an SB3 model's actions, from the seed of `reset`."""
        return self._is_sb3 and not self._deterministic

    @property
    def env_signature(self) -> EnvSignature:  # type: ignore[override]
        return self.learned

    def reset(self, env: Env, seed: int | None = None) -> None:
        self._size, self._normalizer, self._masks = self._preprocessing_for(env)
        super().reset(env, seed)
        self.set_memory((None, True, self._seed if seed is None else seed))

    def act(self, observation: Any) -> Any:
        return self.step(observation, self._masks and self._masks())

    def act_batch(self, observations: Any) -> Any:
        if self.has_memory or not self.takes_batch(observations):
            return super().act_batch(observations)
        starts = np.zeros(len(observations), np.bool_)
        return self.call_model(to_array(observations), None, starts, self.batch_masks())[0]

    def make_driver(self, env: Any, num_rows: int) -> Driver:
        if self._has_sb3_driver:
            return SB3Driver(self, env, num_rows)
        if self.has_memory and not (self._resets or self._is_sb3):
            return StatefulModelDriver(self, env)
        return super().make_driver(env, num_rows)

    @property
    def _has_sb3_driver(self) -> bool:
        reads_arrays = isinstance(self.learned.observation_space, gym.spaces.Box)
        return self._is_sb3 and reads_arrays and not self._resets

    @property
    def evaluates_in_batches(self) -> bool:
        return self._has_sb3_driver and (not self.samples or samples_by_row(self.network))

    def takes_batch(self, observations: Any) -> bool:
        """Any model takes a vector env's array, but only SB3's are known to take a team's list."""
        return isinstance(observations[0] if self._is_sb3 else observations, np.ndarray)

    def batch_masks(self) -> Any:
        return self._masks and np.atleast_2d(self._masks())

    def step(self, observation: Any, masks: Any) -> Any:
        """Return the model's action, and keep its next recurrent state."""
        action, state = self.call_model(observation, self._state, [self._at_start], masks)
        self.set_memory((state, False))
        return action

    def call_model(
        self, observations: Any, state: Any, episode_starts: Any, masks: Any, streams: Any = None
    ) -> Any:
        """Call the model's `predict`, with those of the arguments that it takes.

        A driver samples from its own `streams`, which are counters and each observation's row.
        """
        if self._size:
            observations = to_array(observations)[..., : self._size]
        if self._normalizer:
            observations = self._normalizer.normalize_obs(observations)
        if masks is not None and self.learned.action_space == _WITHOUT_WAIT:
            masks = np.asarray(masks)[..., : _WITHOUT_WAIT.n]
        offered = {"state": state, "episode_start": np.array(episode_starts), "action_masks": masks}
        keywords = {key: value for key, value in offered.items() if key in self._takes}
        if {"deterministic", "**"}.intersection(self._takes):
            keywords["deterministic"] = self._deterministic
        if not self.samples:
            return self._agent.predict(observations, **keywords)
        sample = partial(sample_actions, self.network, self._epsilon, observations, keywords)
        if streams:
            return sample(*streams)
        seed = secrets.randbits(64) if self._seed is None else int(self._seed) % 2**64
        actions_and_state = sample(counters := np.array([seed], np.uint64), np.zeros(1, np.intp))
        self._seed = int(counters[0])
        return actions_and_state

    def check_env(self, env: Any) -> None:
        self._preprocessing_for(env)

    def _preprocessing_for(self, env: Any) -> tuple[Any, Any, Any]:
        """Return how many values the model reads in `env`, its normaliser, and its masks."""
        super().check_env(env)
        learned, offered = self.learned, signature_of(env)
        masks = masks_of(env) if self.masked else None
        for wrapper in self.wrappers:
            if not any(isinstance(layer, wrapper) for layer in layers_of(env)):
                raise refusal(
                    f"{self.name} learned through the wrapper {wrapper.__name__}, which is missing",
                    "wrappers=False if it plays the same without that wrapper",
                    "wrap the env as in training",
                )
        if offered.layout is None or not isinstance(learned.observation_space, gym.spaces.Box):
            return None, self.scaling.normalizer, masks

        shape = learned.observation_space.shape
        if not can_read(learned, offered):
            is_flat = learned.layout and shape == (learned.layout.size,)
            needed = learned.layout if is_flat else f"of shape {shape}"
            raise mismatch_error(self.name, "observation", needed, offered.layout)
        spaces = learned.action_space, offered.action_space
        if spaces[0] not in (None, spaces[1]) and spaces != (_WITHOUT_WAIT, _WITH_WAIT):
            raise mismatch_error(self.name, "actions", *spaces)
        if self.masked and not masks:
            raise refusal(
                f"{self.name} takes action masks, and this env has none for it",
                "masks=False if it needs none",
                "score it in an env with the wrapper that gave the masks in training",
            )
        if self._is_sb3 and offered.options and set(DRIVING_OPTIONS) - self.env_options.keys():
            raise refusal(f"{self.name} holds no record of its env's options", DRIVING_SETTINGS)
        size = None if shape == offered.observation_space.shape else shape[0]
        return size, self.scaling.normalizer_for(self.name, env), masks

    def shared_parts(self) -> tuple[object, ...]:
        weights = () if self._resets else (self.network,)
        constants = self.learned, self.scaling, self.scaling.normalizer
        return *super().shared_parts(), *weights, *constants

    def get_memory(self) -> Any:
        if self.samples:
            return self._state, self._at_start, self._seed
        if self.has_memory and not self._resets:
            return self._state, self._at_start
        return super().get_memory()

    def set_memory(self, memory: Any) -> None:
        self._state, self._at_start, *seed = memory  # Without a seed, the samples go on.
        self._seed = seed[0] if seed else self._seed

    def _digest(self) -> str | None:
        if not hasattr(self.network, "state_dict"):
            return None
        arrays = [tensor.cpu().numpy() for tensor in self.network.state_dict().values()]
        if weights := sbx_weights(self.network):
            arrays += map(np.asarray, importlib.import_module("jax").tree.leaves(weights))
        if statistics := getattr(self.scaling.normalizer, "obs_rms", None):
            parts = statistics.values() if isinstance(statistics, dict) else [statistics]
            arrays += [np.stack([part.mean, part.var]) for part in parts]
        digest = hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16]
        return digest if self._deterministic else f"{digest} sampled"

    def __getstate__(self) -> dict[str, Any]:
        # An SB3 algorithm holds its envs and log files, which cannot be sent to a worker.
        return vars(self) | {"_agent": self.network if self._is_sb3 else self._agent}


class StatefulModelDriver(CopyDriver):
    """Drives another library's model that may be recurrent. Each row's copy holds its state."""

    def act(self, rows: Rows, observations: Any) -> Any:
        if not self._policy.takes_batch(observations):
            return super().act(rows, observations)
        copies: list[ModelPolicy] = [self._copy_in(row) for row in rows.tolist()]
        states, starts = zip(*(policy.get_memory() for policy in copies), strict=True)
        masks = copies[0].batch_masks()

        # The axes of a state are unknown, so one call serves all rows only if there is none.
        if len(copies) > 1 and all(state is None for state in states):
            actions, state = copies[0].call_model(observations, None, starts, masks)
            if state is None:
                for policy in copies:
                    policy.set_memory((None, False))
                return actions
        return [
            policy.step(observations[[index]], None if masks is None else masks[[index]])[0]
            for index, policy in enumerate(copies)
        ]
