"""The native vector env: one compiled call steps the whole batch, whatever the game."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.lib.stride_tricks import as_strided

from gym_gridwar.compiled.batch import Report, StepResults, step_limit
from gym_gridwar.compiled.records import Array
from gym_gridwar.compiled.rng import counter_from
from gym_gridwar.envs.base import BOOL, FLOAT32, BaseEnv, G, checked_generator
from gym_gridwar.envs.threads import ThreadSplitter
from gym_gridwar.errors import EpisodeOverError
from gym_gridwar.utils.checks import (
    as_list,
    check_bool,
    check_choice,
    check_int,
    is_integer,
    short_repr,
)

Seeds = int | Sequence[int | None] | None

_OBJECT = np.dtype(object)
_MODES = {
    spelling: mode for mode in AutoresetMode for spelling in (mode.name.lower(), str(mode.value))
}


def autoreset_mode_of(mode: AutoresetMode | str) -> AutoresetMode:
    return (
        mode
        if isinstance(mode, AutoresetMode)
        else _MODES[check_choice("autoreset_mode", mode, _MODES)]
    )


class NativeVectorEnv(BaseEnv[G], VectorEnv[Array, Any, Array]):
    """Gives exactly what `SyncVectorEnv` gives over the single envs. `human` shows the first.

    Args:
        num_envs: How many games there are.
        autoreset_mode: "next_step", "same_step" or "disabled", or Gymnasium's enum.
        num_threads: Splits each step. It pays for tens of thousands of envs, and changes no result.
        render_mode: None, "ansi", or with the `render` extra "rgb_array" or "human".
        copy: If False, each step overwrites the arrays that the last one returned. A mission
            takes it only through `make_vec`.
    """

    _restarts = True
    _note_endings: Any = None  # It gets both flags and the infos of a step, and adds to those.

    def __init__(
        self,
        game: G,
        num_envs: int,
        autoreset_mode: AutoresetMode | str,
        max_episode_steps: int | None,
        num_threads: int,
        render_mode: str | None,
        copy: bool,
    ) -> None:
        vars(self)["num_envs"] = check_int("num_envs", num_envs, 1)
        super().__init__(game, self.num_envs, render_mode)
        self.autoreset_mode = autoreset_mode
        self._has_streams = False
        self._step_limit = step_limit("max_episode_steps", max_episode_steps)
        self._num_threads = min(check_int("num_threads", num_threads, 1, 1024), self.num_envs)
        spaces = game.labelled(game.observation_space(), game.action_space())
        self.single_observation_space, self.single_action_space = spaces
        self.observation_space = _batched_box(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._copies, self._everyone = check_bool("copy", copy), np.ones(self.num_envs, BOOL)
        self._rows, self._size = (self.num_envs, *game.agent_shape), game.layout.size
        self._keys = [(key, f"_{key}") for key in game.info_types]
        self._setup = game.setup
        self._outputs: tuple[StepResults, Report] | None = None
        self._reset_kernel: Any = None
        self._step_kernel: Any = None

    @classmethod
    def _for_one_episode(cls, game: G, count: int) -> Self:
        """Envs that rest when they end: their rows of each step's arrays stay as they were."""
        envs = object.__new__(cls)
        NativeVectorEnv.__init__(envs, game, count, AutoresetMode.NEXT_STEP, None, 1, None, False)
        envs._restarts = False
        return envs

    @property
    def autoreset_mode(self) -> AutoresetMode:
        return self._autoreset_mode

    @autoreset_mode.setter
    def autoreset_mode(self, mode: AutoresetMode | str) -> None:
        self._autoreset_mode = self.metadata["autoreset_mode"] = autoreset_mode_of(mode)

    @property
    def np_random(self) -> np.random.Generator:
        """Assigning one gives every env a new stream, drawn from it."""
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._draw_streams(checked_generator(generator))
        self._np_random, self._np_random_seed = generator, -1

    def _draw_streams(self, generator: np.random.Generator) -> None:
        self.headers["stream"]["counter"] = generator.bit_generator.random_raw(len(self.slots))
        self.game.clear_battle(self.slots, np.ones(len(self.slots), np.bool_))
        self._has_streams = True

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Env `i` gets `seed + i`, or its entry in a list. `options={"reset_mask": flags}` resets
        only some. The single env's options apply too.
        """
        seeds = self._seed_of_each(seed)
        chosen = self._chosen_slots(options if isinstance(options, Mapping) else {})
        self._apply_options(chosen, options)
        if is_integer(seed):
            VectorEnv.reset(self, seed=seeds[0])
        if not (self._has_streams or self._started):
            self._draw_streams(np.random.default_rng())
        seeded = np.zeros(len(self.slots), np.bool_)
        for index, own_seed in enumerate(seeds):
            if own_seed is not None and chosen[index]:
                self._seed_slot(index, own_seed)
                seeded[index] = True
        self.game.clear_battle(self.slots, seeded)
        self._started = True
        observations = (self._outputs or self._new_outputs())[1].observations
        report = Report(observations, self.game.blank_infos(len(self.slots), np.zeros))
        self._restart(chosen, np.arange(len(self.slots)), report, report.infos)
        if self.render_mode == "human":
            self.render()
        return report.observations, self._infos(report.infos, chosen)

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        self._need_reset("step()")
        count = len(self.slots)
        actions = self.game.checked_actions(actions, count)
        if self._autoreset_mode is AutoresetMode.DISABLED and not self.headers["running"].all():
            raise EpisodeOverError(
                f"envs {short_repr(np.flatnonzero(~self.headers['running']).tolist())} have ended; "
                "reset them with reset(options={'reset_mask': ...})"
            )
        if self._policy_seats:
            actions = self._policy_seats.play(self.game, self.slots, actions)
        results, report = self._outputs or self._new_outputs()
        rest = self._step_limit, self._restarts, results, report
        self._run_step((self._setup, self.headers, actions, *rest))

        rewards, terminations, truncations = results
        infos = self._infos(report.infos, self._everyone)
        if self._autoreset_mode is AutoresetMode.SAME_STEP:
            ended: Any = terminations | truncations
            self._restart_ended(ended if ended.ndim == 1 else ended.all(axis=1), report, infos)
        if self._note_endings:
            self._note_endings(terminations, truncations, infos.get("final_info", infos))
        if self.render_mode == "human":
            self.render()
        return report.observations, rewards, terminations, truncations, infos

    def render(self) -> tuple[Any, ...]:
        if self.render_mode == "human":
            return (self._picture(0),) * len(self.slots)
        return tuple(map(self._picture, range(len(self.slots))))

    def close_extras(self, **kwargs: Any) -> None:
        self._release()

    def __getstate__(self) -> dict[str, Any]:
        remade = "_setup", "_reset_kernel", "_step_kernel", "_outputs"
        return {**super().__getstate__(), **dict.fromkeys(remade)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._setup = self.game.setup

    def _restart(
        self, chosen: Array, rows: Array, report: Report, final: tuple[Array, ...]
    ) -> None:
        arguments = self._setup, self.headers, chosen, rows, report, final
        if self._reset_kernel is None:
            self._reset_kernel = self._bound(self.game.kernels.reset, *arguments)
        self._reset_kernel(*arguments)

    def _run_step(self, arguments: tuple[object, ...]) -> None:
        if self._step_kernel is None:
            self._step_kernel = self._bound(self.game.kernels.step, *arguments, 0, 0)
        if self._num_threads == 1:
            self._step_kernel(*arguments, 0, len(self.slots))
            return
        if "threads" not in self._local:
            self._local["threads"] = ThreadSplitter(self._num_threads)
        self._local["threads"].run(self._step_kernel, arguments, len(self.slots))

    def _seed_slot(self, index: int, seed: int) -> None:
        self.headers["stream"]["counter"][index] = _counter_of(seed)

    def _seed_of_each(self, seed: Seeds) -> Sequence[int | None]:
        if seed is None:
            return ()
        if (each := as_list(seed)) is None:
            first = check_int("seed", seed, 0)
            return range(first, first + len(self.slots))
        if len(each) != len(self.slots):
            raise ValueError(f"seed: found {len(each)} seeds for {len(self.slots)} envs")
        return [None if own is None else check_int("seed", own, 0) for own in each]

    def _chosen_slots(self, options: Mapping[str, Any]) -> Array:
        # The key stays in `options`: wrappers read it after this env has.
        if "reset_mask" not in options:
            return np.ones(len(self.slots), np.bool_)
        mask = np.array(options["reset_mask"])
        if mask.shape != (len(self.slots),) or mask.dtype != np.bool_:
            raise ValueError(
                f"reset_mask: found {mask.dtype} of shape {mask.shape}; "
                f"use bool of shape ({len(self.slots)},)"
            )
        if not mask.all():
            self._need_reset("a partial reset")
        return mask

    def _new_outputs(self) -> tuple[StepResults, Report]:
        rows, game = self._rows, self.game
        results = np.empty(rows), np.empty(rows, BOOL), np.empty(rows, BOOL)
        observations = np.empty((*rows, self._size), FLOAT32)
        outputs = results, Report(observations, game.blank_infos(rows[0], np.empty))
        if not self._copies:
            self._outputs = outputs
        return outputs

    def _infos(self, infos: tuple[Array, ...], present: Array) -> dict[str, Any]:
        named = {}
        for (key, mask_key), column in zip(self._keys, self.game.info_columns(infos)):  # noqa: B905
            named[key], named[mask_key] = column, present.copy()
        return named

    def _restart_ended(self, ended: Array, report: Report, infos: dict[str, Any]) -> None:
        """Move their rows of `report` into `infos`, and write the new episodes' in their place."""
        (rows,), count = ended.nonzero(), len(ended)
        if not len(rows):
            return
        observations = np.empty(count, _OBJECT)
        observations[rows] = np.fromiter(report.observations.take(rows, 0), _OBJECT, len(rows))
        final = self.game.blank_infos(count, np.zeros)
        self._restart(ended, rows, report, final)
        infos["final_obs"], infos["_final_obs"] = observations, ended
        infos["final_info"], infos["_final_info"] = self._infos(final, ended), ended.copy()


@functools.lru_cache(256)  # An evaluation gives one seed to thousands of worlds.
def _counter_of(seed: int) -> int:
    return counter_from(np.random.default_rng(seed))


def _batched_box(single: Any, count: int) -> Any:
    """As `batch_space`, but the bounds are views: copies would outweigh the state many times."""
    batched: Any = batch_space(single, 1)
    batched._shape = (count, *single.shape)
    for name in ("low", "high", "bounded_below", "bounded_above"):
        row = getattr(single, name).copy()  # Not `broadcast_to`: PyTorch warns of read-only arrays.
        setattr(batched, name, as_strided(row, batched.shape, (0, *row.strides)))
    return batched
