"""Self-play: snapshots of the learner join the env's own opponents."""

from dataclasses import replace
from typing import Any

import numpy as np

from baselines.learned.network import Layer, Network
from baselines.learned.policy import NetworkPolicy
from baselines.training.games import TANK_GAMES, Step
from baselines.training.recipes import Plan
from gym_gridwar.policies.registry import as_policy_list
from gym_gridwar.tanks.constants import Outcome
from gym_gridwar.tanks.env import MELEE

_INITIAL_RATING, _ELO_SCALE, _ELO_K = 1000.0, 400.0, 2.0
_SCORE_SMOOTHING = 0.01  # The weight of each round in the moving average against an opponent.
_MIN_PRIORITY = 0.1  # The learner still meets the opponents that it always beats.
_SCORES = {Outcome.WIN: 1.0, Outcome.LOSS: 0.0}


class OpponentPool:
    """The candidates for the first opponent's seat: the fixed opponents, then the snapshots.

    The snapshots get the `self_play` share of the battles. Within each of the two groups, an
    opponent's priority grows with how often the learner has recently failed to beat it.
    """

    def __init__(self, plan: Plan, untrained: Network) -> None:
        game, options, size = plan.game, plan.env, plan.settings.pool
        if game not in TANK_GAMES:
            raise ValueError(f"self_play: {game} has no self-play; use {' or '.join(TANK_GAMES)}")
        if options.get("opponent_weights") is not None:
            raise ValueError("opponent_weights: self_play sets them itself; leave one of them out")
        if game == "duel":
            first, others = options.get("opponent", "sparring"), []
        else:
            first, *others = as_policy_list(options.get("opponents", MELEE))
        self._snapshots = [NetworkPolicy(untrained, f"past-{slot}") for slot in range(size)]
        self._share, self.added, self.rating = plan.settings.self_play, 0, _INITIAL_RATING
        self._num_fixed = len(as_policy_list(first))
        self._num_others = sum(len(as_policy_list(other)) for other in others)
        seat = as_policy_list(first) + self._snapshots
        self._ratings, self._scores = np.full(len(seat), _INITIAL_RATING), np.full(len(seat), 0.5)
        opponents = {"opponent": seat} if game == "duel" else {"opponents": [seat, *others]}
        self.env_options = {**options, **opponents, "opponent_weights": self.weights()}

    def weights(self) -> list[float]:
        fixed, snapshots = np.split(1 - self._scores + _MIN_PRIORITY, [self._num_fixed])
        snapshots[self.added :] = 0
        fixed *= (1 - self._share if self.added else 1) / fixed.sum()
        snapshots *= self._share / (snapshots.sum() or 1)
        return [*fixed.tolist(), *snapshots.tolist(), *[1.0] * self._num_others]

    def record(self, step: Step) -> None:
        """Update the learner's Elo rating and scores. The opponents' ratings do not change."""
        opponents, outcomes = (step.infos[key][step.dones] for key in ("opponent", "outcome"))
        for opponent, outcome in zip(opponents.tolist(), outcomes.tolist(), strict=True):
            score = _SCORES.get(outcome, 0.5)
            expected = 1 / (1 + 10 ** ((self._ratings[opponent] - self.rating) / _ELO_SCALE))
            self.rating += float(_ELO_K * (score - expected))
            self._scores[opponent] += _SCORE_SMOOTHING * (score - self._scores[opponent])

    def add(self, network: Network) -> None:
        """Replace the oldest snapshot by `network`, which gets the learner's current rating."""
        slot = self.added % len(self._snapshots)
        self._snapshots[slot].network = network  # This takes effect in the envs at once.
        self._ratings[self._num_fixed + slot] = self.rating
        self._scores[self._num_fixed + slot] = 0.5
        self.added += 1

    def get_state(self) -> dict[str, Any]:
        layers = [snapshot.network.layers for snapshot in self._snapshots]
        return {"nets": layers, "figures": [self.added, self.rating, self._ratings, self._scores]}

    def set_state(self, state: dict[str, Any]) -> None:
        self.added, self.rating, self._ratings, self._scores = state["figures"]
        for snapshot, layers in zip(self._snapshots, state["nets"], strict=True):
            snapshot.network = replace(snapshot.network, layers=tuple(map(Layer._make, layers)))
