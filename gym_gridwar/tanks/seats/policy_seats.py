"""Python policies in the seats of tanks, each with its own observation, actions and pace."""

import copy
import math
from typing import Any

import numpy as np

from gym_gridwar.compiled.records import Array
from gym_gridwar.policies.seating import SeatedPolicy
from gym_gridwar.tanks.agent.controls import CONTROLS
from gym_gridwar.tanks.aids.lookout import LOOKOUT
from gym_gridwar.tanks.episode import observe_seats, play_ticks
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.robot import Robot
from gym_gridwar.tanks.seats.roster import ExternalSeat, Roster
from gym_gridwar.tanks.seats.tank_seat import TankSeat

Seated = dict[int, SeatedPolicy]


def new_states(count: int, roster: Roster, usual: TankSeat, field: Field) -> Array:
    """With room for a lookout only if a seat keeps one, since that is most of a state."""
    seats = [usual, *(each.seat for each in seated_opponents(roster, usual, usual).values())]
    least = LOOKOUT.itemsize * any(seat.keeps_watch for seat in seats)
    return field.new_states(count, roster.state_dtype(field, least))


def seated_opponents(roster: Roster, usual: TankSeat, env: Any) -> Seated:
    """By player. One that draws on chance plays apart too, so that a batch equals single envs."""
    seated = {}
    for player, policy in enumerate(roster.players):
        if not isinstance(policy, Robot | ExternalSeat):
            seat, apart = usual.suited_to(policy, env), policy.get_memory() is not None
            seated[player] = SeatedPolicy(policy, seat, apart, is_opponent=True)
    return seated


class PolicySeats:
    """The policies of the games in `states`. An opponent's episode begins at its first tick."""

    def __init__(self, roster: Roster, usual: TankSeat, seated: Seated, states: Array) -> None:
        self.seated, self._names = seated, roster.names
        own = {at: each.seat for at, each in seated.items() if isinstance(each.seat, TankSeat)}
        # Copies, since a policy's `reset` gets its seat and could change it.
        self._ways = [copy.copy(own.get(player, usual)) for player in range(len(roster.players))]
        for player, seat in own.items():
            if seat.keeps_watch and states["memory"][0, 0].nbytes < LOOKOUT.itemsize:
                raise ValueError(
                    f"{self._names[player]} keeps counts over a battle, for which this env has no "
                    "room; make the env with observation='waves'"
                )
        self.driving = np.array([(own.way, own.frame_skip) for own in self._ways], np.int64)
        self.in_step = (self.driving == (usual.way, usual.frame_skip)).all()
        self._stride = math.gcd(*self.driving[:, 1].tolist())
        self.actions = blank_actions(*states["tanks"].shape)  # Each holds until its next decision.

    def decide(self, states: Array, going: Array) -> None:
        """Ask each policy whose turn it is, in the games that are `going`."""
        arenas, tanks = states["arena"], states["tanks"]
        for player, seated in self.seated.items():
            way = self._ways[player]
            due = going if self.in_step else going & (arenas["time"] % way.frame_skip == 0)
            asked = (tanks["player"] == player) & tanks["alive"] & due[:, None]
            games, seats = np.divmod(np.flatnonzero(asked), asked.shape[1])
            if not len(games):
                continue
            seen: Any = np.empty((len(games), way.observation_layout.size), np.float32)
            observe_seats(arenas, games, seats, way.observation, seen)
            if seated.is_opponent and seated.apart:
                for game in games[arenas["time"][games] == 0].tolist():
                    seated.begin(game, int(tanks["stream"]["counter"][game, seats[0]]) >> 32)
                seen = [*seen] if seated.policy.get_memory() is ... else seen  # One at a time.
            chosen = seated.act(games.tolist(), seen)
            place = f"the actions of {self._names[player]}"
            self.actions[games, seats] = way.controls.decode(place, chosen, (len(games),))

    def play(self, game: Any, states: Array, own: Array) -> Array:
        """The actions for a step's kernel, given the caller's. It may play the ticks itself."""
        for seat in range(own.shape[1]):
            if seat not in self.seated:
                self.actions[:, seat] = own[:, seat]
        going = states["arena"]["running"].copy()
        if self.in_step:
            self.decide(states, going)
            return self.actions
        for _ in range(game.seat.frame_skip // self._stride):
            self.decide(states, going)
            rest = self.driving, self._stride, game.ends_with_first_tank
            play_ticks(game.setup, states["arena"], going, self.actions, *rest)
            if not going.any():
                break
        return np.empty((*self.actions.shape[:2], 0))


def blank_actions(envs: int, seats: int) -> Array:
    return np.zeros((envs, seats, len(CONTROLS)))
