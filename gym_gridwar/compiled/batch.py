"""The compiled loops over a batch of envs: autoreset and step limits, once for every game."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from gym_gridwar.compiled.hints import rarely, unsigned
from gym_gridwar.compiled.jit import inline, kernel
from gym_gridwar.compiled.records import Array, Flag, Int32
from gym_gridwar.compiled.rng import Stream
from gym_gridwar.utils.checks import check_int, is_integer

LEAD = 12  # How many slots ahead of the one in play a game may prefetch.
NO_LIMIT = 2**62
# What a step does with an env whose episode has ended. It restarts the env, or lets it stay
# finished, or does that without writing its observation and info, which the arrays already hold.
RESTART, STAY, KEEP_ROW = range(3)


def step_limit(place: str, limit: object) -> int:
    """Return a checked limit on the steps of an episode. None and -1 mean no limit."""
    unlimited = limit is None or (is_integer(limit) and limit == -1)
    return NO_LIMIT if unlimited else check_int(place, limit, 1, NO_LIMIT)


class Slot(Protocol):
    """The state of one env. Each game adds its own fields."""

    stream: Stream
    elapsed: Int32  # The number of steps in this episode.
    running: Flag


class Report(NamedTuple):
    """Arrays to fill, with a row for each env."""

    observations: Array
    infos: tuple[Array, ...]


class BatchKernels(NamedTuple):
    reset: Callable[..., None]
    step: Callable[..., None]


StepResults = tuple[Array, Array, Array]  # Rewards, terminations and truncations.


@inline
def _write_one_result(
    slot: Any, result: tuple[float, bool, bool], stepped: bool, results: StepResults, row: int
) -> None:
    reward, results[1][row], results[2][row] = result
    if results[0].ndim == 1:  # A vector reward is left to `write_changes`.
        results[0][row] = reward


@inline
def _measure_nothing(setup: Any, slot: Any) -> None:
    pass


@inline
def _write_no_changes(
    setup: Any, slot: Any, before: None, rewards: Array, infos: tuple[Array, ...], row: int
) -> None:
    pass


def batch_kernels(
    begin: Callable[[Any, Any], None],
    advance: Callable[[Any, Any, Any], tuple[float, bool, bool]],
    observe: Callable[[Any, Any, Array], None],
    write_info: Callable[[Any, Any, tuple[Array, ...], int], None],
    prefetch_ahead: Callable[[Any, Any, Any], None],
    write_results: Callable[
        [Any, tuple[float, bool, bool], bool, StepResults, int], None
    ] = _write_one_result,
    measure: Callable[[Any, Any], Any] = _measure_nothing,
    write_changes: Callable[..., None] = _write_no_changes,
) -> BatchKernels:
    """Compile the loops around a game's `inline` pieces. Each takes `(setup, slot)` first.

    `begin` starts an episode. `advance` takes an action, and returns the reward and both flags.
    Both keep the `Slot` fields up to date. `observe` and `write_info` write one env's row.
    `prefetch_ahead` gets all the slots and the index of the next to step, and may prefetch for the
    `LEAD` after that. `write_results` writes one env's results, before any restart; with several
    agents, a row of them. `write_changes` also gets what `measure` returned before the step, and
    writes the rewards and infos that depend on it.
    """

    def reset(
        setup: Any,
        slots: Array,
        mask: Array,
        rows: Array,
        report: Report,
        final_infos: tuple[Array, ...],
    ) -> None:
        """Restart those of `rows` that `mask` selects, and observe all of `rows`.

        `final_infos` get the old episodes' last infos. Pass the report's infos to discard them.
        """
        for index in rows:
            slot = slots[index]
            if mask[index]:
                if slot.elapsed:
                    write_info(setup, slot, final_infos, index)
                begin(setup, slot)
                write_info(setup, slot, report.infos, index)
            observe(setup, slot, report.observations[index])

    def step(
        setup: Any,
        slots: Array,
        actions: Array,
        limit: int,
        when_finished: int,
        results: StepResults,
        report: Report,
        first: int,
        stop: int,
    ) -> None:
        """Step the envs from `first` to `stop`, and truncate episodes at `limit` steps."""
        for index in range(unsigned(first), unsigned(stop)):
            if index + unsigned(LEAD) < unsigned(stop):
                prefetch_ahead(setup, slots, np.int64(index))
            slot: Slot = slots[index]
            before = measure(setup, slot)
            if rarely(not slot.running):
                write_results(slot, (0.0, when_finished != RESTART, False), False, results, index)
                write_changes(setup, slot, before, results[0], report.infos, index)
                if when_finished == KEEP_ROW:
                    continue
                if when_finished == RESTART:
                    begin(setup, slot)
            else:
                reward, terminated, truncated = advance(setup, slot, actions[index])
                if rarely(slot.elapsed >= limit):
                    truncated, slot.running = True, False
                write_results(slot, (reward, terminated, truncated), True, results, index)
                write_changes(setup, slot, before, results[0], report.infos, index)
            write_info(setup, slot, report.infos, index)
            observe(setup, slot, report.observations[index])

    # Each game's kernels need distinct names, in the cache and in the linker.
    reset.__qualname__ = f"{advance.__module__}.reset"
    step.__qualname__ = f"{advance.__module__}.step"
    return BatchKernels(kernel(reset), kernel(step))
