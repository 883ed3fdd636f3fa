"""Three wins can be luck, so what a search has found plays fresh rounds before it counts."""

import numpy as np

from baselines.evaluation.profiles import Profile, pooled
from baselines.evolution.evaluator import Evaluator
from baselines.evolution.population import Individual, Specimen, fittest_by_cell, fittest_first
from baselines.evolution.search import Search

WINNING_RATE = 2 / 3
# Battles, and the least win rate in all so far. A tank that wins half passes one time in 24.
_HURDLES = ((6, 1 / 2), (24, WINNING_RATE))
_FINALISTS, _FIRST_HEAT = 32, 8


def discoveries(
    search: Search, evaluator: Evaluator, generator: np.random.Generator
) -> list[Specimen]:
    """The archive's winners that win again, sorted into cells afresh by those rounds alone."""
    hopefuls = [each.genome for each in search.archive if each.profile.win_rate > 1 / 2]
    record: dict[Individual, Profile] = {}
    for battles, bar in _HURDLES:
        played = _play_more(list(dict.fromkeys(hopefuls)), battles, record, evaluator, generator)
        passed = [each for each in played if each.profile.win_rate >= bar - 1e-9]
        hopefuls = [each.genome for each in passed]
    return fittest_by_cell(passed)


def best_genome(
    search: Search, confirmed: list[Specimen], evaluator: Evaluator, generator: np.random.Generator
) -> Individual:
    """By a race: after each heat the better half goes on, and plays twice as many battles."""
    entrants = search.leaders + confirmed[: _FINALISTS // 4] + fittest_first(search.population)
    field = list(dict.fromkeys(each.genome for each in entrants))[:_FINALISTS]
    record: dict[Individual, Profile] = {}
    battles = _FIRST_HEAT
    while len(field) > 1:
        ranked = fittest_first(_play_more(field, battles, record, evaluator, generator))
        field, battles = [each.genome for each in ranked[: len(ranked) // 2]], 2 * battles
    return field[0]


def _play_more(
    genomes: list[Individual],
    battles: int,
    record: dict[Individual, Profile],
    evaluator: Evaluator,
    generator: np.random.Generator,
) -> list[Specimen]:
    """Add `battles` to each one's `record`."""
    for genome, profile in zip(
        genomes, evaluator.measured(genomes, battles, generator), strict=True
    ):
        record[genome] = pooled(record[genome], profile) if genome in record else profile
    return [Specimen(genome, evaluator.judged(record[genome])) for genome in genomes]
