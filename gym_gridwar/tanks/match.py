"""One arena outside any env, and statistics of how its first tank behaves in a round."""

import math
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, Protocol

import numpy as np

from gym_gridwar.compiled.hints import unsigned
from gym_gridwar.compiled.jit import inline, kernel, noinline
from gym_gridwar.compiled.records import Array, Float64, Int32, record_dtype
from gym_gridwar.compiled.rng import counter_from
from gym_gridwar.tanks.constants import INTO_TANK, MAX_BODY_TURN, MAX_SPEED, NOBODY
from gym_gridwar.tanks.episode import begin_round, drive_by_player_modes
from gym_gridwar.tanks.geometry import clamp
from gym_gridwar.tanks.physics import engine
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.render.scene import Scene, scene_of
from gym_gridwar.tanks.seats.compiled_seats import NO_SEATS, decide
from gym_gridwar.tanks.seats.policy_seats import PolicySeats, TankSeat
from gym_gridwar.tanks.seats.roster import Roster
from gym_gridwar.tanks.state import Arena, Tank, bullet_at, tank_at

_TICKS_BETWEEN_INTERRUPTS = 2_000
_RUNNING = (True,)
_SAMPLE_EVERY = 8
_SHORTEST_LAG, _LAGS = 16, 64
_HISTORY = _SHORTEST_LAG + _LAGS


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
        default_seat = TankSeat(field)
        self.states = default_seat.new_states(1, roster)
        self.arena, self._tanks = self.states["arena"], self.states["tanks"][0]
        self.restart(seed)
        seated = default_seat.seat_opponents(roster, default_seat, 1)
        self._seats = PolicySeats(roster, default_seat, seated, self.states)
        self._driven = self._seats.actions[:, : field.tanks * bool(seated)], self._seats.driving
        self._kernel: Callable[..., bool] = roster.checking_faults(_advance)

    def restart(self, seed: int | np.random.Generator | None) -> None:
        """Make the next round begin a new battle, as `reset(seed=seed)` does in an env."""
        self.arena["stream"]["counter"] = counter_from(np.random.default_rng(seed))
        self.arena["round"] = 0

    def compile(self) -> None:
        """Compile the kernels now, and not in the first round."""
        self._advance(False, 0, self._seats.prepare(self.states, np.zeros(1, np.bool_)))

    def next_round(self, starts: Any = None) -> None:
        if starts is not None:
            self.field.choose_starts(self.states, np.ones(1, np.bool_), starts)
        self._advance(True, 0)

    def tick(self, max_ticks: int = 1) -> bool:
        """Play up to `max_ticks` ticks, or one if a policy acts in Python. Return `is_decided`."""
        if not self._seats.seated:
            return self._advance(False, max_ticks)
        compiled = self._seats.prepare(self.states, self.arena["running"])
        return self._advance(
            False, max_ticks if len(compiled) == len(self._seats.seated) else 1, compiled
        )

    def _advance(self, new_round: bool, ticks: int, compiled: Array = NO_SEATS) -> bool:
        lineups, driven = self.roster.lineup["head"], self._driven
        return self._kernel(
            self.arena, lineups, self._rounds, compiled, *driven, self.stats, new_round, ticks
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
    compiled_seats: Array,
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
            _start_watching(stats[0])
    for _ in range(ticks):
        if engine.is_decided(arena):
            break
        if len(compiled_seats):
            decide(arenas, _RUNNING, compiled_seats, actions)
        drive_by_player_modes(arena, lineup, actions[0], driving)
        if len(stats):
            _watch(arena, stats[0])
    return engine.is_decided(arena)


class BehaviourStats(Protocol):
    """What the first tank has done in a round, computed from the true state."""

    shots: Int32
    hits: Int32
    samples: Int32  # The number of samples of the distance to the nearest opponent.
    distances: Float64
    comparisons: Int32  # The number of times that speed and turn were compared with the past.
    differences: Annotated[Array, (np.float32, _LAGS)]
    east: Float64
    north: Float64
    # Ring buffers, each stored twice in a row, so that any window of them is contiguous.
    speeds: Annotated[Array, (np.float32, 2 * _HISTORY)]
    turns: Annotated[Array, (np.float32, 2 * _HISTORY)]


STATS = record_dtype(BehaviourStats)


@inline
def _start_watching(stats: BehaviourStats) -> None:
    stats.shots = stats.hits = stats.samples = stats.comparisons = 0
    stats.distances = stats.east = stats.north = 0.0
    for lag in range(_LAGS):
        stats.differences[lag] = 0


@noinline
def _watch(arena: Arena, stats: BehaviourStats) -> None:
    """Update the statistics. Call this after each tick."""
    for index in range(arena.bullet_count):
        bullet = bullet_at(arena, index)
        stats.shots += (bullet.owner == 0) & (bullet.fired == arena.time)
        stats.hits += (bullet.owner == 0) & (bullet.fate == INTO_TANK)
    me, now = tank_at(arena, 0), unsigned(arena.time) % unsigned(_HISTORY)
    if not me.alive:
        return
    turn = me.body_east * stats.north - me.body_north * stats.east
    stats.east, stats.north = me.body_east, me.body_north
    for slot in (now, now + unsigned(_HISTORY)):
        stats.speeds[slot] = me.velocity * (1 / MAX_SPEED)
        stats.turns[slot] = turn * (1 / MAX_BODY_TURN)
    if arena.time % _SAMPLE_EVERY == 1 and arena.alive_count > 1:
        stats.samples += 1
        stats.distances += _distance_to_nearest(arena, me)
        if arena.time > _HISTORY:
            _compare_with_past(stats, now)


@inline
def _distance_to_nearest(arena: Arena, me: Tank) -> float:
    nearest = math.inf
    for seat in range(1, arena.tank_count):
        other = tank_at(arena, seat)
        if other.alive:
            nearest = clamp((other.x - me.x) ** 2 + (other.y - me.y) ** 2, 0.0, nearest)
    return math.sqrt(nearest)


@inline
def _compare_with_past(stats: BehaviourStats, now: int) -> None:
    stats.comparisons += 1
    speeds, turns, differences = stats.speeds, stats.turns, stats.differences
    speed, turn = speeds[now], turns[now]
    for lag in range(unsigned(_LAGS)):
        past = now + unsigned(1) + lag
        differences[lag] += abs(speed - speeds[past]) + abs(turn - turns[past])


def mean_distances(stats: Array) -> Array:
    means: Array = stats["distances"] / np.maximum(stats["samples"], 1)
    return means


def irregularities(stats: Array) -> Array:
    """Return how far the motion differs from its past at the best lag. Periodic motion gives 0."""
    means: Array = stats["differences"].min(axis=-1) / np.maximum(stats["comparisons"], 1)
    return means / 2
