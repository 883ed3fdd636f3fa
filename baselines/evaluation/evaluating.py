"""Scores any policy through `env.step`."""

from collections import Counter
from collections.abc import Iterable
from concurrent.futures import Executor
from functools import partial
from operator import itemgetter
from typing import Any

import gymnasium as gym
import pettingzoo
from pettingzoo import ParallelEnv

from baselines.evaluation.hunts import EnemiesTrial, EscapeTrial
from baselines.evaluation.trials import MissionTrial, Trial
from baselines.hunt.escape import EscapeEnv
from baselines.results.results import Results
from baselines.runs.jobs import run_groups
from baselines.runs.journal import Journal
from gym_gridwar.envs.aec import AECWrapper
from gym_gridwar.hunt import HuntEnv
from gym_gridwar.mission import MissionEnv
from gym_gridwar.policies.policy import Policy
from gym_gridwar.policies.registry import as_policy_list, named_policy
from gym_gridwar.utils.checks import check_int, short_repr, to_scalar
from gym_gridwar.utils.files import PathLike


def evaluate(
    policy: object,
    env: Any = "GridWar/Mission-v0",
    *,
    seed: int = 0,
    seeds: int | Iterable[int] = 1,
    worlds: Iterable[int | str] | None = None,
    executor: Executor | None = None,
    journal: PathLike | None = None,
    progress: bool = False,
) -> Results:
    """Play one episode for each policy, world and seed. A mission's is compared with the optimum.

    Args:
        policy: Anything that `make` takes; or a list of those, or a dict that names them.
        env: A single Mission, Escape or Enemies env, wrapped or not, or its id. Its
            `world_weights` have no say.
        seed: The first seed.
        seeds: How many, or a list of them.
        worlds: Some of the env's worlds, by name or index. By default all.
        executor: A `concurrent.futures.Executor` that shares the work out. It changes no result.
        journal: A file that saves each episode as it ends, and resumes the run.
        progress: Show a bar, if standard error is a terminal.
    """
    trial = _trial(_named_policies(policy), env)
    known = trial.worlds
    if isinstance(worlds := to_scalar(worlds), str) or not isinstance(worlds, Iterable | None):
        worlds = [worlds]
    indices = range(len(known)) if worlds is None else list(dict.fromkeys(map(known.find, worlds)))
    if not indices:
        raise ValueError("worlds: the list is empty; give at least one world")
    all_seeds = _seeds(seed, seeds)
    jobs = [
        (name, world, each) for name in trial.policies for world in indices for each in all_seeds
    ]
    trial.check_seats()
    settings, own = trial.settings(indices, all_seeds), {*jobs}
    kept = (
        None if journal is None else Journal(journal, settings, trial.entry, lambda e: e.job in own)
    )
    grouped = partial(trial.grouped, is_shared=executor is not None)
    how: Any = {"journal": kept, "progress": progress, "unit": "episodes", "label": itemgetter(0)}
    entries = []
    try:
        entries = run_groups(trial, jobs, grouped, executor, **how)
    finally:
        trial.finish(entries if executor and not kept else ())  # A journal may have been edited.
    return Results(
        trial.episode(name, known.labels[at], *rest).with_world(known[at])
        for name, _, *rest, at in (vars(entry).values() for entry in entries)
    )


def _trial(policies: dict[str, Policy], env: Any) -> Trial:
    if isinstance(env, str):
        is_enemies = env.rpartition(":")[2] == "GridWar/Enemies-v0"
        env = pettingzoo.make("parallel", "GridWar/Enemies-v0") if is_enemies else gym.make(env)
    if isinstance(env, AECWrapper):
        env = env.env
    inner = getattr(env, "unwrapped", None)
    if isinstance(inner, MissionEnv):
        return MissionTrial(policies, env)
    if isinstance(inner, EscapeEnv):
        return EscapeTrial(policies, env)
    is_hunt = isinstance(inner, HuntEnv) and isinstance(env, ParallelEnv)
    if is_hunt and env.possible_agents == env.unwrapped.possible_agents[1:]:
        return EnemiesTrial(policies, env)
    raise ValueError(
        "evaluate needs a single GridWar/Mission, Escape or Enemies env; "
        "for any other env use baselines.score, and for tanks also baselines.battle"
    )


def _named_policies(given: object) -> dict[str, Policy]:
    if not (pairs := [*map(named_policy, as_policy_list(given))]):
        raise ValueError("policy: the list is empty; give at least one policy")
    name, count = Counter(name for name, _ in pairs).most_common(1)[0]
    if count > 1:
        raise ValueError(f"policy: {count} are called {name!r}; pass a dict to name them apart")
    return dict(pairs)


def _seeds(first: int, seeds: int | Iterable[int]) -> list[int]:
    first = check_int("seed", first, 0)
    if not isinstance(seeds := to_scalar(seeds), Iterable):
        return list(range(first, first + check_int("seeds", seeds, 1, 1_000_000)))
    given = [check_int("seeds", each, 0) for each in seeds]
    if first or not given or len(set(given)) < len(given):
        raise ValueError(
            f"seeds: found {short_repr(given)}; list distinct seeds, and leave seed out"
        )
    return given
