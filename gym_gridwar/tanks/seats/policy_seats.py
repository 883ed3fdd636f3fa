"""Python policies in the seats of tanks. They get the learner's kind of observation and action."""

import copy
import weakref
from typing import Any

import numpy as np

from gym_gridwar.compiled.records import Array
from gym_gridwar.layout import Layout
from gym_gridwar.tanks.agent.controls import CONTROLS, Controls
from gym_gridwar.tanks.episode import observe_seats
from gym_gridwar.tanks.robot import Robot
from gym_gridwar.tanks.seats.roster import ExternalSeat, Roster

# Who plays with each policy object itself, by its id. Envs made from one spec share the object.
_HOLDERS: "weakref.WeakValueDictionary[int, PolicySeats]" = weakref.WeakValueDictionary()


def is_policy(player: object) -> bool:
    return not isinstance(player, Robot | ExternalSeat)


class PolicySeats:
    """A policy with `reset` has a memory, so every seat and env but the first gets a copy.

    Any other is shared, so that a change to it, such as new weights, shows at once.
    """

    def __init__(
        self, roster: Roster, controls: Controls, layout: Layout, observation: int
    ) -> None:
        self._names, self._controls = roster.names, controls
        self._size, self._observation = layout.size, observation
        self._shared = {
            index: player for index, player in enumerate(roster.players) if is_policy(player)
        }
        self.minds: dict[tuple[int, int], Any] = {}  # By env and player.
        self._checked: set[int] = set()

    def fill(self, env: object, states: Array, actions: Array) -> None:
        """Write each piloted tank's action into `actions`, which is by env, seat and control."""
        arenas, tanks = states["arena"], states["tanks"]
        for player, policy in self._shared.items():
            piloted = (tanks["player"] == player) & tanks["alive"] & arenas["running"][:, None]
            envs, seats = (np.ascontiguousarray(each) for each in np.nonzero(piloted))
            if not len(envs):
                continue
            seen = np.empty((len(envs), self._size), np.float32)
            observe_seats(arenas, envs, seats, self._observation, seen)
            if getattr(policy, "_batches", False):  # Its `reset` only checks the env.
                if player not in self._checked:
                    policy.reset(env)
                    self._checked.add(player)
                chosen = policy.predict(seen)[0]
            elif hasattr(policy, "reset"):
                chosen = [
                    _act(self._mind(env, states[index], index, seat, player), row)
                    for index, seat, row in zip(envs.tolist(), seats, seen, strict=True)
                ]
            elif hasattr(policy, "predict") and not hasattr(policy, "act"):
                chosen = policy.predict(seen, deterministic=True)[0]
            else:
                chosen = [_act(policy, row) for row in seen]
            place = f"the actions of {self._names[player]}"
            actions[envs, seats] = self._controls.decode(place, chosen, (len(envs),))

    def _mind(self, env: object, state: Any, index: int, seat: int, player: int) -> Any:
        if (index, player) not in self.minds:
            policy = self._shared[player]
            if id(policy) in _HOLDERS or any(mind is policy for mind in self.minds.values()):
                # A policy that keeps its env must not copy that along with itself.
                policy = copy.deepcopy(policy, {id(env): env})
            else:
                _HOLDERS[id(policy)] = self
            self.minds[index, player] = policy
        mind = self.minds[index, player]
        if state["arena"]["time"] == 0:
            mind.reset(env, seed=int(state["tanks"][seat]["stream"]["counter"]) >> 32)
        return mind


def _act(policy: Any, observation: Array) -> Any:
    if hasattr(policy, "act"):
        return policy.act(observation)
    if hasattr(policy, "predict"):
        return policy.predict(observation, deterministic=True)[0]
    return policy(observation)


def blank_actions(envs: int, seats: int) -> Array:
    return np.zeros((envs, seats, len(CONTROLS)))
