"""How `evaluate` plays either side of a hunt."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from baselines.delegation import WithPolicies
from baselines.evaluation.rollout import rollout
from baselines.evaluation.side_by_side import SideBySide
from baselines.evaluation.trials import Entry, Job, Played, Trial, by_episode
from baselines.hunt.escape import EscapeEnv
from baselines.results.episode import HuntEpisode
from gym_gridwar.hunt import HuntEnv
from gym_gridwar.mission.inspection import VehicleState
from gym_gridwar.policies.policy import Policy
from gym_gridwar.utils.schema import BoundedInt


@dataclass(frozen=True)
class _HuntEntry(HuntEpisode):
    index: BoundedInt
    job = Entry.job


class _HuntTrial(Trial):
    episode, entry = HuntEpisode, _HuntEntry
    side: str

    @property
    def _hunt(self) -> HuntEnv:
        inner = self.env.unwrapped
        return inner.hunt if isinstance(inner, EscapeEnv) else inner

    def _settings_against(self, holder: Any) -> dict[str, Any]:
        game, crews = self._hunt.game, getattr(holder, "_crews", ())
        return {
            "side": self.side,
            "opponents": [seated.policy.identity_for_resume() for seated, _ in crews],
            "rules": [*game.options, game.counts[0], self._hunt.max_cycles],
            "observation": [layout.shapes for layout in game.layouts[:2]],
        }

    def _recorded(self, steps: Iterator[object], index: int) -> Played:
        """`steps` yields after the reset and after each step."""
        next(steps)
        hunt = self._hunt
        stream = hunt.headers["stream"]["counter"][0]
        rows = [hunt._own_actions.tolist() for _ in steps]
        return self._played(hunt.vehicle, rows, index, stream)

    def _played(self, end: VehicleState, rows: Iterable[Any], index: int, stream: int) -> Played:
        """Each of `rows` has the actions of all agents in one step."""
        hunt, last = self._hunt, len(self.worlds[index].scenario.enemies)
        orders = " ".join("".join(map(str, row[1 : last + 1])) for row in rows)
        kind = "primitive" if hunt.game.options.primitive else "paper"
        return (
            end,
            tuple(row[0] for row in rows),
            (self.side, hunt.enemy_pace, kind, orders, hex(stream)),
        )


class EscapeTrial(_HuntTrial):
    side = "vehicle"

    def _own_settings(self) -> dict[str, Any]:
        return self._settings_against(self.env.unwrapped.game)

    def _alone(self, policy: Policy, job: Job) -> Played:
        return self._recorded(rollout(policy, self.env, job[2], {"world": job[1]}), job[1])

    def _in_a_batch(self, policy: Policy, jobs: Sequence[Job]) -> list[Played]:
        _, worlds, seeds = zip(*jobs, strict=True)
        batch = SideBySide(policy, self.env, seeds, {"world": worlds})
        envs: Any = batch.envs
        streams = envs.headers["stream"]["counter"].tolist()
        rows = by_episode([(going, envs._latest_actions[going]) for going, _ in batch])
        ends = (VehicleState(*end) for end in envs.headers["vehicle"].tolist())
        return [*map(self._played, ends, rows, worlds, streams)]


class EnemiesTrial(_HuntTrial):
    side = "enemies"

    def check_seats(self) -> None:
        for policy in self.policies.values():
            _AllDriven(self.env, {"enemy": policy})

    def _own_settings(self) -> dict[str, Any]:
        return self._settings_against(self.env)

    def _alone(self, policy: Policy, job: Job) -> Played:
        steps = _AllDriven(self.env, {"enemy": policy}).play(job[2], {"world": job[1]})
        return self._recorded(steps, job[1])

    def _in_a_batch(self, policy: Policy, jobs: Sequence[Job]) -> list[Played]:
        return [self._alone(policy, job) for job in jobs]


class _AllDriven(WithPolicies):
    _leaves_an_agent = False

    def play(self, seed: int, options: dict[str, Any]) -> Iterator[object]:
        yield self.reset(seed, options)
        while self.env.agents:
            yield self._step_with({})
