"""The genetic algorithm's settings and operators (Table 3 of the paper)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from baselines.tanks.genome import VALUE_COUNTS, Genome
from gym_gridwar._util.checks import real_number, whole_number
from gym_gridwar.compiled.records import Array

_VALUE_COUNTS = np.array(VALUE_COUNTS)


@dataclass(frozen=True)
class GeneticSettings:
    """The defaults are the paper's, but for `elites`, which it does not give.

    Args:
        population: Genomes in a generation.
        generations: How many.
        selection_rate: The fittest share of a generation, which alone breeds.
        crossover_rate: For each pair of parents.
        mutation_rate: For each gene.
        elites: The fittest, which go on unchanged.
        battles: Of one round, against each opponent, for each fitness.
    """

    population: int = 25
    generations: int = 100
    selection_rate: float = 0.6
    crossover_rate: float = 0.6
    mutation_rate: float = 0.1
    elites: int = 1
    battles: int = 3

    def __post_init__(self) -> None:
        population = whole_number("population", self.population, 2, 100_000)
        self.__dict__.update(
            population=population,
            generations=whole_number("generations", self.generations, 1, 1_000_000),
            selection_rate=real_number("selection_rate", self.selection_rate, 0, 1),
            crossover_rate=real_number("crossover_rate", self.crossover_rate, 0, 1),
            mutation_rate=real_number("mutation_rate", self.mutation_rate, 0, 1),
            elites=whole_number("elites", self.elites, 0, population - 1),
            battles=whole_number("battles", self.battles, 1, 1_000_000),
        )


def random_genes(count: int, generator: np.random.Generator) -> Array:
    """A row for each genome, as all the operators take and give them."""
    return generator.integers(_VALUE_COUNTS, size=(count, len(VALUE_COUNTS)))


def roulette_selection(
    genes: Array, weights: Sequence[float], pairs: int, generator: np.random.Generator
) -> Array:
    """Mothers and fathers, each drawn in proportion to its weight."""
    odds = np.divide(weights, sum(weights)) if any(weights) else None
    return genes[generator.choice(len(genes), (2, pairs), p=odds)]


def one_point_crossover(parents: Array, rate: float, generator: np.random.Generator) -> Array:
    """Two children for each pair. One that does not cross passes its genes on as they are."""
    cuts = generator.integers(1, len(VALUE_COUNTS), (parents.shape[1], 1))
    swapped = (generator.random(cuts.shape) < rate) & (np.arange(len(VALUE_COUNTS)) >= cuts)
    return np.where(swapped, parents[::-1], parents).reshape(-1, len(VALUE_COUNTS))


def flip_mutation(genes: Array, rate: float, generator: np.random.Generator) -> Array:
    """A flip moves a gene to any other of its values alike; flipping its bits would favour some."""
    flips = generator.random(genes.shape) < rate
    steps = generator.integers(1, _VALUE_COUNTS, genes.shape)
    return np.where(flips, (genes + steps) % _VALUE_COUNTS, genes)


def diversity(genomes: Sequence[Genome]) -> float:
    """The mean share of genes in which two of them differ."""
    genes, count = np.array([genome.genes for genome in genomes]), len(genomes)
    alike = (genes[..., None] == np.arange(max(VALUE_COUNTS))).sum(axis=0)
    return 1 - float((alike * (alike - 1)).sum()) / (count * (count - 1) * len(VALUE_COUNTS))
