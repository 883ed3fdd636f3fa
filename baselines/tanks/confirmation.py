"""Three wins can be luck, so what a search has found plays fresh rounds before it counts."""

import numpy as np

from baselines.evaluation.profiles import pooled
from baselines.tanks.archive import Specimen, fittest_by_cell, fittest_first
from baselines.tanks.evaluator import Evaluator
from baselines.tanks.genome import Genome
from baselines.tanks.search import Search

WINNING_RATE = 2 / 3
# Rounds, and the least win rate in all so far. A tank that wins half passes one time in 24.
_HURDLES = ((6, 1 / 2), (24, WINNING_RATE))
_FINALISTS, _FIRST_HEAT = 32, 8


def discoveries(
    search: Search, evaluator: Evaluator, generator: np.random.Generator
) -> list[Specimen]:
    """The archive's winners that win again, sorted into cells afresh by those rounds alone."""
    hopefuls = [each.genome for each in search.archive if each.profile.win_rate > 1 / 2]
    record: dict[Genome, Specimen] = {}
    for rounds, bar in _HURDLES:
        played = _play_more(list(dict.fromkeys(hopefuls)), rounds, record, evaluator, generator)
        passed = [each for each in played if each.profile.win_rate >= bar - 1e-9]
        hopefuls = [each.genome for each in passed]
    return fittest_by_cell(passed)


def best_genome(
    search: Search, confirmed: list[Specimen], evaluator: Evaluator, generator: np.random.Generator
) -> Genome:
    """By a race: after each heat the better half goes on, and plays twice as many rounds."""
    entrants = search.leaders + confirmed[: _FINALISTS // 4] + fittest_first(search.population)
    field = list(dict.fromkeys(each.genome for each in entrants))[:_FINALISTS]
    record: dict[Genome, Specimen] = {}
    rounds = _FIRST_HEAT
    while len(field) > 1:
        ranked = fittest_first(_play_more(field, rounds, record, evaluator, generator))
        field, rounds = [each.genome for each in ranked[: len(ranked) // 2]], 2 * rounds
    return field[0]


def _play_more(
    genomes: list[Genome],
    rounds: int,
    record: dict[Genome, Specimen],
    evaluator: Evaluator,
    generator: np.random.Generator,
) -> list[Specimen]:
    """Add `rounds` to each one's `record`."""
    for genome, profile in evaluator.specimens(genomes, rounds, generator):
        earlier = [record[genome].profile] if genome in record else []
        record[genome] = Specimen(genome, pooled(*earlier, profile))
    return [record[genome] for genome in genomes]
