"""Evaluates a batch of candidates for an outside optimiser."""

from collections import defaultdict
from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from pathlib import PurePath
from typing import Any

from baselines.evaluation.matchups import Matchups
from baselines.evaluation.profiles import Profile, pooled
from baselines.evolution.evaluator import play_individual
from baselines.evolution.gallery import find_individual
from baselines.evolution.genomes.basic_actions import check_actions
from baselines.evolution.genomes.genome import (
    Genome,
    decode_vector,
    looks_like_genome,
    parse_genome,
)
from baselines.evolution.gp.program import Program
from baselines.evolution.population import Individual
from baselines.runs.jobs import run_jobs
from gym_gridwar.utils.checks import as_list, check_int, short_repr, to_scalar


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
    """Return a `Profile` for each candidate, independent of the others. See docs/hooks.md.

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
    program = None if template is None else _template(template)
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


def _individual(item: Any, template: Program | None, actions: Any) -> Individual:
    if not isinstance(item := str(item) if isinstance(item, PurePath) else item, str):
        return decode_vector(actions, item) if template is None else template.with_constants(item)
    if isinstance(item, Genome) or not looks_like_genome(item):
        return find_individual(item) or Genome(item)
    return parse_genome(actions, item)


def _template(spec: Any) -> Program:
    if not isinstance(program := find_individual(str(spec)), Program):
        raise ValueError(f"template: found {short_repr(spec)}; use a program, or its .gp file")
    return program
