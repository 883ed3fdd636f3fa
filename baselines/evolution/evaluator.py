"""The battles that give genomes and programs their fitness, here or on an executor."""

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

import numpy as np

from baselines.evaluation.matchups import Matchups
from baselines.evaluation.profiles import Profile, pooled
from baselines.evolution.population import Individual, Specimen
from baselines.hooks.hook import Hook
from baselines.runs.jobs import run_jobs


class Evaluator(NamedTuple):
    matchups: Matchups  # Their first tank is of the kind that is to be measured.
    executor: Executor | None
    fitness: Hook | None = None

    def profiles(
        self, genomes: Sequence[Individual], rounds: int, generator: np.random.Generator
    ) -> list[list[Profile]]:
        """By genome and opponent. All get the same seed, which makes them easier to rank."""
        play = partial(play_genome, self.matchups, int(generator.integers(2**62)), rounds)
        return run_jobs(play, genomes, self.executor)

    def measured(
        self, genomes: Sequence[Individual], battles: int, generator: np.random.Generator
    ) -> list[Profile]:
        rounds = battles * self.matchups.rounds
        return [pooled(*own) for own in self.profiles(genomes, rounds, generator)]

    def judged(self, profile: Profile) -> Profile:
        """With the user's fitness, if any. That cannot be pooled, so this comes last."""
        return profile._replace(fitness=self.fitness.number(profile)) if self.fitness else profile

    def specimens(
        self, genomes: Sequence[Individual], battles: int, generator: np.random.Generator
    ) -> list[Specimen]:
        return [
            *map(Specimen, genomes, map(self.judged, self.measured(genomes, battles, generator)))
        ]


def play_genome(matchups: Matchups, seed: int, rounds: int, genome: Individual) -> list[Profile]:
    loadout = genome._loadout()
    for roster in matchups.rosters:
        roster.reload_first(*loadout)
    return matchups.play(seed, rounds)
