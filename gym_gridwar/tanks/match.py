"""One arena outside any env, stepped a tick at a time or played through."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from gym_gridwar.compiled.jit import kernel
from gym_gridwar.compiled.records import Array
from gym_gridwar.compiled.rng import counter_from
from gym_gridwar.tanks.agent import sensors
from gym_gridwar.tanks.agent.controls import Controls
from gym_gridwar.tanks.agent.views import SENSORS_ONLY
from gym_gridwar.tanks.behaviour_stats import STATS, start_watching, watch
from gym_gridwar.tanks.constants import NOBODY
from gym_gridwar.tanks.episode import begin_round, drive_one_tick
from gym_gridwar.tanks.physics import engine
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.render.scene import Scene, scene_of
from gym_gridwar.tanks.seats.policy_seats import PolicySeats, blank_actions, is_policy
from gym_gridwar.tanks.seats.roster import Roster

_TICKS_BETWEEN_INTERRUPTS = 100_000


class RoundResult(NamedTuple):
    ticks: int
    winner: int  # A seat, or -1 if the last tanks died together.
    scores: list[float]


class Match:
    """Battles of `rounds` rounds. Policies play as in `GridWar/Duel-v0`, with this for an env.

    If it is `watched`, `stats` holds what the first tank has done in the present round.
    """

    def __init__(
        self, roster: Roster, field: Field, rounds: int, seed: int | None, *, watched: bool = False
    ) -> None:
        self.roster, self.field, self._rounds = roster, field, rounds
        self.field_size, self.stats = field.size, np.zeros(int(watched), STATS)
        self.states = field.new_states(1, roster.state_dtype(field))
        self.arena, self._tanks = self.states["arena"], self.states["tanks"][0]
        self.restart(seed)
        self._policy_seats, self._actions = None, blank_actions(1, 0)
        if any(map(is_policy, roster.players)):
            controls = Controls("continuous")
            self.action_space, self.observation_layout = controls.space(), sensors.SENSORS
            self.observation_space = spaces.Box(-1.0, 1.0, (sensors.SENSOR_SIZE,), np.float32)
            self._policy_seats = PolicySeats(roster, controls, sensors.SENSORS, SENSORS_ONLY)
            self._actions = blank_actions(1, field.tanks)

    def restart(self, seed: int | None) -> None:
        """The next round begins a battle, as that of an env does after `reset(seed=seed)`."""
        self.arena["stream"]["counter"] = counter_from(np.random.default_rng(seed))
        self.arena["round"] = 0

    def compile(self) -> None:
        """Compile now what the first round would."""
        self._advance(False, 0)

    def next_round(self, starts: Any = None) -> None:
        if starts is not None:
            self.field.choose_starts(self.states, np.ones(1, np.bool_), starts)
        self._advance(True, 0)

    def tick(self, most: int = 1) -> bool:
        """Play up to `most` ticks, or just one if a policy plays. Returns `is_decided`."""
        if self._policy_seats:
            self._policy_seats.fill(self, self.states, self._actions)
            most = 1
        return self._advance(False, most)

    def _advance(self, new_round: bool, ticks: int) -> bool:
        lineups, actions = self.roster.lineup["head"], self._actions[0]
        return _advance(self.arena, lineups, self._rounds, actions, self.stats, new_round, ticks)

    def play_round(self) -> RoundResult:
        decided = self._advance(True, 0 if self._policy_seats else _TICKS_BETWEEN_INTERRUPTS)
        while not decided:
            decided = self.tick(_TICKS_BETWEEN_INTERRUPTS)
        return self.result

    @property
    def unwrapped(self) -> "Match":
        """For policies that look for the layout where an env has it."""
        return self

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
        return RoundResult(self.tick_count, winner, [*map(sum, self._tanks["scores"].tolist())])

    @property
    def scene(self) -> Scene:
        return scene_of(self.states[0], self.roster.names)


@kernel
def _advance(
    arenas: Array,
    lineups: Array,
    rounds: int,
    actions: Array,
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
        drive_one_tick(arena, lineup, actions, False, True)
        if len(stats):
            watch(arena, stats[0])
    return engine.is_decided(arena)
