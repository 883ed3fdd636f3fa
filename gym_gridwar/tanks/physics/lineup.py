"""The roster as compiled code reads it: a header, followed by a record for each player.

The header holds the engine's addresses. The engine is compiled once and called by address, so that
no kernel has to compile it again.
"""

import functools
from collections.abc import Callable
from typing import Annotated, Any, Protocol

import numba
import numpy as np

from gym_gridwar.compiled.jit import c_function, inline
from gym_gridwar.compiled.pointers import call_at, element
from gym_gridwar.compiled.records import Array, Int32, Int64, record_dtype
from gym_gridwar.tanks.constants import MAX_TANKS
from gym_gridwar.tanks.programs.events import Player
from gym_gridwar.tanks.state import ARENA, Arena


class Lineup(Protocol):
    tick: Int64  # This field and the next are addresses from `entry_point`.
    next_round: Int64
    player_count: Int32
    # For each seat, the index of its first candidate. Its candidates end at the next seat's first.
    first_player: Annotated[Array, (np.int32, MAX_TANKS + 1)]


PLAYER, LINEUP = record_dtype(Player), record_dtype(Lineup)
_PLAYERS_AT, _PLAYER_BYTES = LINEUP.itemsize, PLAYER.itemsize


@inline
def player_at(lineup: Lineup, index: int) -> Player:
    return element(lineup, _PLAYERS_AT, lineup.player_count, index, PLAYER)


@inline
def record_after_players(lineup: Lineup, dtype: np.dtype[Any]) -> Any:
    return element(lineup, _PLAYERS_AT + lineup.player_count * _PLAYER_BYTES, 1, 0, dtype)


@inline
def call_tick(arena: Arena, lineup: Lineup) -> None:
    call_at(lineup.tick, arena, lineup, 0, 0)


@inline
def call_next_round(arena: Arena, lineup: Lineup, rounds_in_battle: int) -> None:
    call_at(lineup.next_round, arena, lineup, rounds_in_battle, 0)


@functools.cache  # The cache also keeps the compiled code alive.
def entry_point(entry: Callable[[Arena, Lineup, int, int], int]) -> Any:
    """Compile a tick function, or `engine.next_round`, with the signature that `call_at` uses."""
    records = map(numba.from_dtype, (ARENA, LINEUP))
    return c_function(entry, numba.int64(*records, numba.int64, numba.int64), "gym_gridwar")
