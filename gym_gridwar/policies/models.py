"""A model with Stable-Baselines3's `predict` as a policy, with its state, masks and scaling."""

import hashlib
import warnings
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from gym_gridwar.policies import signature
from gym_gridwar.policies.objects import ObjectPolicy, parameters_of
from gym_gridwar.policies.policy import SB3_PACKAGES, Env
from gym_gridwar.policies.scaling import Scaling
from gym_gridwar.policies.signature import DRIVING_OPTIONS, masks_of, mismatch_error, signature_of
from gym_gridwar.utils.checks import check_bool

MODEL_SETTINGS = ("deterministic", "scaling")
_CAN_WAIT = gym.spaces.Discrete(3), gym.spaces.Discrete(4)  # It may leave the last action unused.


class ModelPolicy(ObjectPolicy):
    _state: Any
    _at_start: bool

    def __init__(self, model: Any, deterministic: bool = True, scaling: Any = None) -> None:
        super().__init__(model)
        self.network, self._takes = getattr(model, "policy", model), parameters_of(model.predict)
        predicts = model.predict, getattr(self.network, "predict", model.predict)
        self._is_sb3 = all(str(each.__module__).startswith(SB3_PACKAGES) for each in predicts)
        # Whether any other model has a state shows only once it has acted.
        recurrent = hasattr(self.network, "lstm_actor") if self._is_sb3 else "state" in self._takes
        self.has_memory |= recurrent
        self._deterministic = check_bool("deterministic", deterministic)
        envs = model.get_env() if hasattr(model, "get_env") else None
        self.learned, self.scaling = signature_of(envs or model), Scaling(model, envs, scaling)
        driving = {key: own for key, own in self.learned.options.items() if key in DRIVING_OPTIONS}
        self.env_options, self.settings = {**driving, **self.env_options}, self._digest()
        self.masked = "action_masks" in self._takes
        self._size, self._normalizer, self._masks = None, self.scaling.normalizer, None
        self.set_memory(None)

    def reset(self, env: Env, seed: int | None = None) -> None:
        self._size, self._normalizer, self._masks = self._way_to_read(env)
        super().reset(env, seed)
        self.set_memory(None)

    def act(self, observation: Any) -> Any:
        return self._advance(observation, self._masks and self._masks())

    def act_batch(self, observations: Any) -> Any:
        if self.has_memory or not self._takes_rows(observations):
            return super().act_batch(observations)
        starts = np.zeros(len(observations), np.bool_)
        return self._predict(np.asarray(observations), None, starts, self._mask_rows())[0]

    def _act_in_seats(self, copies: Sequence["ModelPolicy"], observations: Any) -> Any:
        if not self._takes_rows(observations):
            return super()._act_in_seats(copies, observations)
        rows, masks = np.asarray(observations), self._mask_rows()
        known = next((own._state for own in copies if own._state is not None), None)
        # One call serves all if there is no state, or one whose axes we know.
        if self._is_sb3 or (known is None and len(copies) > 1 and not self._resets):
            # `episode_start` clears the state that a newcomer borrows.
            parts = zip(*(own._state or known or () for own in copies), strict=True)
            joined = tuple(np.concatenate(part, axis=1) for part in parts) or None
            actions, state = self._predict(rows, joined, [own._at_start for own in copies], masks)
            if self._is_sb3 or state is None:
                for at, own in enumerate(copies):
                    own.set_memory((state and tuple(part[:, at : at + 1] for part in state), False))
                return actions
        return [
            own._advance(rows[[at]], None if masks is None else masks[[at]])[0]
            for at, own in enumerate(copies)
        ]

    def _takes_rows(self, observations: Any) -> bool:
        """Any model takes the array of a vector env, but only SB3's are known to take a team's."""
        return isinstance(observations[0] if self._is_sb3 else observations, np.ndarray)

    def _mask_rows(self) -> Any:
        return self._masks and np.atleast_2d(self._masks())

    def _advance(self, seen: Any, masks: Any) -> Any:
        action, state = self._predict(seen, self._state, [self._at_start], masks)
        self.set_memory((state, False))
        return action

    def _predict(self, seen: Any, state: Any, starts: Any, masks: Any) -> Any:
        seen = np.asarray(seen)[..., : self._size] if self._size else seen
        seen = self._normalizer.normalize_obs(seen) if self._normalizer else seen
        if masks is not None and self.learned.action_space == _CAN_WAIT[0]:
            masks = np.asarray(masks)[..., : _CAN_WAIT[0].n]
        offered = {"state": state, "episode_start": np.array(starts), "action_masks": masks}
        extras = {key: value for key, value in offered.items() if key in self._takes}
        if {"deterministic", "**"}.intersection(self._takes):
            extras["deterministic"] = self._deterministic
        return self._agent.predict(seen, **extras)

    def check_env(self, env: Any) -> None:
        self._way_to_read(env)

    def _way_to_read(self, env: Any) -> tuple[Any, Any, Any]:
        """How much of `env`'s observation it reads, what scales that, and what gives its masks."""
        super().check_env(env)
        (own, actions, layout, _), given = self.learned, signature_of(env)
        masks, here = masks_of(env) if self.masked else None, given.observation_space
        if given.layout is None or not isinstance(own, gym.spaces.Box):
            return None, self.scaling.normalizer, masks
        # A model that reads the first parts of an observation plays on a wider one.
        is_plain = here.shape == (given.layout.size,) and (
            not layout or own.shape == (layout.size,)
        )
        starts = [(part.stop,) for part in given.layout.values() if is_plain]
        same_game = not layout or signature.begins_with(given.layout, layout)
        if not (same_game and own.shape in (here.shape, *starts)):
            learned = layout if layout and is_plain else f"of shape {own.shape}"
            raise mismatch_error(self.name, "observation", learned, given.layout)
        if actions not in (None, given.action_space) and (actions, given.action_space) != _CAN_WAIT:
            raise mismatch_error(self.name, "actions", actions, given.action_space)
        if self.masked and not masks:
            warnings.warn(f"{self.name} takes action masks, and this seat has none", stacklevel=2)
        if self._is_sb3 and given.options and not self.env_options:
            hint = "give baselines.make those that it learned with"
            warnings.warn(f"{self.name} holds no lock_radar or frame_skip; {hint}", stacklevel=2)
        size = None if own.shape == here.shape else own.shape[0]
        return size, self.scaling.normalizer_for(self.name, env), masks

    def shared_parts(self) -> tuple[object, ...]:
        weights = () if self._resets else (self.network,)
        return (
            *super().shared_parts(),
            *weights,
            self.learned,
            self.scaling,
            self.scaling.normalizer,
        )

    def get_memory(self) -> Any:
        return ... if self._resets else (self._state, self._at_start) if self.has_memory else None

    def set_memory(self, memory: Any) -> None:
        self._state, self._at_start = memory or (None, True)

    def _digest(self) -> str | None:
        if not hasattr(self.network, "state_dict"):
            return None
        parts = [tensor.cpu().numpy() for tensor in self.network.state_dict().values()]
        if statistics := getattr(self.scaling.normalizer, "obs_rms", None):
            every = statistics.values() if isinstance(statistics, dict) else [statistics]
            parts += [np.stack([each.mean, each.var]) for each in every]
        digest = hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()[:16]
        return digest + " sampled" * (not self._deterministic)

    def __getstate__(self) -> dict[str, Any]:
        # An algorithm holds its envs and log files, which cannot go to a worker.
        alone = self._is_sb3 and self._deterministic
        return vars(self) | {"_agent": self.network if alone else self._agent}
