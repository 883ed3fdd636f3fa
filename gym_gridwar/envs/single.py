"""The part of a Gymnasium env that is the same for every game."""

from abc import abstractmethod
from typing import Any

import gymnasium as gym
import numpy as np

from gym_gridwar.compiled.records import Array
from gym_gridwar.compiled.rng import counter_from
from gym_gridwar.envs.base import THE_ONLY_SLOT, BaseEnv, G, checked_generator
from gym_gridwar.errors import EpisodeOverError
from gym_gridwar.utils.checks import check_int
from gym_gridwar.utils.settings import refuse_slip


class SingleEnv(BaseEnv[G], gym.Env[Array, Any]):
    """Subclasses write `reset` and `step` out in full, since each Python call counts there."""

    def __init__(self, game: G, render_mode: str | None) -> None:
        super().__init__(game, 1, render_mode)
        spaces = game.labelled(game.observation_space(), game.action_space())
        self.observation_space, self.action_space = spaces
        self._running = False
        self._stream_source: np.random.Generator | None = None
        self._setup: Any = game.setup
        self._size = game.layout.size
        self._bind()

    @abstractmethod
    def _bind(self) -> None:
        """Set `_play`: the game's kernel, specialised for this env's arrays."""

    def _prepare_reset(self, seed: int | None, options: dict[str, Any] | None) -> None:
        if seed is not None:
            seed = check_int("seed", seed, 0)
        if options is not None:
            self._apply_options(THE_ONLY_SLOT, options)
        if seed is not None:
            gym.Env.reset(self, seed=seed)
        # A new generator, from a seed or assigned by the user, starts a new stream.
        if self._stream_source is not self.np_random:
            self._stream_source = checked_generator(self.np_random)
            self.headers["stream"]["counter"] = counter_from(self.np_random)
            self.game.clear_battle(self.slots, THE_ONLY_SLOT)
        self._started = self._running = True

    def _refuse_step(self) -> EpisodeOverError:
        self._need_reset("step()")
        return EpisodeOverError("the episode has ended; call reset() before step()")

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        self._running = bool(self.headers[0].running)
        self._stream_source = self.np_random

    def set_wrapper_attr(self, name: str, value: Any, **how: Any) -> bool:
        """Gymnasium's, but an option does not end up on a wrapper, where nothing would read it."""
        refuse_slip(self, name)
        return super().set_wrapper_attr(name, value, **how)

    def render(self) -> Any:
        return self._picture(0)

    def close(self) -> None:
        self._release()

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_setup": None, "_play": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._setup = self.game.setup
        self._bind()
