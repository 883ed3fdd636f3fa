"""How `evaluate` plays its episodes: what all games share, and the mission."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np

from baselines.evaluation.rollout import rollout
from baselines.evaluation.side_by_side import SideBySide, batch_size
from baselines.evaluation.stopwatch import working_seconds
from baselines.mission.planner import Planner
from baselines.results.episode import Episode
from gym_gridwar.compiled.records import Array
from gym_gridwar.mission import Outcome, World
from gym_gridwar.mission.inspection import VehicleState
from gym_gridwar.mission.optimum import NO_SUCCESS, TOO_HARD, Optima
from gym_gridwar.mission.regret import regret_of
from gym_gridwar.mission.world_set import WorldSet
from gym_gridwar.policies.policy import Env, Policy
from gym_gridwar.policies.signature import wrappers_of
from gym_gridwar.utils.schema import BoundedInt

Job = tuple[str, int, int]  # Policy, world and seed.
# The vehicle at its end, its actions, and the fields that only this game's episodes have.
Played = tuple[VehicleState, tuple[int, ...], tuple[Any, ...]]

_CELLS_TO_SOLVE = 1_000_000  # In one group, whose optima are found before any of it is stored.


@dataclass(frozen=True)
class Entry(Episode):
    index: BoundedInt  # Two worlds may have one name.

    @property
    def job(self) -> Job:
        return self.policy, self.index, self.seed


class Trial(ABC):
    """Called with a group of jobs, it gives their entries."""

    episode: type[Episode] = Episode
    entry: Any = Entry

    def __init__(self, policies: dict[str, Policy], env: Any) -> None:
        self.policies, self.env = policies, env

    @property
    def worlds(self) -> WorldSet:
        return self.env.unwrapped.worlds  # type: ignore[no-any-return]

    def check_seats(self) -> None:
        for policy in self.policies.values():
            policy.check_env(self.env)

    def settings(self, worlds: Iterable[int], seeds: list[int]) -> dict[str, Any]:
        """All that the episodes depend on, as far as it can be told from outside."""
        return {
            "policies": [
                f"{name}: {policy.identity_for_resume()}" for name, policy in self.policies.items()
            ],
            "seeds": seeds,
            "worlds": [self.worlds[index].name for index in worlds],
            "world contents": self.worlds.fingerprint,
            **self._own_settings(),
            "wrappers": [*map(_described, wrappers_of(self.env))],
        }

    @abstractmethod
    def _own_settings(self) -> dict[str, Any]: ...

    def grouped(self, jobs: list[Job], is_shared: bool) -> list[list[Job]]:
        """The policies take turns, so that a drift in the machine's pace falls on all alike."""
        return sorted(self._groups(jobs, is_shared), key=lambda group: group[0][1:])

    def _groups(self, jobs: list[Job], is_shared: bool) -> Iterator[list[Job]]:
        """Each group is of one policy, and short: a journal loses the one that is under way."""
        for name, own in itertools.groupby(jobs, itemgetter(0)):
            size = batch_size(self.policies[name], self.env, is_shared)
            group: list[Job] = []
            cells = 0
            for job in own:
                if len(group) == size or cells > _CELLS_TO_SOLVE:
                    yield group
                    group, cells = [], 0
                if not (group and group[-1][1] == job[1]):
                    cells += self._cells_to_solve(job[1])
                group.append(job)
            yield group

    def _cells_to_solve(self, index: int) -> int:
        return 0

    def __call__(self, jobs: Sequence[Job]) -> list[Entry]:
        policy, began = self.policies[jobs[0][0]], working_seconds()
        played = self._in_a_batch(policy, jobs) if len(jobs) > 1 else [self._alone(policy, jobs[0])]
        pace = (working_seconds() - began) / sum(max(len(each[1]), 1) for each in played)
        milestones = policy.milestones() if isinstance(policy, Planner) else ()
        entries = []
        for (name, index, seed), (end, actions, own) in zip(jobs, played, strict=True):
            world, outcome = self.worlds[index], Outcome(end.outcome)
            ending = outcome.label, end.time, end.fuel, end.resistance
            play = actions, pace * max(len(actions), 1), world.size
            best = self._against_optimum(index, world, end)
            rest = *best, milestones, *own, index
            entries.append(self.entry(name, world.name, seed, *ending, *play, *rest))
        return entries

    @abstractmethod
    def _alone(self, policy: Policy, job: Job) -> Played: ...

    @abstractmethod
    def _in_a_batch(self, policy: Policy, jobs: Sequence[Job]) -> list[Played]: ...

    def _against_optimum(
        self, index: int, world: World, end: VehicleState
    ) -> tuple[int | None, float | None]:
        """An episode's `optimal_time` and `regret`."""
        return None, None

    def finish(self, from_workers: Iterable[Entry]) -> None:  # noqa: B027
        """Keep what was learned of the worlds."""


class MissionTrial(Trial):
    def __init__(self, policies: dict[str, Policy], env: Env) -> None:
        super().__init__(policies, env)
        self._optima = Optima(self.worlds)

    def _own_settings(self) -> dict[str, Any]:
        return {"observation": self.env.unwrapped.observation_layout.shapes}

    def _cells_to_solve(self, index: int) -> int:
        return 0 if self._optima.knows(index) else math.prod(self.worlds[index].scenario.shape)

    def _alone(self, policy: Policy, job: Job) -> Played:
        mission, steps = self.env.unwrapped, []
        for _ in rollout(policy, self.env, job[2], {"world": job[1]}):
            # The env's own record, since a wrapper may have changed the policy's action.
            steps.append(mission.vehicle.last_action)
        return mission.vehicle, tuple(steps[1:]), ()

    def _in_a_batch(self, policy: Policy, jobs: Sequence[Job]) -> list[Played]:
        _, worlds, seeds = zip(*jobs, strict=True)
        batch = SideBySide(policy, self.env, seeds, {"world": worlds})
        vehicles = batch.envs.headers["vehicle"]
        actions = by_episode([(going, vehicles["last_action"][going]) for going, _ in batch])
        ends = zip(vehicles.tolist(), actions, strict=True)
        return [(VehicleState(*end), own, ()) for end, own in ends]

    def _against_optimum(
        self, index: int, world: World, end: VehicleState
    ) -> tuple[int | None, float | None]:
        best, is_success = self._optima[index], end.outcome == Outcome.SUCCESS
        regret = regret_of(best, world.scenario.timeout, is_success, end.time)
        return None if best < 0 else best, None if best == TOO_HARD else regret

    def finish(self, from_workers: Iterable[Entry]) -> None:
        for entry in from_workers:
            unsolved = TOO_HARD if entry.regret is None else NO_SUCCESS
            self._optima[entry.index] = entry.optimal_time or unsolved
        self._optima.store()


def by_episode(steps: list[tuple[Array, Array]]) -> list[tuple[Any, ...]]:
    """Each episode's values in order, from each step's episodes and their values."""
    episodes, values = map(np.concatenate, zip(*steps, strict=True))
    each = iter(values[episodes.argsort(kind="stable")].tolist())
    return [tuple(itertools.islice(each, count)) for count in np.bincount(episodes).tolist()]


def _described(wrapper: Env) -> str:
    """With those of its arguments whose text is the same in every process."""
    given = getattr(wrapper, "_saved_kwargs", {}).items()
    stable = {key: value for key, value in given if isinstance(value, int | float | str)}
    return f"{type(wrapper).__name__}({stable})"
