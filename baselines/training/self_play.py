"""A pool of the learner's past nets, as opponents beside the given ones."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from baselines.learned.network import Layer, Network
from baselines.learned.policy import Agent
from baselines.training.games import Step
from gym_gridwar.policies.registry import as_policy_list, is_policy_collection
from gym_gridwar.tanks.constants import Outcome
from gym_gridwar.tanks.env import MELEE

_INITIAL_RATING, _ELO_SCALE, _ELO_K = 1000.0, 400.0, 2.0
_SCORE_SMOOTHING = 0.01  # For each round, of what it knows about an opponent.
_MIN_PRIORITY = 0.1  # So that it still meets those whom it beats.
_SCORES = {Outcome.WIN: 1.0, Outcome.LOSS: 0.0}


class OpponentPool:
    """The first opponent's seat has the given opponents, and then `size` places for past nets.

    Each of those two groups has its share of the battles. Within a group, an opponent is drawn by
    how often the learner has lately failed to beat it.
    """

    def __init__(self, untrained: Network, size: int, share: float) -> None:
        self._snapshots = [Agent(untrained, f"past-{slot}") for slot in range(size)]
        self._share, self.added, self.rating = share, 0, _INITIAL_RATING

    def add_to_options(self, game: str, options: Mapping[str, Any]) -> dict[str, Any]:
        """`options`, with the pool among the opponents."""
        if "opponent_weights" in options:
            raise ValueError("opponent_weights: self_play sets them itself; leave one of them out")
        if game == "duel":
            first, others = options.get("opponent", "sparring"), []
        else:
            given = options.get("opponents", MELEE)
            first, *others = as_policy_list(given) if is_policy_collection(given) else [given]
        self._given = len(seat := as_policy_list(first))
        seat += self._snapshots
        self._ratings, self._scores = np.full(len(seat), _INITIAL_RATING), np.full(len(seat), 0.5)
        self._others = sum(len(as_policy_list(each)) for each in others)
        own = {"opponent": seat} if game == "duel" else {"opponents": [seat, *others]}
        return {**options, **own, "opponent_weights": self.weights()}

    def weights(self) -> list[float]:
        priorities = 1 - self._scores + _MIN_PRIORITY
        given, past = np.split(priorities, [self._given])
        past[self.added :] = 0
        given *= (1 - self._share if self.added else 1) / given.sum()
        past *= self._share / (past.sum() or 1)
        return [*priorities.tolist(), *[1.0] * self._others]

    def record(self, step: Step) -> None:
        """Elo's update, of the learner alone. The given opponents stay at 1,000."""
        ends = (step.infos[key][step.dones].tolist() for key in ("opponent", "outcome"))
        for opponent, outcome in zip(*ends, strict=True):
            score = _SCORES.get(outcome, 0.5)
            expected = 1 / (1 + 10 ** ((self._ratings[opponent] - self.rating) / _ELO_SCALE))
            self.rating += float(_ELO_K * (score - expected))
            self._scores[opponent] += _SCORE_SMOOTHING * (score - self._scores[opponent])

    def add(self, network: Network) -> None:
        """It takes the place of the oldest, and keeps the rating that the learner has now."""
        slot = self.added % len(self._snapshots)
        self._put(slot, network.layers)
        self._ratings[self._given + slot], self._scores[self._given + slot] = self.rating, 0.5
        self.added += 1

    def _put(self, slot: int, layers: tuple[Layer, ...]) -> None:
        shared = self._snapshots[slot]._candidates  # With each copy that is in play.
        shared[0] = replace(shared[0], layers=layers)

    def get_state(self) -> dict[str, Any]:
        nets = [[[*layer] for layer in each._candidates[0].layers] for each in self._snapshots]
        return {"nets": nets, "figures": [self.added, self.rating, self._ratings, self._scores]}

    def set_state(self, state: dict[str, Any]) -> None:
        self.added, self.rating, self._ratings, self._scores = state["figures"]
        for slot, layers in enumerate(state["nets"]):
            self._put(slot, tuple(Layer(*layer) for layer in layers))
