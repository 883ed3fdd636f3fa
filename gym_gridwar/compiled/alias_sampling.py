"""Weighted sampling in constant time, by Walker's alias method."""

from typing import Any, Protocol

import numpy as np

from gym_gridwar.compiled.hints import as_int64
from gym_gridwar.compiled.jit import inline, kernel
from gym_gridwar.compiled.records import Array, Float64, Int64, record_dtype
from gym_gridwar.compiled.rng import Stream, uniform
from gym_gridwar.utils.checks import short_repr, to_array


class AliasEntry(Protocol):
    """One item's row of an alias table. A row of zeros always selects the item itself."""

    passes: Float64  # The probability that the item's alias is selected in its place.
    shift: Int64  # The alias's index minus the item's index.


ALIAS_ENTRY = record_dtype(AliasEntry)
UNIFORM = np.zeros(0, ALIAS_ENTRY)


def check_weights(place: str, value: Any, count: int, noun: str) -> Array | None:
    """Validate `count` sampling weights, and return a read-only copy of them.

    The copy is read-only so that a change in place raises an error instead of having no effect.
    """
    if value is None:
        return None
    wanted = f"use None, or a number for each of the env's {count:,} {noun}"
    array = to_array(value)
    if array.dtype.kind not in "biuf" or array.ndim != 1:
        raise ValueError(f"{place}: found {short_repr(value)}; {wanted}")
    if len(array) != count:
        raise ValueError(f"{place}: found {len(array):,} weights; {wanted}")
    weights = np.frombuffer(array.astype(np.float64).tobytes())
    invalid = ~np.isfinite(weights) | (weights < 0)
    if invalid.any():
        index = invalid.argmax()
        raise ValueError(f"{place}[{index}]: found {weights[index]}; use a finite number from 0")
    if not weights.any():
        raise ValueError(f"{place}: all are 0, so nothing could be drawn")
    return weights


def alias_table(weights: Array) -> Array:
    shares = weights / weights.max()  # Their sum might overflow.
    table = np.zeros(len(weights), ALIAS_ENTRY)
    _pair_up(shares * (len(shares) / shares.sum()), np.empty(len(table), np.int64), table)
    return table


@kernel
def _pair_up(shares: Array, stacks: Array, table: Array) -> None:
    """Fill `table`, giving each item whose share is under 1 an alias whose share is over 1."""
    light, heavy = 0, len(shares)  # One stack grows from each end.
    for item in range(len(shares)):
        if shares[item] < 1:
            stacks[light], light = item, light + 1
        else:
            stacks[heavy - 1], heavy = item, heavy - 1
    while light > 0 and heavy < len(shares):
        small, large = stacks[light - 1], stacks[heavy]
        table[small].passes, table[small].shift = 1 - shares[small], large - small
        shares[large] -= 1 - shares[small]
        if shares[large] < 1:
            stacks[light - 1], heavy = large, heavy + 1
        else:
            light -= 1


@inline
def first_pick(stream: Stream, count: int) -> tuple[int, float]:
    """Return the index that `below` would sample, and a leftover fraction for `final_pick`."""
    position = uniform(stream) * count
    return as_int64(position), position - as_int64(position)


@inline
def final_pick(entry: AliasEntry, item: int, fraction: float) -> int:
    return item + entry.shift * (fraction < entry.passes)
