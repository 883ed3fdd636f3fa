"""The genetic algorithm's settings and operators (Table 3 of the paper)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from baselines.tanks.genome import VALUE_COUNTS, Genome, genome_of
from gym_gridwar._util.checks import real_number, whole_number
from gym_gridwar.compiled.records import Array

_VALUE_COUNTS = np.array(VALUE_COUNTS)


@dataclass(frozen=True)
class GeneticSettings:
    """The defaults are the paper's, but for `elites`, which it does not give."""

    population: int = 25
    generations: int = 100
    selection_rate: float = 0.6  # The fittest share of a generation, which alone breeds.
    crossover_rate: float = 0.6
    mutation_rate: float = 0.1  # For each gene.
    elites: int = 1
    battles: int = 3  # Of one round, against each opponent, for each fitness.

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


def random_genomes(count: int, generator: np.random.Generator) -> list[Genome]:
    return _genomes(generator.integers(_VALUE_COUNTS, size=(count, len(VALUE_COUNTS))))


def next_generation(
    genomes: Sequence[Genome],
    fitness: Sequence[float],
    settings: GeneticSettings,
    generator: np.random.Generator,
) -> list[Genome]:
    """The elites, then children of the fittest, drawn by roulette wheel."""
    ranked = np.argsort(-np.asarray(fitness), kind="stable")
    breeders = ranked[: max(round(settings.selection_rate * len(genomes)), 1)]
    children = offspring(
        [genomes[index] for index in breeders],
        [fitness[index] for index in breeders],
        settings.population - settings.elites,
        settings,
        generator,
    )
    return [genomes[index] for index in ranked[: settings.elites]] + children


def offspring(
    parents: Sequence[Genome],
    weights: Sequence[float],
    count: int,
    settings: GeneticSettings,
    generator: np.random.Generator,
) -> list[Genome]:
    odds = np.divide(weights, sum(weights)) if any(weights) else None
    drawn = generator.choice(len(parents), (2, (count + 1) // 2), p=odds)
    mothers, fathers = (np.array([parents[index].genes for index in row]) for row in drawn)
    cuts = generator.integers(1, len(VALUE_COUNTS), (len(mothers), 1))
    crosses = generator.random((len(mothers), 1)) < settings.crossover_rate
    swapped = crosses & (np.arange(len(VALUE_COUNTS)) >= cuts)
    genes = np.vstack([np.where(swapped, fathers, mothers), np.where(swapped, mothers, fathers)])
    # A flip moves a gene to any other of its values alike; flipping its bits would favour some.
    flips = generator.random(genes.shape) < settings.mutation_rate
    genes = (genes + flips * generator.integers(1, _VALUE_COUNTS, genes.shape)) % _VALUE_COUNTS
    return _genomes(genes[:count])


def diversity(genomes: Sequence[Genome]) -> float:
    """The mean share of genes in which two of them differ."""
    genes, count = np.array([genome.genes for genome in genomes]), len(genomes)
    alike = (genes[..., None] == np.arange(max(VALUE_COUNTS))).sum(axis=0)
    return 1 - float((alike * (alike - 1)).sum()) / (count * (count - 1) * len(VALUE_COUNTS))


def _genomes(genes: Array) -> list[Genome]:
    return [*map(genome_of, genes.tolist())]
