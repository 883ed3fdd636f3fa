"""The enemies' policy in many hunts at once, with the chance that it has in each alone."""

import copy
from typing import Any

import numpy as np

from baselines.hunt.first_counters import first_counters
from baselines.hunt.online_ea import OnlineEA
from gym_gridwar.compiled.records import Array
from gym_gridwar.hunt.sensors import PRESENT_AT
from gym_gridwar.policies.seating import SeatedPolicy
from gym_gridwar.utils.checks import check_int_actions


class Enemies:
    """For a policy that keeps nothing: one call serves all games."""

    def __init__(self, seated: SeatedPolicy, count: int) -> None:
        self._seated = seated
        seated.begin(0, None)

    def begin(self, games: Array, seeds: list[int]) -> None:
        pass

    def orders(self, games: Array, seen: Array) -> Array:
        """`seen` is (games, enemies, values)."""
        orders, present = np.zeros(seen.shape[:2], np.int64), seen[..., PRESENT_AT] > 0
        if present.any():
            orders[present] = check_int_actions(
                self._seated.act([0], rows := seen[present]), rows.shape[:1]
            )
        return orders

    def memory(self, game: int) -> Any:
        return None

    def recall(self, game: int, memory: Any) -> None:
        pass


class DrawingEnemies(Enemies):
    """For one that draws on chance: each game has a copy, and a call."""

    def __init__(self, seated: SeatedPolicy, count: int) -> None:
        self._games = [copy.copy(seated) for _ in range(count)]
        for own in self._games:
            own.copies = {}

    def begin(self, games: Array, seeds: list[int]) -> None:
        for game, seed in zip(games, seeds, strict=True):
            self._games[game].begin(0, seed)

    def orders(self, games: Array, seen: Array) -> Array:
        each = zip(games.tolist(), seen, strict=True)
        return np.array(
            [
                check_int_actions(self._games[game].act([0], own), own.shape[:1])
                for game, own in each
            ]
        )

    def memory(self, game: int) -> Any:
        return self._games[game].memory(0)

    def recall(self, game: int, memory: Any) -> None:
        self._games[game].recall(0, memory)


class EvolvingEnemies(Enemies):
    """The online EA's chance is one number for each game, so one kernel serves them all."""

    def __init__(self, seated: SeatedPolicy, count: int) -> None:
        self._policy: Any = seated.policy
        self._counters = np.zeros(count, np.uint64)

    def begin(self, games: Array, seeds: list[int]) -> None:
        self._counters[games] = first_counters(seeds)

    def orders(self, games: Array, seen: Array) -> Array:
        orders: Array = self._policy._act_in_games(seen, counters := self._counters[games])
        self._counters[games] = counters
        return orders

    def memory(self, game: int) -> Any:
        return int(self._counters[game])

    def recall(self, game: int, memory: Any) -> None:
        self._counters[game] = memory


def enemies_of(seated: SeatedPolicy, count: int) -> Enemies:
    if type(seated.policy) is OnlineEA:
        return EvolvingEnemies(seated, count)
    return (Enemies if seated.policy.get_memory() is None else DrawingEnemies)(seated, count)
