"""Python policies in the seats of tanks, each with its own observation, actions and frame skip."""

import copy
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from gym_gridwar.compiled.records import Array
from gym_gridwar.policies.seating import SeatedPolicy, get_policy_states, set_policy_states
from gym_gridwar.tanks.agent.controls import CONTROLS
from gym_gridwar.tanks.aids.wave_tracker import WAVE_TRACKER
from gym_gridwar.tanks.episode import observe_seats, play_ticks
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.robot import Robot
from gym_gridwar.tanks.seats.roster import ExternalSeat, Roster
from gym_gridwar.tanks.seats.tank_seat import TankSeat


def python_players(roster: Roster) -> dict[int, Any]:
    """Return the players that are neither compiled nor driven from outside, by their index."""
    players = enumerate(roster.players)
    return {index: p for index, p in players if not isinstance(p, Robot | ExternalSeat)}


def new_states(num_envs: int, roster: Roster, env_seat: TankSeat, field: Field) -> Array:
    """Allocate the arenas. They have room to track waves only if a seat does, since it is large."""
    seats = [env_seat.seat_for(policy, env_seat) for policy in python_players(roster).values()]
    tracks_waves = any(seat.tracks_waves for seat in (env_seat, *seats))
    dtype = roster.state_dtype(field, WAVE_TRACKER.itemsize if tracks_waves else 0)
    return field.new_states(num_envs, dtype)


def seat_opponents(
    roster: Roster, env_seat: TankSeat, env: Any, num_envs: int
) -> dict[int, SeatedPolicy]:
    return {
        player: SeatedPolicy(policy, env_seat.seat_for(policy, env), num_envs, may_borrow=True)
        for player, policy in python_players(roster).items()
    }


def new_actions(num_envs: int, num_seats: int) -> Array:
    return np.zeros((num_envs, num_seats, len(CONTROLS)))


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
        self._opponents = set(python_players(roster))  # Their episodes begin at their first tick.
        own_seats = {
            p: policy.seat for p, policy in seated.items() if type(policy.seat) is TankSeat
        }
        for player, seat in own_seats.items():
            if seat.tracks_waves and states["memory"][0, 0].nbytes < WAVE_TRACKER.itemsize:
                raise ValueError(
                    f"{roster.names[player]} keeps counts over a battle, for which this env has no "
                    "room; make the env with observation='waves'"
                )
        # These are copies, since a policy's `reset` gets its seat and could change it.
        players = range(len(roster.players))
        self._seats = [copy.copy(own_seats.get(player, env_seat)) for player in players]
        self.driving = np.array([(seat.flags, seat.frame_skip) for seat in self._seats], np.int64)
        self._all_alike = (self.driving == (env_seat.flags, env_seat.frame_skip)).all()
        self.actions = new_actions(*states["tanks"].shape)

    def decide(self, states: Array, running: Array) -> None:
        """Ask each policy whose turn it is for its actions, in the arenas that are `running`."""
        arenas, tanks = states["arena"], states["tanks"]
        for player, policy in self.seated.items():
            seat = self._seats[player]
            due = running if self._all_alike else running & (arenas["time"] % seat.frame_skip == 0)
            asked = (tanks["player"] == player) & tanks["alive"] & due[:, None]
            rows, places = np.divmod(np.flatnonzero(asked), asked.shape[1])
            if not len(rows):
                continue
            observations = np.empty((len(rows), seat.observation_layout.size), np.float32)
            observe_seats(arenas, rows, places, seat.observation, observations)
            if player in self._opponents and not (times := arenas["time"][rows]).all():
                starting = rows[times == 0]
                seeds = tanks["stream"]["counter"][starting, places[0]] >> 32
                policy.begin(starting, seeds.tolist())
            actions = policy.act(rows, observations)
            name = f"the actions of {self._roster_names[player]}"
            self.actions[rows, places] = seat.controls.decode(name, actions, (len(rows),))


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
            self.decide(slots, running)
            return self.actions
        for _ in range(game.seat.frame_skip // self._stride):
            self.decide(slots, running)
            schedule = self.driving, self._stride, game.ends_with_first_tank
            play_ticks(game.setup, slots["arena"], running, self.actions, *schedule)
            if not running.any():
                break
        return np.empty((*self.actions.shape[:2], 0))

    def get_state(self) -> dict[str, Any]:
        held_actions = {} if self._all_alike else {"actions": self.actions.tolist()}
        return get_policy_states(self.seated) | held_actions

    def set_state(self, state: Mapping[str, Any]) -> None:
        self.actions[:] = state.get("actions", 0)
        set_policy_states(self.seated, state)
