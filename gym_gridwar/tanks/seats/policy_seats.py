"""Python policies in the seats of tanks, each with its own observation, actions and pace."""

import math
from typing import Any

import numpy as np

from gym_gridwar.compiled.records import Array
from gym_gridwar.policies.seating import SeatedPolicy
from gym_gridwar.tanks.agent.controls import CONTROLS
from gym_gridwar.tanks.episode import observe_seats, play_ticks
from gym_gridwar.tanks.robot import Robot
from gym_gridwar.tanks.seats.roster import ExternalSeat, Roster
from gym_gridwar.tanks.seats.tank_seat import TankSeat


def seated_opponents(roster: Roster, usual: TankSeat, env: Any) -> dict[int, SeatedPolicy]:
    """By player. One that draws on chance plays apart too, so that a batch equals single envs."""
    return {
        player: SeatedPolicy(
            policy,
            usual.suited_to(policy, env),
            policy._memory() is not None,
            policy._memory() is ...,
        )
        for player, policy in enumerate(roster.players)
        if not isinstance(policy, Robot | ExternalSeat)
    }


class PolicySeats:
    """The policies of the games in `states`. If it `begins` them, it does so at each first tick."""

    def __init__(
        self,
        roster: Roster,
        usual: TankSeat,
        seated: dict[int, SeatedPolicy],
        states: Array,
        begins: bool,
    ) -> None:
        self.seated, self._names, self._begins = seated, roster.names, begins
        own = {at: each.seat for at, each in seated.items() if isinstance(each.seat, TankSeat)}
        self._ways = [own.get(player, usual) for player in range(len(roster.players))]
        self.driving = np.array([way.driving for way in self._ways], np.int64)
        self.in_step = all(way.driving == usual.driving for way in self._ways)
        self._stride = math.gcd(*self.driving[:, 1].tolist())
        self.actions = blank_actions(*states["tanks"].shape)  # Each holds until its next decision.

    def decide(self, states: Array, going: Array) -> None:
        """Ask each policy whose turn it is, in the games that are `going`."""
        arenas, tanks = states["arena"], states["tanks"]
        for player, seated in self.seated.items():
            way = self._ways[player]
            due = going if self.in_step else going & (arenas["time"] % way.driving[1] == 0)
            asked = (tanks["player"] == player) & tanks["alive"] & due[:, None]
            games, seats = (np.ascontiguousarray(each) for each in np.nonzero(asked))
            if not len(games):
                continue
            seen: Any = np.empty((len(games), way.observation_layout.size), np.float32)
            observe_seats(arenas, games, seats, way.observation, seen)
            if self._begins and seated.apart:
                for game in games[arenas["time"][games] == 0].tolist():
                    seated.begin(game, int(tanks["stream"]["counter"][game, seats[0]]) >> 32)
                seen = [*seen] if seated.policy._memory() is ... else seen  # One at a time.
            place, chosen = (
                f"the actions of {self._names[player]}",
                seated.act(games.tolist(), seen),
            )
            self.actions[games, seats] = way.controls.decode(place, chosen, (len(games),))

    def play(self, game: Any, states: Array, own: Array) -> Array:
        """The actions for a step's kernel, given the caller's. It may play the ticks itself."""
        external = [seat for seat in range(own.shape[1]) if seat not in self.seated]
        self.actions[:, external], going = own[:, external], states["arena"]["running"].copy()
        if self.in_step:
            self.decide(states, going)
            return self.actions
        for _ in range(game.seat.driving[1] // self._stride):
            self.decide(states, going)
            rest = self.driving, self._stride, game.ends_with_first_tank
            play_ticks(game.setup, states["arena"], going, self.actions, *rest)
            if not going.any():
                break
        return np.empty((*self.actions.shape[:2], 0))


def blank_actions(envs: int, seats: int) -> Array:
    return np.zeros((envs, seats, len(CONTROLS)))
