"""The engine is compiled once and called by address, so that no kernel has to compile it again."""

import functools
from typing import Any

import numba

from gym_gridwar.jit import c_function, inline
from gym_gridwar.pointers import call_at
from gym_gridwar.tanks import engine, rounds
from gym_gridwar.tanks.lineup import LINEUP, Lineup
from gym_gridwar.tanks.state import ARENA, Arena

_TICK, _NEXT_ROUND = range(2)


@inline
def tick(arena: Arena, lineup: Lineup) -> None:
    call_at(lineup.engine, arena, lineup, _TICK, 0)


@inline
def next_round(arena: Arena, lineup: Lineup, rounds_in_battle: int) -> None:
    call_at(lineup.engine, arena, lineup, _NEXT_ROUND, rounds_in_battle)


def _serve(arena: Arena, lineup: Lineup, request: int, rounds_in_battle: int) -> int:
    if request == _TICK:
        engine.tick(arena, lineup)
    else:
        rounds.next_round(arena, lineup, rounds_in_battle)
    return 0


@functools.cache  # Also keeps the code alive.
def compiled_engine() -> Any:
    records = map(numba.from_dtype, (ARENA, LINEUP))
    return c_function(_serve, numba.int64(*records, numba.int64, numba.int64), "gym_gridwar")
