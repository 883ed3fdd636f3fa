"""One arena outside any env, stepped a tick at a time or played through."""

from typing import Any

import numpy as np

from gym_gridwar.jit import kernel
from gym_gridwar.records import Array
from gym_gridwar.rng import counter_from
from gym_gridwar.tanks import engine
from gym_gridwar.tanks.field import Field
from gym_gridwar.tanks.roster import Roster
from gym_gridwar.tanks.rounds import Lineup, next_round


class Match:
    def __init__(self, roster: Roster, field: Field, rounds: int, seed: int | None) -> None:
        self.roster, self.field, self._rounds = roster, field, rounds
        self.states = field.new_states(1, roster.state_dtype(field))
        self.arena = self.states["arena"]
        self.arena["stream"]["counter"] = counter_from(np.random.default_rng(seed))

    def next_round(self, starts: Any = None) -> None:
        if starts is not None:
            self.field.choose_starts(self.states, np.ones(1, np.bool_), starts)
        _advance(self.arena, self.roster.lineup, self._rounds, True, 0)

    def tick(self, most: int = 1) -> None:
        """Play up to `most` ticks, stopping at the one that decides the round."""
        _advance(self.arena, self.roster.lineup, self._rounds, False, most)

    @property
    def is_decided(self) -> bool:
        return bool(self.arena["alive_count"][0] <= 1)


@kernel
def _advance(arenas: Array, lineup: Lineup, rounds: int, new_round: bool, ticks: int) -> None:
    if new_round:
        next_round(arenas[0], lineup, rounds)
    for _ in range(ticks):
        if engine.is_decided(arenas[0]):
            break
        engine.tick(arenas[0], lineup.programs)
