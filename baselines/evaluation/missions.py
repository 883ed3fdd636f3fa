"""Scores any policy through `env.step`."""

from collections import Counter
from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

import gymnasium as gym

from baselines.evaluation.episode import Episode
from baselines.evaluation.results import Results
from baselines.evaluation.rollout import rollout
from baselines.evaluation.stopwatch import working_seconds
from baselines.mission.planner import Planner, mission_of
from baselines.runner.jobs import run_jobs
from baselines.runner.journal import Journal
from gym_gridwar._util.checks import plain, shown, whole_number
from gym_gridwar._util.files import PathLike
from gym_gridwar._util.schema import Whole
from gym_gridwar.errors import SearchLimitError
from gym_gridwar.mission import MissionEnv, Outcome, World, solve
from gym_gridwar.mission.agent.rewards import success_reward
from gym_gridwar.policies.conditions import wrappers_of
from gym_gridwar.policies.policy import Env, Policy
from gym_gridwar.policies.registry import listed, named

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
    """Play one mission for each policy, world and seed, and compare it with the optimum.

    Args:
        policy: Anything that `make` takes; or a list of those, or a dict that names them.
        env: A single mission env, wrapped or not, or its id.
        seed: The first seed.
        seeds: How many, or a list of them. Two or more give intervals.
        worlds: Some of the env's worlds, by name or index. By default all.
        executor: A `concurrent.futures.Executor` that shares the work out. It changes no result.
        journal: A file that saves each episode as it ends, and resumes the run.
        progress: Show a bar, if standard error is a terminal.
    """
    trial = _Trial(_named_policies(policy), gym.make(env) if isinstance(env, str) else env)
    if not isinstance(getattr(trial.env, "unwrapped", None), MissionEnv):
        raise ValueError(
            "evaluate needs a single GridWar/Mission env, for its optimum; "
            "for any other env use baselines.score, and for tanks also baselines.battle"
        )
    known = mission_of(trial.env, "evaluate").worlds
    if isinstance(worlds := plain(worlds), str) or not isinstance(worlds, Iterable | None):
        worlds = [worlds]
    indices = range(len(known)) if worlds is None else list(dict.fromkeys(map(known.find, worlds)))
    if not indices:
        raise ValueError("worlds: the list is empty; give at least one world")
    all_seeds = _seeds(seed, seeds)
    jobs = [
        (name, world, each) for name in trial.policies for world in indices for each in all_seeds
    ]
    for each in trial.policies.values():
        each._check_seat(trial.env)
    settings, own = trial.settings(indices, all_seeds), {*jobs}
    kept = None if journal is None else Journal(journal, settings, _Entry, lambda e: e.job in own)
    entries = run_jobs(
        trial, jobs, executor, journal=kept, progress=progress, unit="episodes", label=itemgetter(0)
    )
    labelled = (replace(entry, world=known._labels[entry.index]) for entry in entries)
    return Results(Episode(*[*vars(entry).values()][:-1]) for entry in labelled)


@dataclass(frozen=True)
class _Entry(Episode):
    index: Whole  # Two worlds may have one name.

    @property
    def job(self) -> Job:
        return self.policy, self.index, self.seed


@dataclass
class _Trial:
    policies: dict[str, Policy]
    env: Env

    def settings(self, worlds: Iterable[int], seeds: list[int]) -> dict[str, Any]:
        """All that the episodes depend on, as far as it can be told from outside."""
        mission = mission_of(self.env, "evaluate")
        return {
            "policies": [f"{name}: {policy._identity()}" for name, policy in self.policies.items()],
            "seeds": seeds,
            "worlds": [mission.worlds[index].name for index in worlds],
            "world contents": mission.worlds._fingerprint,
            "observation": mission.observation_layout.shapes,
            "wrappers": [*map(_described, wrappers_of(self.env))],
        }

    def __call__(self, job: Job) -> _Entry:
        name, index, seed = job
        policy, mission = self.policies[name], mission_of(self.env, "evaluate")
        began, actions = working_seconds(), []
        for _ in rollout(policy, self.env, seed, {"world": index}):
            # The env's own record, since a wrapper may have changed the policy's action.
            actions.append(mission.vehicle.last_action)
        seconds = working_seconds() - began
        world, end = mission.world, mission.vehicle
        optimal_time, regret = _against_optimum(world, Outcome(end.outcome), end.time)
        return _Entry(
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
            index,
        )


def _described(wrapper: Env) -> str:
    """With those of its arguments whose text is the same in every process."""
    given = getattr(wrapper, "_saved_kwargs", {}).items()
    stable = {key: value for key, value in given if isinstance(value, int | float | str)}
    return f"{type(wrapper).__name__}({stable})"


def _against_optimum(world: World, outcome: Outcome, time: int) -> tuple[int | None, float | None]:
    try:
        best = solve(world)
    except SearchLimitError:
        return None, None
    if best is None:
        return None, 0.0
    timeout = world.scenario.timeout
    earned = success_reward(time, timeout) if outcome == Outcome.SUCCESS else 0.0
    return best.time, success_reward(best.time, timeout) - earned


def _named_policies(given: object) -> dict[str, Policy]:
    if not (pairs := [*map(named, listed(given))]):
        raise ValueError("policy: the list is empty; give at least one policy")
    name, count = Counter(name for name, _ in pairs).most_common(1)[0]
    if count > 1:
        raise ValueError(f"policy: {count} are called {name!r}; pass a dict to name them apart")
    return dict(pairs)


def _seeds(first: int, seeds: int | Iterable[int]) -> list[int]:
    first = whole_number("seed", first, 0)
    if not isinstance(seeds := plain(seeds), Iterable):
        return list(range(first, first + whole_number("seeds", seeds, 1, 1_000_000)))
    given = [whole_number("seeds", each, 0) for each in seeds]
    if first or not given or len(set(given)) < len(given):
        raise ValueError(f"seeds: found {shown(given)}; list distinct seeds, and leave seed out")
    return given
