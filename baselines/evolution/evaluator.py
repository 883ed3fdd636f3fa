"""The battles that give tanks their fitness, in a search or for an outside optimiser."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from pathlib import PurePath
from typing import Any, NamedTuple

from numpy.random import Generator

from baselines.evaluation.matchups import Matchups
from baselines.evaluation.profiles import Profile, pooled
from baselines.evolution.gallery import find_individual
from baselines.evolution.genomes.basic_actions import check_actions
from baselines.evolution.genomes.genome import (
    Genome,
    decode_vector,
    looks_like_genome,
    parse_genome,
)
from baselines.evolution.gp.program import Program
from baselines.evolution.population import (
    Individual,
    Search,
    Specimen,
    fittest_by_cell,
    fittest_first,
)
from baselines.hooks.hook import Hook
from baselines.runs.jobs import run_jobs
from gym_gridwar.utils.checks import as_list, check_int, short_repr, to_scalar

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


def profile_batch(
    candidates: Any,
    opponents: Any = "walls",
    *,
    template: str | None = None,
    actions: Any = None,
    battles: int = 10,
    rounds: int = 1,
    melee: bool = False,
    seed: int = 0,
    field: tuple[int, int] = (800, 600),
    cooling: float = 0.1,
    engine: str | None = None,
    executor: Executor | None = None,
) -> list[Profile]:
    """Return a `Profile` for each candidate, independent of the others.

    See docs/guides/evolution.md.

    Args:
        candidates: A list of genomes, programs or vectors, or an array with a row for each.
        opponents: Anything that `make` takes, a list of those, or a dict that names them.
        template: A program whose constants each vector gives. Without it, a vector is the 30
            numbers of `Genome.from_vector`.
        actions: A `BasicActions`, which the genomes may use.
        battles: The number of battles against each opponent.
        rounds: The number of rounds in a battle.
        melee: Fight all the opponents at once instead of one by one.
        seed: The seed of the battles, which all candidates share. Give each batch a new one.
        field: The width and height of the field.
        cooling: The heat that a gun loses each tick.
        engine: "gridwar" or "robocode". The default is "robocode" only if an opponent is a jar.
        executor: A `concurrent.futures.Executor` that shares the work out. It changes no result.
    """
    seed, rounds = check_int("seed", seed, 0), check_int("rounds", rounds, 1)
    battles, actions = check_int("battles", battles, 1), check_actions("actions", actions)
    program = None if template is None else find_individual(str(template))
    if template is not None and not isinstance(program, Program):
        raise ValueError(f"template: found {short_repr(template)}; use a program, or its .gp file")
    if (items := as_list(candidates)) is None:
        raise ValueError(f"candidates: found {short_repr(candidates)}; use a list or an array")
    tanks = []
    for index, item in enumerate(items):
        try:
            tanks.append(_individual(to_scalar(item), program, actions))
        except ValueError as error:
            raise ValueError(f"candidates[{index}]: {error}") from None
    by_robot = defaultdict(list)  # Tanks that share a compiled robot also share their matchups.
    for index, tank in enumerate(tanks):
        by_robot[tank.actions if isinstance(tank, Genome) else Program].append(index)
    profiles: dict[int, list[Profile]] = {}
    for indices in by_robot.values():
        group = [tanks[index] for index in indices]
        matchups = Matchups(opponents, melee, field, cooling, group[0], engine, rounds)
        with closing(matchups):
            play = partial(play_individual, matchups, seed, battles * rounds)
            profiles.update(zip(indices, run_jobs(play, group, executor), strict=True))
    return [pooled(*profiles[index]) for index in range(len(tanks))]


def _individual(item: Any, template: Any, actions: Any) -> Individual:
    if not isinstance(item, str | PurePath):
        return decode_vector(actions, item) if template is None else template.with_constants(item)
    text = str(item) if isinstance(item, PurePath) else item
    if isinstance(text, Genome) or not looks_like_genome(text):
        return find_individual(text) or Genome(text)
    return parse_genome(actions, text)
