"""The online game in figures. The paper gives none, beyond that it runs in real time."""

import statistics
import time
from collections import Counter
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from pydantic import NonNegativeInt

from baselines.delegation import WithPolicies
from baselines.hunt.online_ea import Exhaustive, OnlineEA
from baselines.registry import make
from baselines.runs.jobs import run_jobs
from baselines.runs.journal import Journal
from baselines.stats import estimate, estimate_to_json, rate
from baselines.studies.reproduction import Run
from gym_gridwar.compiled.records import Array
from gym_gridwar.hunt import LEVELS, HuntEnv
from gym_gridwar.mission import Outcome, load_worlds
from gym_gridwar.mission.maps.catalog import WorldSpec
from gym_gridwar.mission.world_set import WorldSet

_VEHICLES = ("replan", "rbp")
_ENEMIES = ("random", "online-ea", "exhaustive")
_TIMED_DECISIONS = 20_000


class _Job(NamedTuple):
    vehicle: str
    enemy: str
    level: str
    seed: int


@dataclass
class _Tour:
    """One episode on each world."""

    tour: _Job
    outcomes: dict[str, NonNegativeInt]
    decisions: NonNegativeInt
    departures: NonNegativeInt
    job = property(attrgetter("tour"))

    def fits(self, episodes: int) -> bool:
        counted = sum(self.outcomes.get(outcome.label, 0) for outcome in Outcome)
        return counted == sum(self.outcomes.values()) == episodes and self.decisions >= max(
            self.departures, 1
        )


def _play_tour(worlds: WorldSet, job: _Job) -> _Tour:
    hunt = HuntEnv(worlds, level=job.level)
    env, enemy = WithPolicies(hunt, {"vehicle": job.vehicle}), make(job.enemy)
    seeds = np.random.default_rng(job.seed).integers(2**63, size=len(worlds)).tolist()
    outcomes: Counter[str] = Counter()
    decisions = departures = 0
    for world, seed in enumerate(seeds):
        seen, _ = env.reset(seed, {"world": world})
        enemy.reset(env, seed=seed)
        present = len(hunt.enemies)
        while env.agents:
            batch = np.array([*seen.values()])
            actions = enemy.act_batch(batch)
            departures += int((actions != Exhaustive().act_batch(batch))[:present].sum())
            decisions += present
            seen = env.step(dict(zip(env.agents, actions, strict=True)))[0]
        outcomes[Outcome(hunt.vehicle.outcome).label] += 1
    return _Tour(job, outcomes, decisions, departures)


def reproduce_online(run: Run, world: WorldSpec = "paper") -> dict[str, Any]:
    worlds = load_worlds(world)
    if not any(each.scenario.enemies for each in worlds):
        raise ValueError("world: there is no enemy in it")
    rows = [(v, enemy, level) for v in _VEHICLES for enemy in _ENEMIES for level in LEVELS]
    jobs = [_Job(*row, each) for row in rows for each in run.seeds]
    settings = {"worlds": worlds.fingerprint, "levels": dict(LEVELS)}
    tours = run_jobs(
        partial(_play_tour, worlds),
        jobs,
        run.executor,
        journal=Journal(
            run.folder / "online.journal", settings, _Tour, lambda t: t.fits(len(worlds))
        ),
        unit="tours",
        label=lambda job: f"{job.vehicle} against {job.enemy}, {job.level}",
        progress=run.progress,
    )
    return {
        "worlds": len(worlds),
        "rows": [_row(row, [tour for tour in tours if tour.job[:3] == row]) for row in rows],
        "microseconds_per_decision": decision_times(),
    }


def _row(row: tuple[str, str, str], tours: list[_Tour]) -> dict[str, Any]:
    counts = [Counter(tour.outcomes) for tour in tours]
    successes = [count["success"] / count.total() for count in counts]
    departures = [tour.departures / tour.decisions for tour in tours]
    return {
        **dict(zip(_Job._fields, row, strict=False)),
        "success": estimate_to_json(rate(successes, counts[0].total()), successes),
        "departures": estimate_to_json(estimate(departures, least=0), departures),
        "outcomes": dict(sorted(sum(counts, Counter()).items())),
    }


def decision_times() -> dict[str, float]:
    """The online EA's microseconds: through `act`, and for each of a batch."""
    env, policy = HuntEnv(), OnlineEA(seed=0)
    seen: Array = np.array([env.reset(seed)[0]["enemy_0"] for seed in range(200)])
    policy.act(seen[0])

    def timed(work: Any, inputs: Any) -> float:
        began = time.perf_counter()
        for each in inputs:
            work(each)
        return (time.perf_counter() - began) / len(seen) * 1e6

    repeats = range(_TIMED_DECISIONS // len(seen))
    return {
        "act": statistics.median(timed(policy.act, seen) for _ in repeats),
        "batched": statistics.median(timed(policy.predict, [seen]) for _ in repeats),
    }
