"""The compiled loops over a batch of envs: autoreset and step limits, once for every game."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from gym_gridwar.compiled.hints import rarely, unsigned
from gym_gridwar.compiled.jit import inline, kernel
from gym_gridwar.compiled.records import Array, Flag, Int32
from gym_gridwar.compiled.rng import Stream
from gym_gridwar.utils.checks import check_int, is_integer

LEAD = 12
NO_LIMIT = 2**62


def step_limit(place: str, limit: object) -> int:
    """None and -1 mean no limit."""
    unlimited = limit is None or (is_integer(limit) and limit == -1)
    return NO_LIMIT if unlimited else check_int(place, limit, 1, NO_LIMIT)


class Slot(Protocol):
    """The state of one env. Each game adds its own fields."""

    stream: Stream
    elapsed: Int32  # Steps of this episode.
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
    slot: Any, result: tuple[float, bool, bool], stepped: bool, results: StepResults, at: int
) -> None:
    results[0][at], results[1][at], results[2][at] = result


def batch_kernels(
    begin: Callable[[Any, Any], None],
    advance: Callable[[Any, Any, Any], tuple[float, bool, bool]],
    observe: Callable[[Any, Any, Array], None],
    write_info: Callable[[Any, Any, tuple[Array, ...], int], None],
    prefetch_ahead: Callable[[Any, Any, Any], None],
    write_results: Callable[
        [Any, tuple[float, bool, bool], bool, StepResults, int], None
    ] = _write_one_result,
) -> BatchKernels:
    """Compile the loops around a game's `inline` pieces. Each takes `(setup, slot)` first.

    `begin` starts an episode, and `advance` takes an action and gives the reward and both flags;
    they keep the `Slot` fields up to date. `observe` and `write_info` write one env's row.
    `prefetch_ahead` gets all the slots and the index of the next to step, and may prefetch for the
    `LEAD` after that. `write_results` writes one env's results, before any restart; with several
    agents, a row of them.
    """

    def reset(
        setup: Any,
        slots: Array,
        chosen: Array,
        rows: Array,
        report: Report,
        final_infos: tuple[Array, ...],
    ) -> None:
        """Restart those of `rows` that are `chosen`, and observe all of `rows`.

        `final_infos` get those of the episodes that are left. Give the report's own to drop them.
        """
        for index in rows:
            slot = slots[index]
            if chosen[index]:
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
        restarts: bool,
        results: StepResults,
        report: Report,
        first: int,
        stop: int,
    ) -> None:
        """Step the envs that are running. The others begin again if it `restarts`."""
        for index in range(unsigned(first), unsigned(stop)):
            if index + unsigned(LEAD) < unsigned(stop):
                prefetch_ahead(setup, slots, np.int64(index))
            slot: Slot = slots[index]
            if rarely(not slot.running):
                if not restarts:
                    continue
                write_results(slot, (0.0, False, False), False, results, index)
                begin(setup, slot)
            else:
                reward, terminated, truncated = advance(setup, slot, actions[index])
                if rarely(slot.elapsed >= limit):
                    truncated, slot.running = True, False
                write_results(slot, (reward, terminated, truncated), True, results, index)
            write_info(setup, slot, report.infos, index)
            observe(setup, slot, report.observations[index])

    # Each game needs names of its own, in the cache and in the linker.
    reset.__qualname__ = f"{advance.__module__}.reset"
    step.__qualname__ = f"{advance.__module__}.step"
    return BatchKernels(kernel(reset), kernel(step))
