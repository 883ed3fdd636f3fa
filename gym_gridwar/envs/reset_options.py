"""Tells a mistaken key in the options of a reset from one that is meant for a wrapper."""

from collections.abc import Collection, Mapping

from gym_gridwar.utils.checks import short_repr
from gym_gridwar.utils.settings import closest_name

_OF_ANY_GAME = frozenset({"world", "starts", "reset_mask", "seed"})


def check_reset_options(options: object, own: Collection[str], fixed: frozenset[str]) -> None:
    """`own` are the keys that this env's reset reads, and `fixed` its constructor's options."""
    if not isinstance(options, Mapping):
        raise ValueError(f"options: found {short_repr(options)}; use a dict")
    for key in options:
        if (
            key in own
            or key == "reset_mask"
            or not (meant := closest_name(key, fixed | _OF_ANY_GAME))
        ):
            continue
        if meant in own or meant == "reset_mask":
            hint = f"did you mean {meant}?"
        elif meant == "seed":
            hint = "use reset(seed=...)"
        elif meant.endswith("_weights"):
            hint = f"assign env.unwrapped.{meant}"
        elif meant in fixed:
            hint = f"{meant} is fixed when the env is made; make another"
        else:
            hint = f"this game's reset takes {' and '.join(own)}"
        raise ValueError(f"options: {short_repr(key)} would have no effect; {hint}")
