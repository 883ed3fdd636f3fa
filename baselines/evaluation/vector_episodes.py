"""Plays chosen episodes in a native vector env, through any vector wrappers that it has."""

import functools
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.base import SINGLE_ROW
from gym_gridwar.envs.wrapped import check_reset, native_env_of
from gym_gridwar.hunt.env import HasOneHunt
from gym_gridwar.policies.signature import masks_of, spaces_of
from gym_gridwar.utils.checks import to_array


class VectorEpisodes:
    """One episode in each of the first envs. Inside a `with` block, finished envs stay finished."""

    def __init__(self, envs: Any) -> None:
        self.envs, self.native = envs, native_env_of("env", envs)
        if self.native.game.agent_shape:
            raise ValueError("env: found a multi-agent batch; use an env with one agent")

    def __enter__(self) -> None:
        self._mode, self.native.autoreset_mode = self.native.autoreset_mode, "stay_finished"

    def __exit__(self, *error: object) -> None:
        self.native.autoreset_mode = self._mode

    def reset(self, seeds: Sequence[int], worlds: Sequence[int] | None) -> Array:
        spare = self.envs.num_envs - len(seeds)
        options = {"world": [*worlds, *[worlds[0]] * spare]} if worlds else None
        observations, infos = self.envs.reset(seed=[*seeds, *[seeds[0]] * spare], options=options)
        check_reset(self.envs, observations, infos)
        self.native.headers["running"][len(seeds) :] = False
        return np.array(observations[: len(seeds)])

    def step(self, rows: Array, actions: Array) -> tuple[Array, Array, Array, Any]:
        """Step `rows`. Return all observations, the rewards and dones of `rows`, and all infos."""
        indices = np.zeros(self.envs.num_envs, np.intp)  # A finished env ignores a valid action.
        indices[rows] = np.arange(len(rows))
        observations, rewards, terminated, truncated, infos = self.envs.step(actions[indices])
        dones = (terminated | truncated)[rows]
        self.native.headers["running"][rows[dones]] = False  # A wrapper may have ended them.
        return observations, rewards[rows], dones, infos


class FirstEnv(gym.Env[Any, Any]):
    """The first env of `episodes` as a single env, for a policy that cannot play in a batch."""

    world, vehicle, enemies = HasOneHunt.world, HasOneHunt.vehicle, HasOneHunt.enemies

    def __init__(self, episodes: VectorEpisodes) -> None:
        self._episodes, self.env = episodes, episodes.envs  # Policies look for wrappers in `env`.
        self.observation_space, self.action_space = spaces_of(self.env)
        if masks := masks_of(self.env):
            self.action_masks = lambda: masks()[0]

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Array, dict[str, Any]]:
        return self._episodes.reset([seed], options and [options["world"]])[0], {}

    def step(self, action: Any) -> tuple[Array, Any, bool, bool, dict[str, Any]]:
        observations, rewards, dones, infos = self._episodes.step(SINGLE_ROW, to_array([action]))
        info = {"is_success": infos["is_success"][0]}
        return observations[0].copy(), rewards[0], bool(dones[0]), False, info

    @functools.cached_property
    def unwrapped(self) -> "FirstEnv":
        native = self._episodes.native
        return self if self.env is native else FirstEnv(VectorEpisodes(native))

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("__", "single_", "num_envs")):  # These would pass it off as a batch.
            raise AttributeError(name)
        return getattr(self._episodes.native, name)
