"""A grid over what tanks do, which keeps the fittest of each cell."""

import bisect
from collections.abc import Iterable
from typing import NamedTuple

from baselines.evaluation.profiles import EDGES, Profile
from baselines.evolution.genome import Genome
from baselines.evolution.gp.program import Program

Individual = Genome | Program
Cell = tuple[int, ...]


class Specimen(NamedTuple):
    genome: Individual
    profile: Profile


def cell_of(profile: Profile) -> Cell:
    return tuple(bisect.bisect(edges, getattr(profile, name)) for name, edges in EDGES.items())


def fittest_first(specimens: Iterable[Specimen]) -> list[Specimen]:
    return sorted(specimens, key=lambda specimen: -specimen.profile.fitness)


def fittest_by_cell(specimens: Iterable[Specimen]) -> list[Specimen]:
    """The fittest in each cell, best first. Of equals, the earlier stays."""
    cells: dict[Cell, Specimen] = {}
    for specimen in fittest_first(specimens):
        cells.setdefault(cell_of(specimen.profile), specimen)
    return list(cells.values())
