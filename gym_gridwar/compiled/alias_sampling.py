"""Weighted draws in constant time, by Walker's alias method."""

from typing import Any, Protocol

import numpy as np

from gym_gridwar.compiled.jit import inline, kernel
from gym_gridwar.compiled.records import Array, Float64, Int64, record_dtype
from gym_gridwar.compiled.rng import Stream, uniform
from gym_gridwar.utils.checks import short_repr


class AliasEntry(Protocol):
    """An even draw picks an item, which may pass its turn on. With zeros, it never does."""

    passes: Float64  # The chance of that.
    shift: Int64  # To the item that gets the turn.


ALIAS_ENTRY = record_dtype(AliasEntry)
UNIFORM = np.zeros(0, ALIAS_ENTRY)


def check_weights(place: str, value: Any, count: int, each: str) -> Array | None:
    """A read-only copy, so that a change in place fails rather than has no effect."""
    if value is None:
        return None
    wanted = f"use None, or a number for each of the env's {count:,} {each}"
    try:
        given = np.asarray(value)
    except (ValueError, TypeError, RuntimeError):  # Ragged, or a tensor with a gradient.
        given = np.array(None)
    if given.dtype.kind not in "biuf" or given.ndim != 1:
        raise ValueError(f"{place}: found {short_repr(value)}; {wanted}")
    if len(given) != count:
        raise ValueError(f"{place}: found {len(given):,} weights; {wanted}")
    weights = np.frombuffer(given.astype(np.float64).tobytes())
    for index in np.flatnonzero(~np.isfinite(weights) | (weights < 0))[:1]:
        raise ValueError(f"{place}[{index}]: found {weights[index]}; use a finite number from 0")
    if not weights.any():
        raise ValueError(f"{place}: all are 0, so nothing could be drawn")
    return weights


def alias_table(weights: Array) -> Array:
    shares = weights / weights.max()  # Their sum might overflow.
    odds = np.zeros(len(weights), ALIAS_ENTRY)
    _pair_up(shares * (len(shares) / shares.sum()), np.empty(len(odds), np.int64), odds)
    return odds


@kernel
def _pair_up(shares: Array, stacks: Array, odds: Array) -> None:
    """Each item whose share is under 1 passes the rest of its turn to one whose share is over."""
    light, heavy = 0, len(shares)  # One stack grows from each end.
    for item in range(len(shares)):
        if shares[item] < 1:
            stacks[light], light = item, light + 1
        else:
            stacks[heavy - 1], heavy = item, heavy - 1
    while light > 0 and heavy < len(shares):
        giver, taker = stacks[light - 1], stacks[heavy]
        odds[giver].passes, odds[giver].shift = 1 - shares[giver], taker - giver
        shares[taker] -= 1 - shares[giver]
        if shares[taker] < 1:
            stacks[light - 1], heavy = taker, heavy + 1
        else:
            light -= 1


@inline
def first_pick(stream: Stream, count: int) -> tuple[int, float]:
    """The draw that `below` would give, and what is left of its chance for `final_pick`."""
    spot = uniform(stream) * count
    return int(spot), spot - int(spot)


@inline
def final_pick(odds: AliasEntry, item: int, chance: float) -> int:
    return item + odds.shift * (chance < odds.passes)
