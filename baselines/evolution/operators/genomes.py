"""The operators of the paper's genetic algorithm."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from baselines.evolution.genomes.genome import (
    VALUE_COUNTS,
    Genome,
    genome_of,
    parse_genome,
    value_counts,
)
from baselines.evolution.operators.base import Operators
from baselines.evolution.population import Specimen
from baselines.evolution.settings import GeneticSettings
from baselines.hooks.hook import Hook
from gym_gridwar.compiled.records import Array

_GENES = len(VALUE_COUNTS)


class GenomeOperators(Operators):
    """An unpacked genome is an array of its genes."""

    def __init__(self, settings: GeneticSettings) -> None:
        super().__init__(settings)
        self._counts = np.array(value_counts(settings.actions))

    def parse(self, text: str) -> Genome:
        return parse_genome(self._settings.actions, text)

    def create(self, count: int, rng: Generator) -> list[Genome]:
        return [*map(self._pack, rng.integers(self._counts, size=(count, _GENES)))]

    def diversity(self, population: Sequence[Genome]) -> float:
        """Return the mean share of genes in which two genomes differ."""
        genes, size = np.array([genome.genes for genome in population]), len(population)
        counts = (genes[..., None] == np.arange(genes.max() + 1)).sum(axis=0)
        return 1 - float((counts * (counts - 1)).sum()) / (size * (size - 1) * _GENES)

    def _select(self, pool: list[Specimen], count: int, rng: Generator) -> Array:
        """Roulette-wheel selection. If a fitness is negative, all count up from the lowest."""
        weights = np.array([specimen.profile.fitness for specimen in pool])
        weights = weights - min(weights.min(), 0.0)
        return rng.choice(len(pool), count, p=weights / weights.sum() if weights.any() else None)

    def _cross(self, mother: Array, father: Array, rng: Generator) -> Sequence[Array]:
        """One-point crossover."""
        is_tail = np.arange(_GENES) >= rng.integers(1, _GENES)
        return np.where(is_tail, father, mother), np.where(is_tail, mother, father)

    def _mutate(self, children: Sequence[Array], rng: Generator) -> Sequence[Array]:
        """A mutated gene takes any other value uniformly. Flipping bits would favour some."""
        genes = np.array(children)
        mutates = rng.random(genes.shape) < self._settings.mutation_rate
        steps = rng.integers(1, self._counts, genes.shape)
        return [*np.where(mutates, (genes + steps) % self._counts, genes)]

    def _from_hook(self, hook: Hook, value: Any) -> Array:
        return hook.check_integers(value, self._counts, f"{_GENES} genes for a child")

    def _unpack(self, individual: Genome) -> Array:
        return np.array(individual.genes)

    def _pack(self, genes: Array, /) -> Genome:
        return genome_of(genes.tolist(), self._settings.actions)
