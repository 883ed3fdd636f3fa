"""The state of a search, and its archive: a grid of behaviours with the fittest of each cell."""

import bisect
import statistics
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from baselines.evaluation.profiles import EDGES, Profile
from baselines.evolution.genomes.genome import Genome
from baselines.evolution.gp.program import Program

Individual = Genome | Program
Cell = tuple[int, ...]
_LEADERS = 16


class Specimen(NamedTuple):
    genome: Individual
    profile: Profile


class Generation(NamedTuple):
    best_fitness: float
    mean_fitness: float
    diversity: float  # The mean share of genes, or of trees, in which two individuals differ.
    cells: int  # The number of the archive's cells that are filled so far.


@dataclass
class Search:
    """Everything that a run needs to resume. Each generation seeds its own random generator."""

    history: list[Generation] = field(default_factory=list)
    population: list[Specimen] = field(default_factory=list)
    archive: list[Specimen] = field(default_factory=list)  # Every method keeps an archive.
    leaders: list[Specimen] = field(default_factory=list)  # The fittest so far, in any cell.
    seconds: float = 0.0
    # The remaining fields let a run check the search before resuming it.
    parents: list[Specimen] = field(default_factory=list)  # The pool that bred `population`.
    probe: list[Generation] = field(default_factory=list)  # For Robocode, a search in our engine.
    old_generations: int = 0  # The number of generations that version 0.1.0 ran.

    def add(self, population: list[Specimen], diversity: float) -> None:
        self.population, self.archive = population, fittest_by_cell(self.archive + population)
        self.leaders = fittest_first(self.leaders + population)[:_LEADERS]
        fitness = [specimen.profile.fitness for specimen in population]
        self.history.append(
            Generation(max(fitness), statistics.fmean(fitness), diversity, len(self.archive))
        )


def cell_of(profile: Profile) -> Cell:
    return tuple(bisect.bisect(edges, getattr(profile, name)) for name, edges in EDGES.items())


def fittest_first(specimens: Iterable[Specimen]) -> list[Specimen]:
    return sorted(specimens, key=lambda specimen: -specimen.profile.fitness)


def fittest_by_cell(specimens: Iterable[Specimen]) -> list[Specimen]:
    """Return the fittest specimen of each cell, best first. In a tie the earlier one stays."""
    cells: dict[Cell, Specimen] = {}
    for specimen in fittest_first(specimens):
        cells.setdefault(cell_of(specimen.profile), specimen)
    return list(cells.values())
