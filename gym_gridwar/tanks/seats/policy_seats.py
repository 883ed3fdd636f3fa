"""Each seat's own observation, actions and frame skip, and the Python policies in the seats."""

import copy
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from gym_gridwar.compiled.records import Array
from gym_gridwar.policies.compiled_driver import CompiledDriver
from gym_gridwar.policies.policy import Policy
from gym_gridwar.policies.seating import SeatedPolicy, get_policy_states, set_policy_states
from gym_gridwar.policies.signature import EnvSignature, can_read, label_space, signature_of
from gym_gridwar.tanks import episode
from gym_gridwar.tanks.agent.controls import ACTION_SHAPE, Controls
from gym_gridwar.tanks.agent.views import layout_of
from gym_gridwar.tanks.aids.forecasts import FORECASTER
from gym_gridwar.tanks.aids.wave_tracker import WAVE_TRACKER
from gym_gridwar.tanks.options import ACTION_KINDS, OBSERVATIONS, SeatOptions
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.robot import Robot
from gym_gridwar.tanks.seats.compiled_seats import CompiledSeats, decide_in_arenas
from gym_gridwar.tanks.seats.roster import ExternalSeat, Roster


class TankSeat:
    """How one tank observes and acts.

    A policy's `reset` gets its seat in place of an env whose options are not the policy's.

    Attributes:
        observation: The index of its kind of observation, as the kernels take it.
        flags: The kernels' flags for how its actions become orders.
        memory_bytes: The room that its aids need in the tank's memory.
    """

    def __init__(self, field: Field, **options: Any) -> None:
        self._field, self.field_size, self.unwrapped = field, field.size, self
        self._options = checked = SeatOptions(**options)
        self.options = vars(checked).copy()
        self.controls = Controls(checked.actions)
        self.observation = OBSERVATIONS.index(checked.observation)
        self.frame_skip = checked.frame_skip
        is_relative = checked.actions == "relative"
        self.flags = episode.LOCKS_RADAR * checked.lock_radar + episode.IS_RELATIVE * is_relative
        self.memory_bytes = 0
        if checked.observation == "forecasts":
            self.flags += episode.MAKES_FORECASTS
            self.memory_bytes = FORECASTER.itemsize
        elif is_relative or checked.observation == "waves":
            self.flags += episode.TRACKS_WAVES
            self.memory_bytes = WAVE_TRACKER.itemsize
        self.observation_layout = layout = layout_of(
            self.observation, field.tanks, field.bullet_capacity
        )
        self.observation_space = spaces.Box(-1.0, 1.0, (layout.size,), np.float32)
        self.action_space = label_space(self.controls.space(), layout, self.options)

    def new_states(self, num_envs: int, roster: Roster, has_tallies: bool = False) -> Array:
        """Allocate the arenas. The aids are large, so they get room only if they are used."""
        seats = [self.seat_for(policy, self) for policy in python_players(roster).values()]
        memory_bytes = max(seat.memory_bytes for seat in (self, *seats))
        dtype = roster.state_dtype(self._field, memory_bytes, has_tallies)
        return self._field.new_states(num_envs, dtype)

    def seat_opponents(self, roster: Roster, env: Any, num_envs: int) -> dict[int, SeatedPolicy]:
        return {
            player: SeatedPolicy(policy, self.seat_for(policy, env), num_envs, may_borrow=True)
            for player, policy in python_players(roster).items()
        }

    def seat_for(self, policy: Policy, env: Any) -> Any:
        """Return `env`, which this seat belongs to, if `policy` fits it, and otherwise a new seat.

        The policy's `env_options` and `env_signature` say what it needs.
        """
        if "view_radius" in policy.env_options:  # A mission's policy, which the check refuses.
            policy.check_env(env)
        needed = self._options_for(policy.env_signature, signature_of(env))
        declared = {key: value for key, value in policy.env_options.items() if key in self.options}
        options = replace(self._options, **needed | declared)
        fits = not needed and options == self._options
        seat = env if fits else TankSeat(self._field, **vars(options))
        policy.check_env(seat)
        return seat

    def _options_for(self, learned: EnvSignature | None, offered: EnvSignature) -> dict[str, Any]:
        """Return the kinds of observation and action that `learned` has and `offered` lacks."""
        if learned is None or not isinstance(learned.observation_space, spaces.Box):
            return {}
        options = {}
        if learned.action_space not in (None, offered.action_space):
            kinds = (
                kind for kind in ACTION_KINDS if Controls(kind).space() == learned.action_space
            )
            options["actions"] = next(kinds, self._options.actions)
        if not can_read(learned, offered):
            seats = (TankSeat(self._field, observation=kind) for kind in OBSERVATIONS)
            seat = next((seat for seat in seats if can_read(learned, signature_of(seat))), self)
            options["observation"] = seat.options["observation"]
        return options


def python_players(roster: Roster) -> dict[int, Any]:
    """Return the players that are neither compiled nor driven from outside, by their index."""
    players = enumerate(roster.players)
    return {index: p for index, p in players if not isinstance(p, Robot | ExternalSeat)}


