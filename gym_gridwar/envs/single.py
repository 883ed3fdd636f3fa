"""The part of a Gymnasium env that is the same for every game."""

import copy
from abc import abstractmethod
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np

from gym_gridwar.compiled.records import Array
from gym_gridwar.compiled.rng import counter_from
from gym_gridwar.envs.base import SINGLE_MASK, BaseEnv, G, check_generator
from gym_gridwar.envs.options import EnvOptions, VectorOptions, check_attribute_name
from gym_gridwar.envs.vector import NativeVectorEnv
from gym_gridwar.errors import EpisodeOverError
from gym_gridwar.utils.checks import check_int


class SingleEnv(BaseEnv[G], gym.Env[Array, Any]):
    """Subclasses write `reset` and `step` out in full, since each Python call counts there."""

    _vector_class: ClassVar[type[NativeVectorEnv[Any]]] = NativeVectorEnv

    def __init__(self, game: G, options: EnvOptions) -> None:
        super().__init__(game, 1, options.render_mode)
        self.observation_space, self.action_space = game.labelled_spaces()
        self._running = False
        self._stream_source: np.random.Generator | None = None
        self._observation_size = game.layout.size
        self._opponents = game.new_opponents(self)
        self._bind_kernel()

    @abstractmethod
    def _bind_kernel(self) -> None:
        """Set `_kernel` to the game's kernel, specialised for this env's arrays."""

    def vectorize(self, num_envs: int, **options: Any) -> NativeVectorEnv[G]:
        """Return a vector env of this env's game, which shares its tables.

        `options` are those of a vector env, such as `autoreset_mode`.
        """
        return self._vector_class(copy.deepcopy(self.game), num_envs, VectorOptions(**options))

    def _prepare_reset(self, seed: int | None, options: dict[str, Any] | None) -> None:
        if seed is not None:
            seed = check_int("seed", seed, 0)
        if options is not None:
            self._apply_reset_options(SINGLE_MASK, options)
        if seed is not None:
            gym.Env.reset(self, seed=seed)
        # A new generator, from a seed or assigned by the user, starts a new random stream.
        if self._stream_source is not self.np_random:
            self._stream_source = check_generator(self.np_random)
            self.headers["stream"]["counter"] = counter_from(self.np_random)
            self.game.on_seed(self.slots, SINGLE_MASK)
        self._started = self._running = True

    def _episode_over_error(self) -> EpisodeOverError:
        self._need_reset("step()")
        return EpisodeOverError("the episode has ended; call reset() before step()")

    def _abandon_episodes(self) -> None:
        super()._abandon_episodes()
        self._running = False

    def observe(self) -> Array:
        """Return the current observation, such as the one after `set_state`."""
        observation: Array = self._observe((1, self._observation_size))[0]
        return observation

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        self._running = bool(self.headers[0].running)
        self._stream_source = self.np_random

    def set_wrapper_attr(self, name: str, value: Any, **keywords: Any) -> bool:
        """As in Gymnasium, but refuse to put an option on a wrapper, where nothing reads it."""
        check_attribute_name(self, name)
        return super().set_wrapper_attr(name, value, **keywords)

    def render(self) -> Any:
        return self._render_slot(0)

    def close(self) -> None:
        self._release()

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_kernel": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._bind_kernel()
