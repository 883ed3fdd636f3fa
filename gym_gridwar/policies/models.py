"""Adapts a model with Stable-Baselines3's `predict`, with its state, action masks and scaling."""

import copy
import hashlib
import importlib
from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from gym_gridwar.policies.driver import CopyDriver, Driver, Rows
from gym_gridwar.policies.last_env import DRIVING_SETTINGS, last_signature
from gym_gridwar.policies.objects import ObjectPolicy, parameter_names
from gym_gridwar.policies.policy import SB3_PACKAGES, Env
from gym_gridwar.policies.sampling import sample_actions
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
    _seed: int | None = None  # The seed of the next sample.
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
        if self.samples or (self.has_memory and not self._resets):
            return StatefulModelDriver(self, env, self._is_sb3)
        return super().make_driver(env, num_rows)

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

    def call_model(self, observations: Any, state: Any, episode_starts: Any, masks: Any) -> Any:
        """Call the model's `predict`, with those of the arguments that it takes."""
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
        if _sbx_weights(network := self.network):  # It samples from JAX keys that it holds.
            network, generator = copy.copy(network), np.random.default_rng(self._seed)
            network.key = network.noise_key = generator.integers(2**32, size=2, dtype=np.uint32)
        arguments = network, self._epsilon, self._seed, observations
        actions, state, self._seed = sample_actions(*arguments, **keywords)
        return actions, state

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
        if weights := _sbx_weights(self.network):
            arrays += map(np.asarray, importlib.import_module("jax").tree.leaves(weights))
        if statistics := getattr(self.scaling.normalizer, "obs_rms", None):
            parts = statistics.values() if isinstance(statistics, dict) else [statistics]
            arrays += [np.stack([part.mean, part.var]) for part in parts]
        digest = hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16]
        return digest if self._deterministic else f"{digest} sampled"

    def __getstate__(self) -> dict[str, Any]:
        # An SB3 algorithm holds its envs and log files, which cannot be sent to a worker.
        return vars(self) | {"_agent": self.network if self._is_sb3 else self._agent}


def _sbx_weights(network: Any) -> Any:
    """Return the weights of a policy of SBX, which is SB3 on JAX, or None for any other policy."""
    state = getattr(network, "actor_state", None) or getattr(network, "qf_state", None)
    return getattr(state, "params", None)


class StatefulModelDriver(CopyDriver):
    """Each row's copy holds its recurrent state and seed. The rows share one call if they can."""

    def __init__(self, policy: ModelPolicy, env: Any, is_sb3: bool) -> None:
        super().__init__(policy, env)
        self._is_sb3 = is_sb3

    def act(self, rows: Rows, observations: Any) -> Any:
        if not self._policy.takes_batch(observations):
            return super().act(rows, observations)
        copies: list[ModelPolicy] = [self._copy_in(row) for row in rows.tolist()]
        states, starts, *_ = zip(*(policy.get_memory() for policy in copies), strict=True)
        observations, masks = np.asarray(observations), copies[0].batch_masks()
        example = next((state for state in states if state is not None), None)

        # One call serves all rows if there is no state, or if we know the state's axes.
        if self._is_sb3 or (example is None and len(copies) > 1):
            # A row without a state borrows the example, which `episode_start` then clears.
            parts = zip(*(state or example or () for state in states), strict=True)
            joined = tuple(np.concatenate(part, axis=1) for part in parts) or None
            actions, state = copies[0].call_model(observations, joined, starts, masks)
            if self._is_sb3 or state is None:
                for index, policy in enumerate(copies):
                    row_state = state and tuple(part[:, index : index + 1] for part in state)
                    policy.set_memory((row_state, False))
                return actions
        return [
            policy.step(observations[[index]], None if masks is None else masks[[index]])[0]
            for index, policy in enumerate(copies)
        ]
