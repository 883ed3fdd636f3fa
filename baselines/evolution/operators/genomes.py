"""The operators of the paper's genetic algorithm."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from baselines.evolution.genome import VALUE_COUNTS, Genome, genome_of, parse_genome, value_counts
from baselines.evolution.population import Specimen
from baselines.evolution.settings import SearchSettings
from baselines.hooks.hook import Hook
from gym_gridwar.compiled.records import Array

_GENES = len(VALUE_COUNTS)


class GenomeOperators:
    """They take and give a row of genes for each genome."""

    def __init__(self, settings: SearchSettings) -> None:
        self._settings, self._counts = settings, np.array(value_counts(settings.actions))

    def read(self, text: str) -> Genome:
        return parse_genome(self._settings.actions, text)

    def unpack(self, genome: Any) -> Array:
        return np.array(genome.genes)

    def pack(self, genes: Any) -> Genome:
        return genome_of(genes.tolist(), self._settings.actions)

    def from_hook(self, hook: Hook, value: Any) -> Array:
        genes: Array = hook.whole_numbers(value, self._counts, f"{_GENES} genes for a child")
        return genes

    def create(self, count: int, generator: np.random.Generator) -> Sequence[Any]:
        return [*random_genes(count, generator, self._counts)]

    def select(self, pool: list[Specimen], count: int, generator: np.random.Generator) -> Array:
        return roulette_selection([each.profile.fitness for each in pool], count, generator)

    def cross(self, parents: Sequence[Any], generator: np.random.Generator) -> Sequence[Any]:
        pairs = np.reshape(parents, (2, -1, _GENES))
        return [*one_point_crossover(pairs, self._settings.crossover_rate, generator)]

    def mutate(self, children: Sequence[Any], generator: np.random.Generator) -> Sequence[Any]:
        rate = self._settings.mutation_rate
        return [*flip_mutation(np.array(children), rate, generator, self._counts)]

    def diversity(self, genomes: Sequence[Any]) -> float:
        return diversity(genomes)


def random_genes(count: int, generator: np.random.Generator, counts: Any = VALUE_COUNTS) -> Array:
    genes: Array = generator.integers(np.array(counts), size=(count, _GENES))
    return genes


def roulette_selection(
    weights: Sequence[float], count: int, generator: np.random.Generator
) -> Array:
    """Each is drawn in proportion to its weight. If one is below 0, all count up from that."""
    least = min(*weights, 0.0)
    weights = [weight - least for weight in weights]
    odds = np.divide(weights, sum(weights)) if any(weights) else None
    return generator.choice(len(weights), count, p=odds)


def one_point_crossover(parents: Array, rate: float, generator: np.random.Generator) -> Array:
    """Two children for each pair. One that does not cross passes its genes on as they are."""
    cuts = generator.integers(1, _GENES, (parents.shape[1], 1))
    swapped = (generator.random(cuts.shape) < rate) & (np.arange(_GENES) >= cuts)
    return np.where(swapped, parents[::-1], parents).reshape(-1, _GENES)


def flip_mutation(
    genes: Array, rate: float, generator: np.random.Generator, counts: Array
) -> Array:
    """A flip moves a gene to any other of its values alike; flipping its bits would favour some."""
    flips = generator.random(genes.shape) < rate
    steps = generator.integers(1, counts, genes.shape)
    return np.where(flips, (genes + steps) % counts, genes)


def diversity(genomes: Sequence[Genome]) -> float:
    """The mean share of genes in which two of them differ."""
    genes, count = np.array([genome.genes for genome in genomes]), len(genomes)
    alike = (genes[..., None] == np.arange(genes.max() + 1)).sum(axis=0)
    return 1 - float((alike * (alike - 1)).sum()) / (count * (count - 1) * _GENES)
