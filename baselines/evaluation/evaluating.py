"""`evaluate`: plays policies on each world and seed of a Mission, Escape or Enemies env."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from functools import partial
from operator import itemgetter
from typing import Any

import gymnasium as gym
import pettingzoo
from pettingzoo import ParallelEnv

from baselines.evaluation.episode_runner import EpisodeRunner, HuntRunner, MissionRunner
from baselines.evaluation.rollout import check_policy
from baselines.hunt.escape import EscapeEnv
from baselines.results.results import Results
from baselines.runs.jobs import run_groups
from baselines.runs.journal import Journal, square_root_sample
from gym_gridwar.envs.aec import AECWrapper
from gym_gridwar.envs.base import full_env_of
from gym_gridwar.hunt import HuntEnv
from gym_gridwar.mission import MissionEnv
from gym_gridwar.mission.world_set import WorldSet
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
            `world_weights` are ignored.
        seed: The first seed.
        seeds: The number of seeds, or a list of them.
        worlds: Some of the env's worlds, by name or index. The default is all of them.
        executor: A `concurrent.futures.Executor` that shares the work out. It changes no result.
        journal: A file that stores each episode as it ends, and from which the run resumes.
        progress: Show a progress bar, if standard error is a terminal.
    """
    runner = _runner_for(_named_policies(policy), env)
    indices = _world_indices(runner.worlds, worlds)
    all_seeds = _seeds(seed, seeds)
    for player in runner.policies.values():
        check_policy(player, runner.env)
    jobs = list(itertools.product(runner.policies, indices, all_seeds))

    log = None
    if journal is not None:
        settings, job_set = runner.settings(indices, all_seeds), set(jobs)
        log = Journal(
            journal,
            settings,
            runner.entry_class,
            is_valid=lambda entry: entry.job in job_set,
            player_of=itemgetter(0),
            sample_size=square_root_sample,
        )
    groups = partial(runner.groups, has_executor=executor is not None)
    display: Any = {"progress": progress, "unit": "episodes", "label": itemgetter(0)}
    entries = []
    try:
        entries = run_groups(runner, jobs, groups, executor, journal=log, **display)
    finally:
        runner.finish(entries if executor and not log else ())  # A journal may have been edited.

    labels, episode_class = runner.worlds.labels, runner.episode_class
    return Results(
        episode_class(name, labels[index], *fields).with_world(runner.worlds[index])
        for name, _, *fields, index in (vars(entry).values() for entry in entries)
    )


def _runner_for(policies: dict[str, Policy], env: Any) -> EpisodeRunner:
    if isinstance(env, str):
        is_enemies = env.rpartition(":")[2] == "GridWar/Enemies-v0"
        env = pettingzoo.make("parallel", "GridWar/Enemies-v0") if is_enemies else gym.make(env)
    if isinstance(env, AECWrapper):
        env = env.env
    inner = full_env_of(env)
    if isinstance(inner, MissionEnv):
        return MissionRunner(policies, env)
    if isinstance(inner, EscapeEnv):
        return HuntRunner(policies, env, "vehicle")
    is_hunt = isinstance(inner, HuntEnv) and isinstance(env, ParallelEnv)
    if is_hunt and env.possible_agents == inner.possible_agents[1:]:
        return HuntRunner(policies, env, "enemies")
    raise ValueError(
        "evaluate needs a single GridWar/Mission, Escape or Enemies env; "
        "for any other env use baselines.score, and for tanks also baselines.battle"
    )


def _named_policies(specs: object) -> dict[str, Policy]:
    if not (pairs := [*map(named_policy, as_policy_list(specs))]):
        raise ValueError("policy: the list is empty; give at least one policy")
    name, count = Counter(name for name, _ in pairs).most_common(1)[0]
    if count > 1:
        raise ValueError(f"policy: {count} are called {name!r}; pass a dict to name them apart")
    return dict(pairs)


def _world_indices(all_worlds: WorldSet, worlds: Any) -> Sequence[int]:
    if worlds is None:
        return range(len(all_worlds))
    if isinstance(worlds := to_scalar(worlds), str) or not isinstance(worlds, Iterable):
        worlds = [worlds]
    if not (indices := list(dict.fromkeys(map(all_worlds.find, worlds)))):
        raise ValueError("worlds: the list is empty; give at least one world")
    return indices


def _seeds(first: int, seeds: int | Iterable[int]) -> list[int]:
    first = check_int("seed", first, 0)
    if not isinstance(seeds := to_scalar(seeds), Iterable):
        return list(range(first, first + check_int("seeds", seeds, 1, 1_000_000)))
    listed = [check_int("seeds", entry, 0) for entry in seeds]
    if first or not listed or len(set(listed)) < len(listed):
        raise ValueError(
            f"seeds: found {short_repr(listed)}; list distinct seeds, and leave seed out"
        )
    return listed
