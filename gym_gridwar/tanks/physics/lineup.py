"""The roster as compiled code reads it: a header, with a record for each player behind it."""

from typing import Annotated, Any, Protocol

import numpy as np

from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.pointers import element
from gym_gridwar.compiled.records import Array, Int32, Int64, record_dtype
from gym_gridwar.tanks.constants import MAX_TANKS
from gym_gridwar.tanks.programs.runtime import Player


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
