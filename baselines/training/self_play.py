"""Self-play: a tank meets its own snapshots, and each side of a hunt meets the other's."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from baselines.learned.network import Layer, Network
from baselines.learned.policy import NetworkPolicy
from baselines.training.games import TANK_GAMES, Step
from baselines.training.plan import Plan
from baselines.training.workers import Workers
from gym_gridwar.compiled.records import Array
from gym_gridwar.policies.driver import Driver
from gym_gridwar.policies.policy import BatchPolicy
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
            raise ValueError(f"self_play: {game} has no self-play; use duel, melee or hunt")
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
        self._rounds: list[tuple[int, Outcome]] = []  # The opponents and outcomes not yet rated.
        opponents = {"opponent": seat} if game == "duel" else {"opponents": [seat, *others]}
        self.env_options = {**options, **opponents, "opponent_weights": self.weights()}

    def weights(self) -> list[float]:
        fixed, snapshots = np.split(1 - self._scores + _MIN_PRIORITY, [self._num_fixed])
        snapshots[self.added :] = 0
        fixed *= (1 - self._share if self.added else 1) / fixed.sum()
        snapshots *= self._share / (snapshots.sum() or 1)
        return [*fixed.tolist(), *snapshots.tolist(), *[1.0] * self._num_others]

    def record(self, step: Step) -> None:
        opponents, outcomes = (step.infos[key][step.dones] for key in ("opponent", "outcome"))
        self._rounds += zip(opponents.tolist(), outcomes.tolist(), strict=True)

    def rate(self, workers: Workers) -> None:
        """Update the learner's Elo rating and scores, from the rounds of all the workers."""
        rounds, self._rounds = workers.gather(self._rounds), []
        for opponent, outcome in itertools.chain(*rounds):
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
        nets = [_weights_of(snapshot.network) for snapshot in self._snapshots]
        return {"nets": nets, "figures": [self.added, self.rating, self._ratings, self._scores]}

    def set_state(self, state: dict[str, Any]) -> None:
        self.added, self.rating, self._ratings, self._scores = state["figures"]
        for snapshot, weights in zip(self._snapshots, state["nets"], strict=True):
            snapshot.network = _with_weights(snapshot.network, weights)


class Versions(BatchPolicy):
    """One side of a hunt, as the other side meets it: the `latest` network, or a past one."""

    name = "self-play"
    has_memory = False  # One driver serves all the enemies, so that they play as one version.

    def __init__(self, latest: Network, share: float, size: int) -> None:
        self.networks, self.share, self.added = [latest] * (1 + size), share, 0

    def add(self, network: Network) -> None:
        """Replace the oldest of the past versions, which follow the latest in `networks`."""
        self.networks[1 + self.added % (len(self.networks) - 1)] = network
        self.added += 1

    def make_driver(self, env: Any, num_rows: int) -> Driver:
        return _VersionDriver(self, num_rows, len(env.unwrapped.game.agents))

    def get_state(self) -> dict[str, Any]:
        return {"nets": [*map(_weights_of, self.networks)], "added": self.added}

    def set_state(self, state: dict[str, Any]) -> None:
        self.networks = [_with_weights(self.networks[0], weights) for weights in state["nets"]]
        self.added = state["added"]


class _VersionDriver(Driver):
    """Picks a version for each episode, and samples its actions."""

    def __init__(self, versions: Versions, num_rows: int, team_size: int) -> None:
        self._versions, self._generator = versions, np.random.default_rng(0)
        self._picks = np.zeros(num_rows, np.intp)
        self._hidden = np.zeros((num_rows, team_size, versions.networks[0].memory_size), np.float32)

    def begin(self, rows: Array, seeds: Sequence[int]) -> None:
        versions, self._generator = self._versions, np.random.default_rng(seeds[0])
        count = min(versions.added, len(versions.networks) - 1)
        is_past = self._generator.random(len(rows)) < versions.share * bool(count)
        self._picks[rows] = is_past * self._generator.integers(1, max(count, 1) + 1, len(rows))
        self._hidden[rows] = 0

    def act(self, rows: Array, observations: Any) -> Array:
        members = np.arange(len(rows)) - np.searchsorted(rows, rows)  # A team's rows are adjacent.
        picks, actions = self._picks[rows], np.empty(len(rows), np.int64)
        for pick in np.unique(picks).tolist():
            (part,) = np.nonzero(picks == pick)
            hidden = self._hidden[rows[part], members[part]]
            logits = self._versions.networks[pick].outputs(observations[part], memory=hidden)
            actions[part] = (logits + self._generator.gumbel(size=logits.shape)).argmax(1)
            self._hidden[rows[part], members[part]] = hidden
        return actions

    def get_state(self) -> dict[int, Any]:
        return {0: [self._picks.copy(), self._hidden.copy(), self._generator.bit_generator.state]}

    def set_state(self, states: Mapping[int, Any]) -> None:
        self._picks, self._hidden, self._generator.bit_generator.state = states[0]


def _weights_of(network: Network) -> list[Any]:
    """Return the layers, followed by the encoder's arrays."""
    return [*network.layers, *(network.encoder.arrays if network.encoder else ())]


def _with_weights(network: Network, weights: list[Any]) -> Network:
    count = len(network.layers)
    encoder = network.encoder and network.encoder._replace(arrays=tuple(weights[count:]))
    return replace(network, layers=tuple(map(Layer._make, weights[:count])), encoder=encoder)
