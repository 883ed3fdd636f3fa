"""Scores any policy through `env.step`."""

import functools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import gymnasium as gym

from baselines.evaluation.episode import Episode, episode_from
from baselines.evaluation.results import Results
from baselines.evaluation.stopwatch import working_seconds
from baselines.mission.planner import Planner, mission_of
from baselines.policy import Env, Policy
from baselines.registry import as_policy
from baselines.runner.resumable import Ledger, run_resumably
from gym_gridwar._util.checks import shown, whole_number
from gym_gridwar._util.files import PathLike
from gym_gridwar.errors import SearchLimitError
from gym_gridwar.mission import MissionEnv, Outcome, Plan, World, solve
from gym_gridwar.mission.agent.rewards import success_reward

Job = tuple[str, int, int]  # Policy, world and seed.


def evaluate(
    policy: object,
    env: Env | str = "GridWar/Mission-v0",
    *,
    seed: int = 0,
    seeds: int | Iterable[int] = 1,
    worlds: Iterable[int | str] | None = None,
    executor: Executor | None = None,
    journal: PathLike | None = None,
    progress: bool = False,
) -> Results:
    """Play one episode for each policy, world and seed.

    `policy` is a name, a policy object, a function of the observation or a model with `predict`;
    or a list of those, or a dict that names them. `seeds` is a list, or a count that starts at
    `seed`. `worlds` picks some of the env's worlds by name or index. `executor` shares the
    episodes out. `journal` is a file that saves each one as it finishes, and resumes the run.
    """
    trial = _Trial(_named_policies(policy), gym.make(env) if isinstance(env, str) else env)
    if not isinstance(getattr(trial.env, "unwrapped", None), MissionEnv):
        raise ValueError(
            "evaluate needs a single GridWar/Mission env, for its optimum; "
            "for any other env use baselines.score, and for tanks also baselines.battle"
        )
    known = mission_of(trial.env, "evaluate").worlds
    if isinstance(worlds, str | int):
        worlds = [worlds]
    indices = range(len(known)) if worlds is None else list(dict.fromkeys(map(known.find, worlds)))
    if not indices:
        raise ValueError("worlds: the list is empty; give at least one world")
    all_seeds = _seeds(seed, seeds)
    jobs = [
        (name, world, each) for name in trial.policies for world in indices for each in all_seeds
    ]

    def read(place: str, entry: Any) -> tuple[Job, Episode]:
        episode = episode_from(place, entry)
        index = whole_number(f"{place}, index", entry.get("index"), 0, len(known) - 1)
        if episode.policy not in trial.policies or episode.seed not in all_seeds:
            raise ValueError(f"{place}: its policy or seed is not one of this run's")
        return (episode.policy, index, episode.seed), episode

    ledger = Ledger(journal, trial.settings(indices, all_seeds), _entry_of, read)
    done = run_resumably(
        trial, jobs, executor, ledger, unit="episodes", label=lambda job: job[0], progress=progress
    )
    return Results(done[job] for job in jobs)


def play(policy: Policy, env: Env, world: int, seed: int) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Yield each action with the info after it, beginning with None and the info of the reset."""
    observation, info = env.reset(seed=seed, options={"world": world})
    policy.reset(env, seed=seed)
    yield None, info
    terminated = truncated = False
    while not (terminated or truncated):
        action = policy.act(observation)
        observation, _, terminated, truncated, info = env.step(action)
        yield action, info


@dataclass
class _Trial:
    policies: dict[str, Policy]
    env: Env

    def settings(self, worlds: Iterable[int], seeds: list[int]) -> dict[str, Any]:
        """All that the episodes depend on, as far as it can be told from outside."""
        mission = mission_of(self.env, "evaluate")
        wrappers, env = [], self.env
        while isinstance(env, gym.Wrapper):
            wrappers.append(f"{type(env).__name__}({_plain(getattr(env, '_saved_kwargs', {}))})")
            env = env.env
        return {
            "policies": [f"{name}: {policy._identity()}" for name, policy in self.policies.items()],
            "seeds": seeds,
            "worlds": [mission.worlds[index].name for index in worlds],
            "world contents": mission.worlds._fingerprint,
            "observation": mission.observation_layout.shapes,
            "wrappers": wrappers,
        }

    def __call__(self, job: Job) -> Episode:
        name, index, seed = job
        policy, mission = self.policies[name], mission_of(self.env, "evaluate")
        began, actions = working_seconds(), []
        for _ in play(policy, self.env, index, seed):
            # The env's own record, since a wrapper may have changed the policy's action.
            actions.append(mission.vehicle.last_action)
        seconds = working_seconds() - began
        world, end = mission.world, mission.vehicle
        optimal_time, regret = _against_optimum(world, Outcome(end.outcome), end.time)
        return Episode(
            name,
            world.name,
            seed,
            Outcome(end.outcome).label,
            end.time,
            end.fuel,
            end.resistance,
            tuple(actions[1:]),
            seconds,
            world.size,
            optimal_time,
            regret,
            policy._milestones() if isinstance(policy, Planner) else (),
        )


def _entry_of(job: Job, episode: Episode) -> dict[str, Any]:
    return {"index": job[1], **vars(episode)}


def _plain(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments whose text is the same in every process."""
    return {key: value for key, value in arguments.items() if isinstance(value, int | float | str)}


@functools.lru_cache(maxsize=256)  # `solve` remembers its answers, but not that it gave up.
def _optimum(world: World) -> Plan | str | None:
    try:
        return solve(world)
    except SearchLimitError:
        return "unknown"


def _against_optimum(world: World, outcome: Outcome, time: int) -> tuple[int | None, float | None]:
    best = _optimum(world)
    if not isinstance(best, Plan):
        return None, 0.0 if best is None else None
    timeout = world.scenario.timeout
    earned = success_reward(time, timeout) if outcome == Outcome.SUCCESS else 0.0
    return best.time, success_reward(best.time, timeout) - earned


def _named_policies(given: object) -> dict[str, Policy]:
    if isinstance(given, Mapping):
        named = [(str(name), as_policy(agent)) for name, agent in given.items()]
    else:
        agents = given if isinstance(given, list | tuple) else [given]
        named = [(policy.name, policy) for policy in map(as_policy, agents)]
    if not named:
        raise ValueError("policy: the list is empty; give at least one policy")
    name, count = Counter(name for name, _ in named).most_common(1)[0]
    if count > 1:
        raise ValueError(f"policy: {count} are called {name!r}; pass a dict to name them apart")
    return dict(named)


def _seeds(first: int, seeds: int | Iterable[int]) -> list[int]:
    first = whole_number("seed", first, 0)
    if not isinstance(seeds, Iterable):
        return list(range(first, first + whole_number("seeds", seeds, 1, 1_000_000)))
    listed = [whole_number("seeds", each, 0) for each in seeds]
    if first or not listed or len(set(listed)) < len(listed):
        raise ValueError(f"seeds: found {shown(listed)}; list distinct seeds, and leave seed out")
    return listed
