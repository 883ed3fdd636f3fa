"""The battles that give tanks their fitness, and the fresh battles that rule out lucky wins."""

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

from numpy.random import Generator

from baselines.evaluation.matchups import Matchups
from baselines.evaluation.profiles import Profile, pooled
from baselines.evolution.population import (
    Individual,
    Search,
    Specimen,
    fittest_by_cell,
    fittest_first,
)
from baselines.hooks.hook import Hook
from baselines.runs.jobs import run_jobs

WINNING_RATE = 2 / 3
# Each stage has a number of battles, and the least win rate over all stages so far.
# A tank that wins half of its battles passes one time in 24.
_STAGES = ((6, 1 / 2), (24, WINNING_RATE))
_FINALISTS, _FIRST_HEAT_BATTLES = 32, 8


class Evaluator(NamedTuple):
    matchups: Matchups  # The first tank is of the same kind as the individuals to be evaluated.
    executor: Executor | None = None
    fitness: Hook | None = None

    def evaluate(
        self,
        individuals: Sequence[Individual],
        battles: int,
        rng: Generator,
        totals: dict[Individual, Profile] | None = None,
    ) -> list[Specimen]:
        """Play `battles` against each opponent. `totals` pools the results of several calls."""
        results = self.play(individuals, battles * self.matchups.rounds, rng)
        specimens = []
        for individual, profiles in zip(individuals, results, strict=True):
            profile = pooled(*profiles)
            if totals is not None:
                profile = pooled(totals[individual], profile) if individual in totals else profile
                totals[individual] = profile
            specimens.append(Specimen(individual, self.with_fitness(profile)))
        return specimens

    def play(
        self, individuals: Sequence[Individual], rounds: int, rng: Generator
    ) -> list[list[Profile]]:
        """Return profiles by individual and opponent. All share a seed, for a fairer ranking."""
        play = partial(play_individual, self.matchups, int(rng.integers(2**62)), rounds)
        return run_jobs(play, individuals, self.executor)

    def with_fitness(self, profile: Profile) -> Profile:
        """Apply the user's fitness, if there is one. It cannot be pooled, so this comes last."""
        return profile._replace(fitness=self.fitness.number(profile)) if self.fitness else profile


def play_individual(matchups: Matchups, seed: int, rounds: int, tank: Individual) -> list[Profile]:
    loadout = tank.loadout()
    for roster in matchups.rosters:
        roster.set_first_player(*loadout)
    return matchups.play(seed, rounds)


def confirm_winners(search: Search, evaluator: Evaluator, rng: Generator) -> list[Specimen]:
    """Return the archive's winners that win again, sorted into cells by the new battles alone."""
    winners = [entry for entry in search.archive if entry.profile.win_rate > 1 / 2]
    totals: dict[Individual, Profile] = {}
    for battles, least_rate in _STAGES:
        specimens = evaluator.evaluate(_distinct(winners), battles, rng, totals)
        winners = [entry for entry in specimens if entry.profile.win_rate >= least_rate - 1e-9]
    return fittest_by_cell(winners)


def race(
    search: Search, discoveries: list[Specimen], evaluator: Evaluator, rng: Generator
) -> Individual:
    """Return the best finalist. After each heat, the better half plays twice as many battles."""
    entrants = search.leaders + discoveries[: _FINALISTS // 4] + fittest_first(search.population)
    finalists, battles = _distinct(entrants)[:_FINALISTS], _FIRST_HEAT_BATTLES
    totals: dict[Individual, Profile] = {}
    while len(finalists) > 1:
        ranked = fittest_first(evaluator.evaluate(finalists, battles, rng, totals))
        finalists, battles = _distinct(ranked[: len(ranked) // 2]), 2 * battles
    return finalists[0]


def _distinct(specimens: list[Specimen]) -> list[Individual]:
    return list(dict.fromkeys(specimen.genome for specimen in specimens))
