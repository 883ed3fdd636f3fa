"""The roster as compiled code reads it: a header, with a record for each player behind it."""

import functools
from collections.abc import Callable
from typing import Annotated, Any, Protocol

import numba
import numpy as np

from gym_gridwar.compiled.jit import c_function, inline
from gym_gridwar.compiled.pointers import call_at, element
from gym_gridwar.compiled.records import Array, Int32, Int64, record_dtype
from gym_gridwar.tanks.constants import MAX_TANKS
from gym_gridwar.tanks.programs.runtime import Player
from gym_gridwar.tanks.state import ARENA, Arena


class Lineup(Protocol):
    tick: Int64  # Addresses: see `entry_points`.
    next_round: Int64
    player_count: Int32
    # By seat: its candidates run up to the next seat's first.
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


@functools.cache  # Also keeps the code alive.
def entry_point(entry: Callable[[Arena, Lineup, int, int], int]) -> Any:
    """A tick, or `rounds.next_round`. Each takes and gives the numbers that `call_at` does."""
    records = map(numba.from_dtype, (ARENA, LINEUP))
    return c_function(entry, numba.int64(*records, numba.int64, numba.int64), "gym_gridwar")
