"""Scores any policy through `env.step`."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Any

import gymnasium as gym
import numpy as np

from baselines.evaluation.episode import Episode
from baselines.evaluation.results import Results
from baselines.evaluation.rollout import rollout
from baselines.evaluation.side_by_side import SideBySide, batch_size
from baselines.evaluation.stopwatch import working_seconds
from baselines.mission.planner import Planner, mission_of
from baselines.runner.jobs import run_groups
from baselines.runner.journal import Journal
from gym_gridwar._util.checks import plain, shown, whole_number
from gym_gridwar._util.files import PathLike
from gym_gridwar._util.schema import Whole
from gym_gridwar.mission import MissionEnv, Outcome, World
from gym_gridwar.mission.inspection import VehicleState
from gym_gridwar.mission.optimum import NO_SUCCESS, TOO_HARD, Optima
from gym_gridwar.mission.regret import regret_of
from gym_gridwar.policies.conditions import wrappers_of
from gym_gridwar.policies.policy import Env, Policy
from gym_gridwar.policies.registry import listed, named

Job = tuple[str, int, int]  # Policy, world and seed.
_Played = tuple[VehicleState, tuple[int, ...]]  # At its end, and its actions.

_CELLS_TO_SOLVE = 200_000  # The optima of so much map take about a second.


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
    policies, env = _named_policies(policy), gym.make(env) if isinstance(env, str) else env
    if not isinstance(getattr(env, "unwrapped", None), MissionEnv):
        raise ValueError(
            "evaluate needs a single GridWar/Mission env, for its optimum; "
            "for any other env use baselines.score, and for tanks also baselines.battle"
        )
    known = mission_of(env, "evaluate").worlds
    trial = _Trial(policies, env, Optima(known))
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
    grouped = partial(trial.grouped, is_shared=executor is not None)
    how: Any = {"journal": kept, "progress": progress, "unit": "episodes", "label": itemgetter(0)}
    try:
        entries = run_groups(trial, jobs, grouped, executor, **how)
        for entry in entries if executor and not kept else ():  # A journal may have been edited.
            trial.optima[entry.index] = _best_time_in(entry)
    finally:
        trial.optima.store()
    fields = ([*vars(entry).values()] for entry in entries)
    return Results(Episode(name, known._labels[at], *rest) for name, _, *rest, at in fields)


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
    optima: Optima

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

    def grouped(self, jobs: list[Job], is_shared: bool) -> list[list[Job]]:
        """The policies take turns, so that a drift in the machine's pace falls on all alike."""
        return sorted(self._groups(jobs, is_shared), key=lambda group: group[0][1:])

    def _groups(self, jobs: list[Job], is_shared: bool) -> Iterator[list[Job]]:
        """Each group is of one policy, and short: a journal loses the one that is under way."""
        worlds = mission_of(self.env, "evaluate").worlds
        for name, own in itertools.groupby(jobs, itemgetter(0)):
            size = batch_size(self.policies[name], self.env, is_shared)
            group: list[Job] = []
            cells = 0
            for job in own:
                if len(group) == size or cells > _CELLS_TO_SOLVE:
                    yield group
                    group, cells = [], 0
                if not (self.optima.knows(job[1]) or (group and group[-1][1] == job[1])):
                    cells += math.prod(worlds[job[1]].scenario.shape)
                group.append(job)
            yield group

    def __call__(self, jobs: Sequence[Job]) -> list[_Entry]:
        policy, mission = self.policies[jobs[0][0]], mission_of(self.env, "evaluate")
        began = working_seconds()
        played = self._in_a_batch(policy, jobs) if len(jobs) > 1 else [self._alone(policy, jobs[0])]
        pace = (working_seconds() - began) / sum(max(len(actions), 1) for _, actions in played)
        milestones = policy._milestones() if isinstance(policy, Planner) else ()
        entries = []
        for (name, index, seed), (end, actions) in zip(jobs, played, strict=True):
            world, outcome = mission.worlds[index], Outcome(end.outcome)
            ending = outcome.label, end.time, end.fuel, end.resistance
            play = actions, pace * max(len(actions), 1), world.size
            best = _against_optimum(self.optima[index], world, outcome, end.time)
            entries.append(_Entry(name, world.name, seed, *ending, *play, *best, milestones, index))
        return entries

    def _alone(self, policy: Policy, job: Job) -> _Played:
        mission, steps = mission_of(self.env, "evaluate"), []
        for _ in rollout(policy, self.env, job[2], {"world": job[1]}):
            # The env's own record, since a wrapper may have changed the policy's action.
            steps.append(mission.vehicle.last_action)
        return mission.vehicle, tuple(steps[1:])

    def _in_a_batch(self, policy: Policy, jobs: Sequence[Job]) -> list[_Played]:
        _, worlds, seeds = zip(*jobs, strict=True)
        batch = SideBySide(policy, self.env, seeds, {"world": worlds})
        vehicles = batch.envs._headers["vehicle"]
        steps = [(going, vehicles["last_action"][going]) for going, _ in batch]
        episodes, actions = map(np.concatenate, zip(*steps, strict=True))
        each = iter(actions[episodes.argsort(kind="stable")].tolist())
        ends = zip(vehicles.tolist(), np.bincount(episodes).tolist(), strict=True)
        return [(VehicleState(*end), tuple(itertools.islice(each, count))) for end, count in ends]


def _described(wrapper: Env) -> str:
    """With those of its arguments whose text is the same in every process."""
    given = getattr(wrapper, "_saved_kwargs", {}).items()
    stable = {key: value for key, value in given if isinstance(value, int | float | str)}
    return f"{type(wrapper).__name__}({stable})"


def _against_optimum(
    best: int, world: World, outcome: Outcome, time: int
) -> tuple[int | None, float | None]:
    """An episode's `optimal_time` and `regret`."""
    regret = regret_of(best, world.scenario.timeout, outcome == Outcome.SUCCESS, time)
    return None if best < 0 else best, None if best == TOO_HARD else regret


def _best_time_in(episode: Episode) -> int:
    if episode.optimal_time is None:
        return TOO_HARD if episode.regret is None else NO_SUCCESS
    return episode.optimal_time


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
