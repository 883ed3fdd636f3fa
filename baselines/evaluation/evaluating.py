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
from baselines.hunt.escape import EscapeEnv, EscapeGame
from baselines.results.episode import VERSUS
from baselines.results.results import Results
from baselines.runs.jobs import run_groups
from baselines.runs.journal import Journal, square_root_sample
from gym_gridwar.envs.aec import AECWrapper
from gym_gridwar.envs.base import full_env_of
from gym_gridwar.envs.with_policies import WithPolicies
from gym_gridwar.hunt import HuntEnv
from gym_gridwar.mission.game import MissionGame
from gym_gridwar.mission.world_set import WorldSet
from gym_gridwar.policies.policy import Policy
from gym_gridwar.policies.registry import as_policy_list, named_policy
from gym_gridwar.utils.checks import check_int, short_repr, to_scalar
from gym_gridwar.utils.files import PathLike


def evaluate(
    policy: object,
    env: Any = None,
    *,
    against: object = None,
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
        env: A Mission, Escape or Enemies env, or its id. The default is "GridWar/Mission-v0", or
            Escape with `against`. It may have wrappers, and may be a native vector env. Its
            `world_weights` are ignored.
        against: For cross-play in a hunt: a list or dict of policies that take turns as the env's
            opponent. Each pairing is named "POLICY vs OPPONENT". See `Results.cross_play`.
        seed: The first seed.
        seeds: The number of seeds, or a list of them.
        worlds: Some of the env's worlds, by name or index. The default is all of them.
        executor: A `concurrent.futures.Executor` that shares the work out. It changes no result.
        journal: A file that stores each episode as it ends, and from which the run resumes.
        progress: Show a progress bar, if standard error is a terminal.
    """
    runner = _runner_for(_named_policies("policy", policy), env, against)
    indices = _world_indices(runner.worlds, worlds)
    all_seeds = _seeds(seed, seeds)
    for name, player in runner.policies.items():
        check_policy(player, runner.envs[name])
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


def _runner_for(policies: dict[str, Policy], env: Any, against: object) -> EpisodeRunner:
    if env is None:
        env = "GridWar/Mission-v0" if against is None else "GridWar/Escape-v0"
    if isinstance(env, str):
        is_enemies = env.rpartition(":")[2] == "GridWar/Enemies-v0"
        env = pettingzoo.make("parallel", "GridWar/Enemies-v0") if is_enemies else gym.make(env)
    if isinstance(env, AECWrapper):
        env = env.env
    inner, envs = full_env_of(env), dict.fromkeys(policies, env)
    if against is not None:
        opponents = _named_policies("against", against)
        by_opponent = {name: _with_opponent(env, name, opponents[name]) for name in opponents}
        pairs = {VERSUS.join(pair): pair for pair in itertools.product(policies, opponents)}
        envs = {name: by_opponent[opponent] for name, (_, opponent) in pairs.items()}
        policies = {name: policies[policy] for name, (policy, _) in pairs.items()}
    if isinstance(game := getattr(inner, "game", None), MissionGame):
        return MissionRunner(policies, envs)
    if isinstance(game, EscapeGame):
        return HuntRunner(policies, envs, "vehicle")
    is_hunt = isinstance(inner, HuntEnv) and isinstance(env, ParallelEnv)
    if is_hunt and env.possible_agents == inner.possible_agents[1:]:
        return HuntRunner(policies, envs, "enemies")
    raise ValueError(
        "evaluate needs a GridWar/Mission, Escape or Enemies env, single or a native vector env; "
        "for any other env use baselines.score, and for tanks also baselines.battle"
    )


def _with_opponent(env: Any, name: str, opponent: Policy) -> Any:
    """Return an env like `env`, in which `opponent` plays the other side."""
    if VERSUS in name:
        raise ValueError(f"against: the name {name!r} contains {VERSUS!r}; name it in a dict")
    hunt = env.env if type(env) is WithPolicies else env
    if type(env) is not EscapeEnv and (hunt is env or type(hunt) is not HuntEnv):
        raise ValueError("against: it needs a single Escape or Enemies env without wrappers")
    options = vars(hunt.game.options) | {"max_cycles": hunt.max_cycles}
    if hunt is env:
        return EscapeEnv(opponent, **options)
    return WithPolicies(HuntEnv(**options), {"vehicle": opponent})


def _named_policies(place: str, specs: object) -> dict[str, Policy]:
    if not (pairs := [*map(named_policy, as_policy_list(specs))]):
        raise ValueError(f"{place}: the list is empty; give at least one policy")
    name, count = Counter(name for name, _ in pairs).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{place}: {count} are called {name!r}; pass a dict to name them apart")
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
