"""The compiled loops over a batch of envs: autoreset and step limits, once for every game."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from gym_gridwar.hints import unsigned
from gym_gridwar.jit import kernel
from gym_gridwar.records import Array, Flag, Int32
from gym_gridwar.rng import Stream

_LEAD = unsigned(6)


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


def batch_kernels(
    begin: Callable[[Any, Any], None],
    advance: Callable[[Any, Any, Any], tuple[float, bool, bool]],
    observe: Callable[[Any, Any, Array], None],
    inform: Callable[[Any, Any, tuple[Array, ...], int], None],
    warm: Callable[[Any, Any, Any], None],
) -> BatchKernels:
    """Compile the loops around a game's `inline` pieces. Each takes `(setup, slot)` first.

    `begin` starts an episode, and `advance` takes an action and gives the reward and both flags;
    they keep the `Slot` fields up to date. `observe` and `inform` write one env's row. `warm`
    may prefetch for the two slots that it gets, which will be stepped soon and a little later.
    """

    def reset(setup: Any, slots: Array, chosen: Array, report: Report) -> None:
        for index in range(len(slots)):
            slot = slots[index]
            if chosen[index]:
                begin(setup, slot)
                inform(setup, slot, report.infos, index)
            observe(setup, slot, report.observations[index])

    def step(
        setup: Any,
        slots: Array,
        actions: Array,
        same_step: bool,
        step_limit: int,
        results: tuple[Array, Array, Array],
        report: Report,
        final: Report,
        first: int,
        stop: int,
    ) -> None:
        rewards, terminations, truncations = results
        for index in range(unsigned(first), unsigned(stop)):
            if index + _LEAD + _LEAD < unsigned(stop):
                warm(setup, slots[index + _LEAD], slots[index + _LEAD + _LEAD])
            slot: Slot = slots[index]
            reward, terminated, truncated = 0.0, False, False
            restart = not slot.running
            if slot.running:
                reward, terminated, truncated = advance(setup, slot, actions[index])
                if slot.elapsed >= step_limit:
                    truncated, slot.running = True, False
                if same_step and not slot.running:
                    observe(setup, slot, final.observations[index])
                    inform(setup, slot, final.infos, index)
                    restart = True
            if restart:
                begin(setup, slot)
            rewards[index], terminations[index], truncations[index] = reward, terminated, truncated
            inform(setup, slot, report.infos, index)
            observe(setup, slot, report.observations[index])

    # Each game needs cache files of its own.
    reset.__qualname__ = f"{advance.__module__}.reset"
    step.__qualname__ = f"{advance.__module__}.step"
    return BatchKernels(kernel(reset), kernel(step))
