"""The battles that give genomes their fitness, here or on an executor."""

from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

import numpy as np

from baselines.evaluation.matchups import Matchups
from baselines.evaluation.profiles import Profile, pooled
from baselines.runner.jobs import run_jobs
from baselines.tanks.archive import Specimen
from baselines.tanks.genome import Genome, number_of


class Evaluator(NamedTuple):
    matchups: Matchups
    executor: Executor | None

    def profiles(
        self, genomes: list[Genome], rounds: int, generator: np.random.Generator
    ) -> list[list[Profile]]:
        """By genome and opponent. All get the same starts, which makes them easier to rank."""
        play = partial(play_genome, self.matchups, int(generator.integers(2**62)), rounds)
        return run_jobs(play, genomes, self.executor)

    def specimens(
        self, genomes: list[Genome], rounds: int, generator: np.random.Generator
    ) -> list[Specimen]:
        pairs = zip(genomes, self.profiles(genomes, rounds, generator), strict=True)
        return [Specimen(genome, pooled(*own)) for genome, own in pairs]


def play_genome(matchups: Matchups, seed: int, rounds: int, genome: Genome) -> list[Profile]:
    for roster in matchups.rosters:  # All genomes are one compiled robot, with a setting.
        roster.lineup["players"]["setting"][0, 0] = number_of(genome)
    return matchups.play(seed, rounds)