class PolicySeats:
    """Asks the `seated` policies for their actions in the arenas of `states`.

    Attributes:
        driving: The flags and the frame skip of each player.
        actions: The action of each seat in each arena, which holds until its next decision.
    """

    def __init__(
        self, roster: Roster, env_seat: TankSeat, seated: dict[int, SeatedPolicy], states: Array
    ) -> None:
        self.seated, self._roster_names = seated, roster.names
        self._begin_at_first_tick = {  # The others are agents, whose episodes begin at a reset.
            player for player in python_players(roster) if seated[player].driver.needs_begin
        }
        self._compiled = CompiledSeats({}, (), ())
        own_seats = {
            p: policy.seat for p, policy in seated.items() if type(policy.seat) is TankSeat
        }
        for player, seat in own_seats.items():
            if states["memory"][0, 0].nbytes < seat.memory_bytes:
                kind = "forecasts" if seat.flags & episode.MAKES_FORECASTS else "waves"
                raise ValueError(
                    f"{roster.names[player]} keeps counts over a battle, for which this env has no "
                    f"room; make the env with observation={kind!r}"
                )
        # These are copies, since a policy's `reset` gets its seat and could change it.
        players = range(len(roster.players))
        self._seats = [copy.copy(own_seats.get(player, env_seat)) for player in players]
        self.driving = np.array([(seat.flags, seat.frame_skip) for seat in self._seats], np.int64)
        self._all_alike = (self.driving == (env_seat.flags, env_seat.frame_skip)).all()
        self._frame_skips = [1 if self._all_alike else seat.frame_skip for seat in self._seats]
        self.actions = np.zeros(states["tanks"].shape + ACTION_SHAPE)

    def prepare(self, states: Array, running: Array) -> Array:
        """Take the actions of the policies that act in Python, in the arenas that are `running`.

        Return the records of the other policies' seats, which decide inside a kernel.
        """
        arenas, tanks = states["arena"], states["tanks"]
        if self._begin_at_first_tick:
            self._begin(tanks, np.flatnonzero(running & (arenas["time"] == 0)))
        forms = {
            player: form
            for player, policy in self.seated.items()
            if isinstance(policy.driver, CompiledDriver) and (form := policy.driver.compiled_form())
        }
        if forms != self._compiled.forms:
            self._compiled = CompiledSeats(forms, self._seats, self._frame_skips)
        for player, policy in self.seated.items():
            if player in forms:
                continue
            seat, frame_skip = self._seats[player], self._frame_skips[player]
            due = running if frame_skip == 1 else running & (arenas["time"] % frame_skip == 0)
            asked = (tanks["player"] == player) & tanks["alive"] & due[:, None]
            rows, places = np.divmod(np.flatnonzero(asked), asked.shape[1])
            if not len(rows):
                continue
            observations = np.empty((len(rows), seat.observation_layout.size), np.float32)
            episode.observe_seats(arenas, rows, places, seat.observation, observations)
            actions = policy.act(rows, observations)
            name = f"the actions of {self._roster_names[player]}"
            self.actions[rows, places] = seat.controls.decode(name, actions, (len(rows),))
        return self._compiled.records

    def _begin(self, tanks: Array, rows: Array) -> None:
        if not len(rows):
            return
        players = tanks["player"][rows]
        for player in sorted(self._begin_at_first_tick.intersection(players.ravel().tolist())):
            indices, places = np.nonzero(players == player)
            seeds = tanks["stream"]["counter"][rows[indices], places] >> 32
            self.seated[player].begin(rows[indices], seeds.tolist())


class EnvPolicySeats(PolicySeats):
    """The policies that act inside each step of a tank env."""

    def __init__(self, game: Any, seated: dict[int, SeatedPolicy], states: Array) -> None:
        super().__init__(game.roster, game.seat, seated, states)
        self._game = game
        self._stride = math.gcd(*self.driving[:, 1].tolist())

    def act(self, slots: Array, actions: Array) -> Array:
        """Return all actions for the step kernel, given the caller's `actions`.

        If the seats decide at different ticks, this plays the step itself, and returns empty rows.
        """
        for seat in range(actions.shape[1]):
            if seat not in self.seated:
                self.actions[:, seat] = actions[:, seat]
        running, game = slots["arena"]["running"].copy(), self._game
        if self._all_alike:
            self._decide(slots, running)
            return self.actions
        for _ in range(game.seat.frame_skip // self._stride):
            self._decide(slots, running)
            schedule = self.driving, self._stride, game.ends_with_first_tank
            episode.play_ticks(game.setup, slots["arena"], running, self.actions, *schedule)
            if not running.any():
                break
        return np.empty((*self.actions.shape[:2], 0))

    def _decide(self, slots: Array, running: Array) -> None:
        if len(records := self.prepare(slots, running)):
            decide_in_arenas(slots["arena"], running, records, self.actions)

    def get_state(self) -> dict[str, Any]:
        held_actions = {} if self._all_alike else {"actions": self.actions.tolist()}
        return get_policy_states(self.seated) | held_actions

    def set_state(self, state: Mapping[str, Any]) -> None:
        self.actions[:] = state.get("actions", 0)
        set_policy_states(self.seated, state)

    def gather(self, indices: Array) -> None:
        for policy in self.seated.values():
            policy.gather(indices)
        self.actions[:] = self.actions[indices]
