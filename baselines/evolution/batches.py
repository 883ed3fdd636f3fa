"""Scores what an outside optimiser asks for."""

from collections import defaultdict
from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from pathlib import PurePath
from typing import Any

from baselines.evaluation.matchups import Matchups
from baselines.evaluation.profiles import Profile, pooled
from baselines.evolution.basic_actions import actions_in
from baselines.evolution.evaluator import play_genome
from baselines.evolution.gallery import evolved
from baselines.evolution.genome import Genome, decode_vector, looks_like_genome, parse_genome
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
    """A `Profile` for each candidate, whatever else is in the batch. See docs/hooks.md.

    Args:
        candidates: A list of genomes, programs or vectors, or an array with a row for each.
        opponents: Anything that `make` takes; or a list of those, or a dict that names them.
        template: A program, whose constants a vector then gives. With none, a vector is the 30
            numbers of `Genome.from_vector`.
        actions: A `BasicActions`, which the genomes may use.
        battles: Against each opponent.
        rounds: In each battle.
        melee: Fight them all at once, and not one by one.
        seed: Fixes the starts and the shuffles. Give each batch its own.
        field: Its width and height.
        cooling: The heat that a gun loses each tick.
        engine: "gridwar", or "robocode" for the real game. By default it is "robocode" if any tank
            is a robot's jar.
        executor: A `concurrent.futures.Executor` that shares the work out. It changes no result.
    """
    seed, rounds = check_int("seed", seed, 0), check_int("rounds", rounds, 1)
    battles, actions = check_int("battles", battles, 1), actions_in(actions)
    program = None if template is None else _template(template)
    if (items := as_list(candidates)) is None:
        raise ValueError(f"candidates: found {short_repr(candidates)}; use a list or an array")
    tanks = []
    for index, item in enumerate(items):
        try:
            tanks.append(_individual(to_scalar(item), program, actions))
        except ValueError as error:
            raise ValueError(f"candidates[{index}]: {error}") from None
    by_robot = defaultdict(list)
    for index, tank in enumerate(tanks):
        by_robot[tank._added if isinstance(tank, Genome) else Program].append(index)
    profiles: dict[int, list[Profile]] = {}
    for indices in by_robot.values():
        own = [tanks[index] for index in indices]
        with closing(
            Matchups(opponents, melee, field, cooling, own[0], engine, rounds)
        ) as matchups:
            played = run_jobs(partial(play_genome, matchups, seed, battles * rounds), own, executor)
        profiles |= dict(zip(indices, played, strict=True))
    return [pooled(*profiles[index]) for index in range(len(tanks))]


def _individual(item: Any, template: Program | None, actions: Any) -> Individual:
    if not isinstance(item := str(item) if isinstance(item, PurePath) else item, str):
        return decode_vector(actions, item) if template is None else template.with_constants(item)
    if isinstance(item, Genome) or not looks_like_genome(item):
        return evolved(item) or Genome(item)
    return parse_genome(actions, item)


def _template(spec: Any) -> Program:
    if not isinstance(found := evolved(str(spec)), Program):
        raise ValueError(f"template: found {short_repr(spec)}; use a program, or its .gp file")
    return found
