"""The engine is compiled once and called by address, so that no kernel has to compile it again."""

import functools
from collections.abc import Callable
from typing import Any

import numba

from gym_gridwar.compiled.jit import c_function, inline
from gym_gridwar.compiled.pointers import call_at
from gym_gridwar.tanks.physics.lineup import LINEUP, Lineup
from gym_gridwar.tanks.state import ARENA, Arena


@inline
def tick(arena: Arena, lineup: Lineup) -> None:
    call_at(lineup.tick, arena, lineup, 0, 0)


@inline
def next_round(arena: Arena, lineup: Lineup, rounds_in_battle: int) -> None:
    call_at(lineup.next_round, arena, lineup, rounds_in_battle, 0)


@functools.cache  # Also keeps the code alive.
def compiled(entry: Callable[[Arena, Lineup, int, int], int]) -> Any:
    """A tick, or `rounds.next_round`. Each takes and gives the numbers that `call_at` does."""
    records = map(numba.from_dtype, (ARENA, LINEUP))
    return c_function(entry, numba.int64(*records, numba.int64, numba.int64), "gym_gridwar")
