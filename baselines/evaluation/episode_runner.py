"""Plays the episodes of `evaluate` in groups, and records each as an entry of its journal."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from baselines.evaluation.rollout import Rollout, batch_size
from baselines.evaluation.stopwatch import working_seconds
from baselines.mission.planner import Planner
from baselines.results.episode import Episode, HuntEpisode
from gym_gridwar.compiled.records import Array
from gym_gridwar.mission import Outcome, VehicleState
from gym_gridwar.mission.optimal_actions import step_limit_of
from gym_gridwar.mission.optimum import NO_SUCCESS, TOO_HARD, Optima
from gym_gridwar.mission.regret import regret_of
from gym_gridwar.mission.world_set import WorldSet
from gym_gridwar.policies.policy import Env, Policy
from gym_gridwar.policies.signature import wrappers_of
from gym_gridwar.utils.schema import BoundedInt

Job = tuple[str, int, int]  # The policy's name, the world's index and the seed.

# A group's optima are all found before any of its episodes is stored, so this bounds that work.
_MAX_CELLS_TO_SOLVE = 1_000_000


@dataclass(frozen=True)
class Entry(Episode):
    index: BoundedInt  # Of the world, since two worlds may have one name.

    @property
    def job(self) -> Job:
        return self.policy, self.index, self.seed


@dataclass(frozen=True)
class HuntEntry(HuntEpisode):
    index: BoundedInt

    job = Entry.job


class EpisodeRunner(ABC):
    """Call it with a group of jobs to play them and get their entries.

    `envs` has the env of each policy. They differ at most in the opponents.
    """

    episode_class: type[Episode]
    entry_class: Any

    def __init__(self, policies: dict[str, Policy], envs: dict[str, Any]) -> None:
        self.policies, self.envs, self.env = policies, envs, next(iter(envs.values()))
        self.worlds: WorldSet = self.env.unwrapped.worlds

    def settings(self, worlds: Iterable[int], seeds: list[int]) -> dict[str, Any]:
        """Return what a journal must share with a run that resumes it."""
        policies = self.policies.items()
        return {
            "policies": [f"{name}: {policy.identity_for_resume()}" for name, policy in policies],
            "seeds": seeds,
            "worlds": [self.worlds[index].name for index in worlds],
            "world contents": self.worlds.fingerprint,
            **self._game_settings(),
            "wrappers": [*map(_describe_wrapper, wrappers_of(self.env))],
        }

    def groups(self, jobs: list[Job], has_executor: bool) -> list[list[Job]]:
        """Split `jobs` into batches of one policy. A journal loses only the batch in progress."""
        groups: list[list[Job]] = []
        for name, policy_jobs in itertools.groupby(jobs, itemgetter(0)):
            size = batch_size(self.policies[name], self.envs[name], has_executor)
            groups += self._batches(policy_jobs, size)
        # The policies take turns, so that a drift in the machine's speed affects all alike.
        return sorted(groups, key=lambda group: group[0][1:])

    def _batches(self, jobs: Iterable[Job], size: int) -> Iterator[list[Job]]:
        batch: list[Job] = []
        cells = 0
        for job in jobs:
            if len(batch) == size or cells > _MAX_CELLS_TO_SOLVE:
                yield batch
                batch, cells = [], 0
            if not (batch and batch[-1][1] == job[1]):
                cells += self._cells_to_solve(job[1])
            batch.append(job)
        yield batch

    def __call__(self, jobs: Sequence[Job]) -> list[Entry]:
        (name, *_), worlds, seeds = zip(*jobs, strict=True)
        policy, start = self.policies[name], working_seconds()
        rollout = Rollout(policy, self.envs[name], seeds, worlds)
        steps, headers = iter(rollout), rollout.unwrapped.headers[: len(jobs)]
        next(steps)
        streams = headers["stream"]["counter"].tolist()
        last_actions = self._last_actions(rollout.unwrapped)
        actions = _by_episode([(rows, last_actions[rows]) for rows in steps])
        seconds_per_step = (working_seconds() - start) / sum(map(len, actions))

        entries = []
        vehicles = map(VehicleState._make, headers["vehicle"].tolist())
        for index, seed, vehicle, episode_actions, stream in zip(
            worlds, seeds, vehicles, actions, streams, strict=True
        ):
            entry = self.entry_class(
                policy=name,
                world=self.worlds[index].name,
                seed=seed,
                outcome=Outcome(vehicle.outcome).label,
                time=vehicle.time,
                fuel=vehicle.fuel,
                resistance=vehicle.resistance,
                seconds=seconds_per_step * len(episode_actions),
                size=self.worlds[index].size,
                milestones=policy.milestones() if isinstance(policy, Planner) else (),
                index=index,
                **self._game_fields(index, vehicle, episode_actions, stream),
            )
            entries.append(entry)
        return entries

    @abstractmethod
    def _game_settings(self) -> dict[str, Any]: ...

    @abstractmethod
    def _last_actions(self, env: Any) -> Array:
        """Return the env's live record of its latest actions. A wrapper may change the policy's."""

    @abstractmethod
    def _game_fields(
        self, world: int, vehicle: VehicleState, actions: tuple[Any, ...], stream: int
    ) -> dict[str, Any]:
        """Return the fields of an entry that depend on the game."""

    def _cells_to_solve(self, world: int) -> int:
        return 0

    def finish(self, entries_from_workers: Iterable[Entry]) -> None:  # noqa: B027
        """Keep whatever the run has learned about the worlds."""


class MissionRunner(EpisodeRunner):
    """Also compares each episode with the optimum."""

    episode_class, entry_class = Episode, Entry

    def __init__(self, policies: dict[str, Policy], envs: dict[str, Any]) -> None:
        super().__init__(policies, envs)
        self._step_limit = step_limit_of(self.env)
        self._optima = Optima(self.worlds, self._step_limit)

    def _game_settings(self) -> dict[str, Any]:
        return {"observation": self.env.unwrapped.observation_layout.shapes}

    def _last_actions(self, env: Any) -> Array:
        return env.headers["vehicle"]["last_action"]  # type: ignore[no-any-return]

    def _game_fields(
        self, world: int, vehicle: VehicleState, actions: tuple[Any, ...], stream: int
    ) -> dict[str, Any]:
        best_time, timeout = self._optima[world], self.worlds[world].scenario.timeout
        if vehicle.steps > self._step_limit:  # A wrapper repeats actions under the time limit.
            best_time = TOO_HARD
        regret = regret_of(best_time, timeout, vehicle.outcome == Outcome.SUCCESS, vehicle.time)
        return {
            "actions": actions,
            "optimal_time": None if best_time < 0 else best_time,
            "regret": None if best_time == TOO_HARD else regret,
        }

    def _cells_to_solve(self, world: int) -> int:
        return 0 if self._optima.knows(world) else math.prod(self.worlds[world].scenario.shape)

    def finish(self, entries_from_workers: Iterable[Entry]) -> None:
        for entry in entries_from_workers:
            unsolved = TOO_HARD if entry.regret is None else NO_SUCCESS
            self._optima[entry.index] = entry.optimal_time or unsolved
        self._optima.store()


class HuntRunner(EpisodeRunner):
    """The policies play one `side` of a hunt, "vehicle" or "enemies"."""

    episode_class, entry_class = HuntEpisode, HuntEntry

    def __init__(self, policies: dict[str, Policy], envs: dict[str, Any], side: str) -> None:
        super().__init__(policies, envs)
        self._side = side

    def _game_settings(self) -> dict[str, Any]:
        hunt, opponents = self.env.unwrapped, []
        game = hunt.game
        for env in dict.fromkeys(self.envs.values()):
            if self._side == "enemies":
                opponents += [seated.policy for seated, _ in vars(env).get("assignments", ())]
            elif game.agents[1:]:
                opponents.append(env.unwrapped.game.enemy)
        limit = step_limit_of(hunt) if isinstance(hunt, VectorEnv) else hunt.max_cycles
        return {
            "side": self._side,
            "opponents": [policy.identity_for_resume() for policy in opponents],
            "rules": [*game.rules, game.num_actions, limit],
            "observation": [layout.shapes for layout in game.layouts[:2]],
        }

    def _last_actions(self, env: Any) -> Array:
        return env.last_actions  # type: ignore[no-any-return]

    def _game_fields(
        self, world: int, vehicle: VehicleState, actions: tuple[Any, ...], stream: int
    ) -> dict[str, Any]:
        game, num_enemies = self.env.unwrapped.game, len(self.worlds[world].scenario.enemies)
        orders = ("".join(map(str, step[1 : num_enemies + 1])) for step in actions)
        return {
            "actions": tuple(step[0] for step in actions),
            "optimal_time": None,
            "regret": None,
            "side": self._side,
            "enemy_pace": game.enemy_pace,
            "enemy_actions": game.options.enemy_actions,
            "enemy_orders": " ".join(orders),
            "stream": hex(stream),
        }


def _by_episode(steps: list[tuple[Array, Array]]) -> list[tuple[Any, ...]]:
    """Return each episode's values in order, given the episodes and the values of each step."""
    episodes, values = map(np.concatenate, zip(*steps, strict=True))
    ordered = iter(values[episodes.argsort(kind="stable")].tolist())
    return [tuple(itertools.islice(ordered, count)) for count in np.bincount(episodes).tolist()]


def _describe_wrapper(wrapper: Env) -> str:
    """Return its class, with those of its arguments whose text is the same in every process."""
    arguments = getattr(wrapper, "_saved_kwargs", {}).items()
    stable = {key: value for key, value in arguments if isinstance(value, int | float | str)}
    return f"{type(wrapper).__name__}({stable})"
