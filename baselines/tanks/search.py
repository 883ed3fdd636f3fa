"""A search for genomes, a generation at a time: the paper's GA, MAP-Elites, or blind chance."""

import statistics
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from baselines.evaluation.profiles import Profile, pooled
from baselines.evaluation.trials import Matchups, Trial
from baselines.runner.jobs import run_jobs
from baselines.tanks import breeding
from baselines.tanks.archive import Specimen, fittest_by_cell, fittest_first
from baselines.tanks.breeding import GeneticSettings
from baselines.tanks.genome import Genome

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


@dataclass(frozen=True)
class Evaluator:
    """Sets trials, here or on an executor."""

    matchups: Matchups
    executor: Executor | None

    def profiles(self, trials: list[Trial]) -> list[list[Profile]]:
        results: dict[Trial, list[Profile]] = {}
        run_jobs(self.matchups, dict.fromkeys(trials), self.executor, results.__setitem__)
        return [results[trial] for trial in trials]

    def specimens(
        self, genomes: list[Genome], rounds: int, generator: np.random.Generator
    ) -> list[Specimen]:
        """All get the same starts, which makes them easier to rank."""
        seed = fresh_seed(generator)
        results = self.profiles([Trial(genome, seed, rounds) for genome in genomes])
        return [
            Specimen(genome, pooled(*own)) for genome, own in zip(genomes, results, strict=True)
        ]


def fresh_seed(generator: np.random.Generator) -> int:
    return int(generator.integers(2**62))


def advance(
    search: Search, method: str, settings: GeneticSettings, seed: int, evaluator: Evaluator
) -> None:
    """Add a generation."""
    generator = np.random.default_rng([seed, 0, len(search.history)])
    genomes = _propose(search, method, settings, generator)
    search.population = evaluator.specimens(genomes, settings.battles, generator)
    search.archive = fittest_by_cell(search.archive + search.population)
    search.leaders = fittest_first(search.leaders + search.population)[:_LEADERS]
    fitness = [specimen.profile.fitness for specimen in search.population]
    search.history.append(
        Generation(
            max(fitness),
            statistics.fmean(fitness),
            breeding.diversity(genomes),
            len(search.archive),
        )
    )


def _propose(
    search: Search, method: str, settings: GeneticSettings, generator: np.random.Generator
) -> list[Genome]:
    if method == "random" or not search.history:
        return breeding.random_genomes(settings.population, generator)
    if method == "map-elites":
        elites = [specimen.genome for specimen in search.archive]
        alike = [1.0] * len(elites)
        return breeding.offspring(elites, alike, settings.population, settings, generator)
    genomes, profiles = zip(*search.population, strict=True)
    return breeding.next_generation(genomes, [p.fitness for p in profiles], settings, generator)
