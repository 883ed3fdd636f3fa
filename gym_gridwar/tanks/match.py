"""One arena outside any env, which is stepped tick by tick or played a round at a time."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gym_gridwar.compiled.jit import kernel
from gym_gridwar.compiled.records import Array
from gym_gridwar.compiled.rng import counter_from
from gym_gridwar.tanks.behaviour_stats import STATS, start_watching, watch
from gym_gridwar.tanks.constants import NOBODY
from gym_gridwar.tanks.episode import begin_round, drive_by_player_modes
from gym_gridwar.tanks.physics import engine
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.render.scene import Scene, scene_of
from gym_gridwar.tanks.seats.policy_seats import PolicySeats, new_states, seat_opponents
from gym_gridwar.tanks.seats.roster import Roster
from gym_gridwar.tanks.seats.tank_seat import TankSeat

_TICKS_BETWEEN_INTERRUPTS = 2_000


class RoundResult(NamedTuple):
    ticks: int
    winner: int  # A seat, or -1 if the last tanks died together.
    scores: list[float]
    score_parts: Any = None  # By seat and kind of score.
    stats: bytes = b""  # A `STATS` record, if the match is watched.


class Match:
    """Plays battles of `rounds` rounds. A policy with no options of its own gets the Duel's.

    If the match is `watched`, `stats` holds what the first tank has done in the current round.
    """

    def __init__(
        self, roster: Roster, field: Field, rounds: int, seed: int | None, *, watched: bool = False
    ) -> None:
        self.roster, self.field, self._rounds = roster, field, rounds
        self.stats = np.zeros(int(watched), STATS)
        self.states = new_states(1, roster, default_seat := TankSeat(field), field)
        self.arena, self._tanks = self.states["arena"], self.states["tanks"][0]
        self.restart(seed)
        seated = seat_opponents(roster, default_seat, default_seat, 1)
        self._seats = PolicySeats(roster, default_seat, seated, self.states)
        self._driven = self._seats.actions[0, : field.tanks * bool(seated)], self._seats.driving
        self._kernel: Callable[..., bool] = roster.checking_faults(_advance)

    def restart(self, seed: int | np.random.Generator | None) -> None:
        """Make the next round begin a new battle, as `reset(seed=seed)` does in an env."""
        self.arena["stream"]["counter"] = counter_from(np.random.default_rng(seed))
        self.arena["round"] = 0

    def compile(self) -> None:
        """Compile the kernels now, and not in the first round."""
        self._advance(False, 0)

    def next_round(self, starts: Any = None) -> None:
        if starts is not None:
            self.field.choose_starts(self.states, np.ones(1, np.bool_), starts)
        self._advance(True, 0)

    def tick(self, max_ticks: int = 1) -> bool:
        """Play up to `max_ticks` ticks, or one if a Python policy plays. Return `is_decided`."""
        if self._seats.seated:
            self._seats.decide(self.states, self.arena["running"])
            max_ticks = 1
        return self._advance(False, max_ticks)

    def _advance(self, new_round: bool, ticks: int) -> bool:
        lineups, driven = self.roster.lineup["head"], self._driven
        return self._kernel(
            self.arena, lineups, self._rounds, *driven, self.stats, new_round, ticks
        )

    def play_round(self) -> RoundResult:
        decided = self._advance(True, 0 if self._seats.seated else _TICKS_BETWEEN_INTERRUPTS)
        while not decided:
            decided = self.tick(_TICKS_BETWEEN_INTERRUPTS)
        return self.result

    @property
    def is_decided(self) -> bool:
        return bool(engine.is_decided(self.arena[0]))

    @property
    def tick_count(self) -> int:
        return int(self.arena["time"][0])

    @property
    def result(self) -> RoundResult:
        alive = self._tanks["alive"].tolist()
        winner = alive.index(True) if sum(alive) == 1 else NOBODY
        parts = self._tanks["scores"].copy()
        scores: list[float] = [*map(sum, parts.tolist())]
        return RoundResult(self.tick_count, winner, scores, parts, self.stats.tobytes())

    @property
    def scene(self) -> Scene:
        return scene_of(self.states[0], self.roster.names)


@kernel
def _advance(
    arenas: Array,
    lineups: Array,
    rounds: int,
    actions: Array,
    driving: Array,
    stats: Array,
    new_round: bool,
    ticks: int,
) -> bool:
    arena, lineup = arenas[0], lineups[0]
    if new_round:
        begin_round(arena, lineup, rounds)
        if len(stats):
            start_watching(stats[0])
    for _ in range(ticks):
        if engine.is_decided(arena):
            break
        drive_by_player_modes(arena, lineup, actions, driving)
        if len(stats):
            watch(arena, stats[0])
    return engine.is_decided(arena)
