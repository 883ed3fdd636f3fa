"""A search for genomes, a generation at a time: the paper's GA, MAP-Elites, or blind chance."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from baselines.tanks import breeding
from baselines.tanks.archive import Specimen, fittest_by_cell, fittest_first
from baselines.tanks.breeding import GeneticSettings
from baselines.tanks.evaluator import Evaluator
from baselines.tanks.genome import genome_of
from gym_gridwar.compiled.records import Array

METHODS = ("ga", "map-elites", "random")
_LEADERS = 16


class Generation(NamedTuple):
    best_fitness: float
    mean_fitness: float
    diversity: float  # The share of genes in which two of its genomes differ.
    cells: int  # Of the archive, filled so far.


@dataclass
class Search:
    """All that the future of a run depends on. Each generation has a generator of its own."""

    history: list[Generation] = field(default_factory=list)
    population: list[Specimen] = field(default_factory=list)
    archive: list[Specimen] = field(default_factory=list)  # Every method keeps one.
    leaders: list[Specimen] = field(default_factory=list)  # The fittest ever, wherever they lie.
    seconds: float = 0.0

    def add(self, population: list[Specimen]) -> None:
        self.population, self.archive = population, fittest_by_cell(self.archive + population)
        self.leaders = fittest_first(self.leaders + population)[:_LEADERS]
        fitness = [specimen.profile.fitness for specimen in population]
        spread = breeding.diversity([specimen.genome for specimen in population])
        self.history.append(
            Generation(max(fitness), statistics.fmean(fitness), spread, len(self.archive))
        )


def run_generations(
    search: Search, method: str, settings: GeneticSettings, seed: int, evaluator: Evaluator
) -> Iterator[Generation]:
    """The paper's five steps, from wherever `search` stands. Chance alone never leaves step 1."""
    # 5. Repeat, until the last generation.
    while len(search.history) < settings.generations:
        generator = np.random.default_rng([seed, 0, len(search.history)])
        if method == "random" or not search.history:
            # 1. Initialise the population.
            genes = breeding.random_genes(settings.population, generator)
        else:
            # 3. Select parents, in proportion to their fitness.
            pool, weights, elites = _breeders(search, method, settings)
            count = settings.population - len(elites)
            parents = breeding.roulette_selection(pool, weights, (count + 1) // 2, generator)
            # 4. Cross them over, and mutate the children.
            children = breeding.one_point_crossover(parents, settings.crossover_rate, generator)
            children = breeding.flip_mutation(children, settings.mutation_rate, generator)
            genes = np.vstack([elites, children[:count]])
        # 2. Evaluate each genome, by battles.
        search.add(
            evaluator.specimens([*map(genome_of, genes.tolist())], settings.battles, generator)
        )
        yield search.history[-1]


def _breeders(
    search: Search, method: str, settings: GeneticSettings
) -> tuple[Array, list[float], Array]:
    """The genes that may breed, their weights, and the genes that live on unchanged."""
    ranked = search.archive if method == "map-elites" else fittest_first(search.population)
    genes = np.array([specimen.genome.genes for specimen in ranked])
    if method == "map-elites":
        return genes, [1.0] * len(genes), genes[:0]
    count = max(round(settings.selection_rate * len(ranked)), 1)
    return (
        genes[:count],
        [each.profile.fitness for each in ranked[:count]],
        genes[: settings.elites],
    )
