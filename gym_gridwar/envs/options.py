"""The options that every game's envs share, and checks that catch a misplaced option."""

import difflib
import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from gymnasium.vector import AutoresetMode

from gym_gridwar.compiled.batch import NO_LIMIT, step_limit
from gym_gridwar.utils.checks import check_bool, check_choice, short_repr
from gym_gridwar.utils.options import (
    Options,
    choice,
    integer,
    option,
    read_only_attributes,
    takes_options,
)

Class = TypeVar("Class", bound=type)

RENDER_MODES = ("ansi", "rgb_array", "human")
STAY_FINISHED = "stay_finished"
_AUTORESET_MODES: dict[str, Any] = {
    **{name: mode for mode in AutoresetMode for name in (mode.name.lower(), str(mode.value))},
    STAY_FINISHED: STAY_FINISHED,
}
_RESET_KEYS = frozenset({"world", "starts", "reset_mask", "seed"})  # Those of any game.


def check_autoreset_mode(name: str, mode: Any) -> Any:
    if isinstance(mode, AutoresetMode):
        return mode
    return _AUTORESET_MODES[check_choice(name, mode, _AUTORESET_MODES)]


def check_limit(name: str, limit: Any) -> int | None:
    return None if (steps := step_limit(name, limit)) == NO_LIMIT else steps


@dataclass(frozen=True)
class EnvOptions(Options):
    """The options of every env."""

    render_mode: str | None = option(
        None,
        '"ansi" renders text. With the `render` extra, "rgb_array" returns frames and "human" '
        "opens a window.",
        choice(RENDER_MODES),
    )

    @property
    def step_limit(self) -> int:
        """The limit on an episode's steps, under Gymnasium's name for it or PettingZoo's."""
        limits = (getattr(self, name, None) for name in ("max_episode_steps", "max_cycles"))
        return min(limit or NO_LIMIT for limit in limits)


@dataclass(frozen=True)
class ParallelOptions(EnvOptions):
    """The options of a multi-agent env."""

    max_cycles: int | None = option(
        None, "The number of steps after which an episode is truncated.", check_limit
    )


@dataclass(frozen=True)
class BatchingOptions(EnvOptions):
    """The options of every env that steps many games at once."""

    autoreset_mode: AutoresetMode | str = option(
        "next_step",
        '"next_step", "same_step" or "disabled", as in Gymnasium, or an `AutoresetMode`. With '
        '"stay_finished", a finished env stays terminated, with a reward of 0, until you reset it.',
        check_autoreset_mode,
    )
    num_threads: int = option(
        1,
        "The number of threads that share each step. Threads help with tens of thousands of envs, "
        "and do not change the results.",
        integer(1, 1024),
    )
    copy: bool = option(
        True,
        "If False, each step overwrites the arrays and infos that the previous step returned.",
        check_bool,
    )


@dataclass(frozen=True)
class VectorOptions(BatchingOptions):
    """The options of a single-agent vector env."""

    max_episode_steps: int | None = option(
        None, "The number of steps after which an episode is truncated.", check_limit
    )


@dataclass(frozen=True)
class MultiVectorOptions(BatchingOptions, ParallelOptions):
    """The options of a multi-agent batch."""


def env_options(*classes: type[Options]) -> Callable[[Class], Class]:
    """Document an env class's `**options` from `classes`, and make its options read-only."""

    def decorate(cls: Any) -> Any:
        cls = takes_options(*classes)(cls)
        cls.option_names = frozenset(inspect.signature(cls).parameters)
        return read_only_attributes(*cls.option_names)(cls)

    return decorate


def check_reset_options(options: object, keys: Collection[str], fixed: frozenset[str]) -> None:
    """Refuse a key that looks like a mistake. Any other unknown key may be meant for a wrapper.

    `keys` are those that this env's reset reads, and `fixed` are its constructor's options.
    """
    if not isinstance(options, Mapping):
        raise ValueError(f"options: found {short_repr(options)}; use a dict")
    for key in options:
        if key in keys or key == "reset_mask":
            continue
        if not (meant := _closest_name(key, fixed | _RESET_KEYS)):
            continue
        if meant in keys or meant == "reset_mask":
            hint = f"did you mean {meant}?"
        elif meant == "seed":
            hint = "use reset(seed=...)"
        elif meant.endswith("_weights"):
            hint = f"assign env.unwrapped.{meant}"
        elif meant in fixed:
            hint = f"{meant} is fixed when the env is made; make another"
        else:
            hint = f"this game's reset takes {' and '.join(keys)}"
        raise ValueError(f"options: {short_repr(key)} would have no effect; {hint}")


def check_attribute_name(env: Any, name: str) -> None:
    """Refuse a trainer's `set_attr` of an option, which would create an attribute nothing reads."""
    if (meant := _closest_name(name, env.reserved_names)) and not hasattr(env, name):
        hint = "it is" if meant == name else f"if you mean {meant}, that is"
        raise AttributeError(f"{name}: {hint} an option of the constructor; make another env")


@functools.lru_cache(maxsize=256)
def _closest_name(key: object, names: frozenset[str]) -> str | None:
    """Return the one of `names` that `key` is, or is a likely misspelling of."""
    matches = difflib.get_close_matches(key.lower(), names, 1, 0.8) if isinstance(key, str) else []
    return matches[0] if matches else None
