"""Replays searches of version 0.1.0, which drew its random numbers in another order."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from baselines.evaluation.matchups import Matchups
from baselines.evolution.operators import GenomeOperators
from baselines.evolution.population import Specimen
from baselines.learned.policy import NetworkPolicy
from gym_gridwar.tanks.match import Match


def is_repeatable(method: str, matchups: Matchups) -> bool:
    """That version bred programs with a library, and rounded continuous actions in another way."""
    networks = [player.network for player in matchups.players if isinstance(player, NetworkPolicy)]
    return method != "gp" and all(network.choices for network in networks)


class OldMatchups(Matchups):
    def __init__(self, matchups: Matchups) -> None:
        vars(self).update(matchups.__getstate__())

    def _begin_battle(self, match: Match, seed: int, battle: int, rng: Generator) -> None:
        if self.rounds > 1 or battle == 0:  # Battles of one round continued one random stream.
            match.restart(seed + (battle << 64))


class OldGenomeOperators(GenomeOperators):
    def select(self, pool: list[Specimen], count: int, uniform: bool, rng: Generator) -> list[Any]:
        if self._settings.selection or not uniform:
            return super().select(pool, count, uniform, rng)
        indices = rng.choice(len(pool), count, p=np.full(len(pool), 1 / len(pool)))
        return [self._unpack(pool[index].genome) for index in indices]

    def cross(self, parents: list[Any], rng: Generator) -> Sequence[Any]:
        if self._settings.crossover:
            return super().cross(parents, rng)
        genes = len(parents[0])
        pairs = np.reshape(parents, (2, -1, genes))
        cuts = rng.integers(1, genes, (pairs.shape[1], 1))
        crosses = rng.random(cuts.shape) < self._settings.crossover_rate
        is_swapped = crosses & (np.arange(genes) >= cuts)
        return [*np.where(is_swapped, pairs[::-1], pairs).reshape(-1, genes)]
