"""The native vector env: one compiled call steps the whole batch, whatever the game."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.lib.stride_tricks import as_strided

from gym_gridwar.compiled.batch import KEEP_ROW, RESTART, STAY, Report, StepResults
from gym_gridwar.compiled.records import Array, bytes_of
from gym_gridwar.compiled.rng import counter_from
from gym_gridwar.envs.base import BOOL, FLOAT32, BaseEnv, G, check_generator
from gym_gridwar.envs.options import (
    STAY_FINISHED,
    BatchingOptions,
    check_autoreset_mode,
)
from gym_gridwar.envs.threads import ThreadSplitter
from gym_gridwar.errors import EpisodeOverError
from gym_gridwar.utils.checks import (
    as_list,
    check_choice,
    check_int,
    short_repr,
    to_array,
)

Seeds = int | Sequence[int | None] | None
_OBJECT = np.dtype(object)
# Each step compares with these, and looking up an enum's member is slow.
_DISABLED, _SAME_STEP = AutoresetMode.DISABLED, AutoresetMode.SAME_STEP


class NativeVectorEnv(BaseEnv[G], VectorEnv[Array, Any, Array]):
    """Returns exactly what `SyncVectorEnv` returns over the single envs.

    With `render_mode="human"` the window shows the first env.
    """

    _add_final_infos: Any = None  # Called with (terminated, truncated, infos) after each step.

    def __init__(self, game: G, num_envs: int, options: BatchingOptions) -> None:
        vars(self)["num_envs"] = check_int("num_envs", num_envs, 1)
        super().__init__(game, self.num_envs, options.render_mode)
        self.autoreset_mode = options.autoreset_mode
        self.reuses_arrays = not options.copy
        self.single_observation_space, self.single_action_space = game.labelled_spaces()
        self.observation_space = _batched_box(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

        self._step_limit = options.step_limit
        self._num_threads = min(options.num_threads, self.num_envs)
        self._has_streams = False
        self._all_envs = np.ones(self.num_envs, BOOL)
        self._batch_shape = (self.num_envs, *game.agent_shape)
        self._info_keys = [(key, f"_{key}") for key in game.info_types]
        self._outputs: tuple[StepResults, Report] | None = None  # Kept only if they are reused.
        self._step_kernel: Any = None
        self._opponents = game.new_opponents(self)

    @property
    def autoreset_mode(self) -> AutoresetMode | str:
        return self._autoreset_mode  # type: ignore[no-any-return]

    @autoreset_mode.setter
    def autoreset_mode(self, mode: AutoresetMode | str) -> None:
        self._autoreset_mode = mode = check_autoreset_mode("autoreset_mode", mode)
        self._when_finished = STAY if mode == STAY_FINISHED else RESTART
        self.metadata["autoreset_mode"] = AutoresetMode.DISABLED if mode == STAY_FINISHED else mode

    @property
    def np_random(self) -> np.random.Generator:
        """Assigning a generator gives every env a new random stream, seeded from it."""
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._seed_streams(check_generator(generator))
        self._np_random, self._np_random_seed = generator, -1

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Reset the envs. Env `i` gets the seed `seed + i`, or its entry in a list of seeds.

        `options={"reset_mask": flags}` resets only some envs. The single env's options apply too.
        """
        seeds = self._seed_list(seed)
        mask = self._reset_mask(options if isinstance(options, Mapping) else {})
        self._apply_reset_options(mask, options)
        if seeds and seeds[0] is not None and mask[0]:  # Wrappers may draw from `np_random`.
            VectorEnv.reset(self, seed=seeds[0])
        if not (self._has_streams or self._started):
            self._seed_streams(np.random.default_rng())
        seeded, counters = np.zeros(len(self.slots), BOOL), self.headers["stream"]["counter"]
        for index, env_seed in enumerate(seeds):
            if env_seed is not None and mask[index]:
                counters[index], seeded[index] = _counter_of(env_seed), True
        self.game.on_seed(self.slots, seeded)
        self._started = True

        observations = (self._outputs or self._new_outputs())[1].observations
        report = Report(observations, self.game.new_infos(len(self.slots), np.zeros))
        self._run_reset(mask, np.arange(len(self.slots)), report, report.infos)
        if self.render_mode == "human":
            self.render()
        return observations, self._info_dict(report.infos, mask)

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        self._need_reset("step()")
        actions = self.game.check_actions(actions, len(self.slots))
        if self._autoreset_mode is _DISABLED and not self.headers["running"].all():
            ended = np.flatnonzero(~self.headers["running"]).tolist()
            raise EpisodeOverError(
                f"envs {short_repr(ended)} have ended; "
                "reset them with reset(options={'reset_mask': ...})"
            )
        if self._opponents:
            actions = self._opponents.act(self.slots, actions)

        results, report = self._outputs or self._new_outputs()
        limit, when_finished = self._step_limit, self._when_finished
        self._run_step((self._setup, self.headers, actions, limit, when_finished, results, report))
        if when_finished == STAY and self.reuses_arrays:
            self._when_finished = KEEP_ROW  # The arrays now hold the rows of all finished envs.

        rewards, terminated, truncated = results
        infos = self._info_dict(report.infos, self._all_envs)
        if self._autoreset_mode is _SAME_STEP:
            done: Any = terminated | truncated
            self._reset_finished(done if done.ndim == 1 else done.all(axis=1), report, infos)
        if self._add_final_infos:
            self._add_final_infos(terminated, truncated, infos.get("final_info", infos))
        if self.render_mode == "human":
            self.render()
        return report.observations, rewards, terminated, truncated, infos

    def observe(self) -> Array:
        """Return the current observations, in a new array."""
        return self._observe((*self._batch_shape, self.game.layout.size))

    def gather(self, indices: Any) -> Array:
        """Make each env `i` a copy of env `indices[i]`, and return the observations.

        A copy includes the env's random generator and its opponents' memory.
        """
        self._need_reset("gather()")
        indices = _check_indices(indices, len(self.slots))
        if self._opponents:
            self._opponents.gather(indices)
        rows = bytes_of(self.slots)
        rows[:] = rows.take(indices, 0)
        self.autoreset_mode = self._autoreset_mode  # The reused arrays are out of date.
        return self.observe()

    def set_state(self, state: dict[str, Any]) -> None:
        """Restore the `state` of a vector env, or make every env a copy of a single env's."""
        super().set_state(state)
        if self._opponents and len(state["slots"]) < self.slots.nbytes:
            self._opponents.gather(np.zeros(len(self.slots), np.intp))
        self.autoreset_mode = self._autoreset_mode  # The reused arrays are out of date.

    def render(self) -> tuple[Any, ...]:
        if self.render_mode == "human":
            return (self._render_slot(0),) * len(self.slots)
        return tuple(map(self._render_slot, range(len(self.slots))))

    def call(self, name: str) -> tuple[Any, ...]:
        """Return each env's result of the method `name`, which is how skrl renders a vector env."""
        methods = [method for method in ("render", "action_masks") if hasattr(self, method)]
        return tuple(getattr(self, check_choice("method", name, methods))())

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_local"):  # Gymnasium also closes an env whose constructor raised.
            self._release()

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_step_kernel": None, "_outputs": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.autoreset_mode = self._autoreset_mode  # The reused arrays were not copied.

    def _run_step(self, arguments: tuple[object, ...]) -> None:
        if self._step_kernel is None:
            self._step_kernel = self._specialise(self.game.kernels.step, *arguments, 0, 0)
        if self._num_threads == 1:
            self._step_kernel(*arguments, 0, len(self.slots))
            return
        if "threads" not in self._local:
            self._local["threads"] = ThreadSplitter(self._num_threads)
        self._local["threads"].run(self._step_kernel, arguments, len(self.slots))

    def _seed_streams(self, generator: np.random.Generator) -> None:
        self.headers["stream"]["counter"] = generator.bit_generator.random_raw(len(self.slots))
        self.game.on_seed(self.slots, self._all_envs)
        self._has_streams = True

    def _seed_list(self, seed: Seeds) -> Sequence[int | None]:
        if seed is None:
            return ()
        if (seeds := as_list(seed)) is None:
            first = check_int("seed", seed, 0)
            return range(first, first + len(self.slots))
        if len(seeds) != len(self.slots):
            raise ValueError(f"seed: found {len(seeds)} seeds for {len(self.slots)} envs")
        return [None if entry is None else check_int("seed", entry, 0) for entry in seeds]

    def _reset_mask(self, options: Mapping[str, Any]) -> Array:
        # The key stays in `options`, because wrappers read it after this env has.
        if "reset_mask" not in options:
            return np.ones(len(self.slots), BOOL)
        mask = to_array(options["reset_mask"]).copy()
        if mask.shape != (len(self.slots),) or mask.dtype != BOOL:
            raise ValueError(
                f"reset_mask: found {mask.dtype} of shape {mask.shape}; "
                f"use bool of shape ({len(self.slots)},)"
            )
        if not mask.all():
            self._need_reset("a partial reset")
        return mask

    def _new_outputs(self) -> tuple[StepResults, Report]:
        shape, game = self._batch_shape, self.game
        results = np.empty(shape, game.reward_dtype), np.empty(shape, BOOL), np.empty(shape, BOOL)
        observations = np.empty((*shape, game.layout.size), FLOAT32)
        outputs = results, Report(observations, game.new_infos(shape[0], np.empty))
        if self.reuses_arrays:
            self._outputs = outputs
        return outputs

    def _info_dict(self, infos: tuple[Array, ...], mask: Array) -> dict[str, Any]:
        info_dict = {}
        for (key, mask_key), column in zip(self._info_keys, self.game.info_columns(infos)):  # noqa: B905
            info_dict[key], info_dict[mask_key] = column, mask.copy()
        return info_dict

    def _reset_finished(self, done: Array, report: Report, infos: dict[str, Any]) -> None:
        """Move the finished envs' rows of `report` into `infos`, and start their next episodes."""
        (rows,) = done.nonzero()
        if not len(rows):
            return
        final_obs = np.empty(len(done), _OBJECT)
        final_obs[rows] = np.fromiter(report.observations.take(rows, 0), _OBJECT, len(rows))
        final_infos = self.game.new_infos(len(done), np.zeros)
        self._run_reset(done, rows, report, final_infos)
        infos["final_obs"], infos["_final_obs"] = final_obs, done
        infos["final_info"], infos["_final_info"] = self._info_dict(final_infos, done), done.copy()
        for key in self.game.step_infos:
            infos["final_info"][key][rows], infos[key][rows] = infos[key][rows], 0


def _check_indices(value: object, num_envs: int) -> Array:
    indices = to_array(value)
    if indices.shape != (num_envs,) or indices.dtype.kind not in "iu":
        raise ValueError(
            f"indices: found {indices.dtype} of shape {indices.shape}; "
            f"use integers of shape ({num_envs},)"
        )
    for index in indices[indices.argmin()], indices[indices.argmax()]:
        check_int("indices", int(index), 0, num_envs - 1)
    return indices.astype(np.intp, copy=False)


@functools.lru_cache(256)  # An evaluation gives one seed to thousands of worlds.
def _counter_of(seed: int) -> int:
    return counter_from(np.random.default_rng(seed))


def _batched_box(single: Any, num_envs: int) -> Any:
    """Like `batch_space`, but the bounds are views. Copies would be larger than the envs' state."""
    batched: Any = batch_space(single, 1)
    batched._shape = (num_envs, *single.shape)
    for name in ("low", "high", "bounded_below", "bounded_above"):
        row = getattr(single, name).copy()  # PyTorch warns of `broadcast_to`'s read-only arrays.
        setattr(batched, name, as_strided(row, batched.shape, (0, *row.strides)))
    return batched
