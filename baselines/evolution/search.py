"""A search, a generation at a time: the paper's GA, MAP-Elites, GP, or blind chance."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from baselines.evolution.evaluator import Evaluator
from baselines.evolution.operators.base import Operators
from baselines.evolution.population import Specimen, fittest_by_cell, fittest_first
from baselines.evolution.settings import GeneticSettings, search_settings

_LEADERS = 16


class Generation(NamedTuple):
    best_fitness: float
    mean_fitness: float
    diversity: float  # The share of genes, or of trees, in which two of them differ.
    cells: int  # Of the archive, filled so far.


@dataclass
class Search:
    """All that the future of a run depends on. Each generation has a generator of its own."""

    history: list[Generation] = field(default_factory=list)
    population: list[Specimen] = field(default_factory=list)
    archive: list[Specimen] = field(default_factory=list)  # Every method keeps one.
    leaders: list[Specimen] = field(default_factory=list)  # The fittest ever, wherever they lie.
    seconds: float = 0.0

    def add(self, population: list[Specimen], diversity: float) -> None:
        self.population, self.archive = population, fittest_by_cell(self.archive + population)
        self.leaders = fittest_first(self.leaders + population)[:_LEADERS]
        fitness = [specimen.profile.fitness for specimen in population]
        self.history.append(
            Generation(max(fitness), statistics.fmean(fitness), diversity, len(self.archive))
        )


def run_generations(
    search: Search, method: str, settings: GeneticSettings, seed: int, evaluator: Evaluator
) -> Iterator[Generation]:
    """The paper's five steps, from wherever `search` stands. Chance alone never leaves step 1."""
    operators = Operators(method, search_settings(settings))
    # 5. Repeat, until the last generation.
    while len(search.history) < settings.generations:
        generator = np.random.default_rng([seed, 0, len(search.history)])
        if method == "random" or not search.history:
            # 1. Initialise the population.
            population = operators.create(settings.population, generator)
        else:
            # 3. Select parents, by their fitness.
            pool, elites = _breeders(search, method, settings)
            count = settings.population - len(elites)
            parents = operators.select(pool, (count + 1) // 2, generator)
            # 4. Cross them over, and mutate the children.
            children = operators.mutate(operators.cross(parents, generator), generator)
            population = [each.genome for each in elites] + children[:count]
        # 2. Evaluate each one, by battles.
        specimens = evaluator.specimens(population, settings.battles, generator)
        search.add(specimens, operators.species.diversity(population))
        yield search.history[-1]


def _breeders(
    search: Search, method: str, settings: GeneticSettings
) -> tuple[list[Specimen], list[Specimen]]:
    """Those that may breed, and those that live on unchanged."""
    if method == "map-elites":
        return search.archive, []
    ranked = fittest_first(search.population)
    return ranked[: max(round(settings.selection_rate * len(ranked)), 1)], ranked[: settings.elites]
