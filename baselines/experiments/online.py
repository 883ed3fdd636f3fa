"""The online game in figures. The paper gives none, beyond that it runs in real time."""

import json
import statistics
import time
from collections import Counter
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from baselines.delegation import WithPolicies
from baselines.evaluation.stats import figure_of
from baselines.hunt.online_ea import Exhaustive, OnlineEA
from baselines.registry import make, names
from baselines.runner.resumable import plain_ledger, run_resumably
from gym_gridwar._util.checks import one_of, whole_number
from gym_gridwar._util.files import write_text
from gym_gridwar.compiled.records import Array
from gym_gridwar.hunt import LEVELS, HuntEnv
from gym_gridwar.mission import Outcome, load_worlds
from gym_gridwar.mission.maps.catalog import WorldSpec
from gym_gridwar.mission.world_set import WorldSet

FORMAT = 1
_VEHICLES = ("replan", "rbp")
_TIMED_DECISIONS = 20_000


class _Job(NamedTuple):
    vehicle: str
    enemy: str
    level: str
    seed: int


@dataclass(frozen=True)
class _Tour:
    """One episode on each world."""

    worlds: WorldSet

    def __call__(self, job: _Job) -> dict[str, Any]:
        hunt = HuntEnv(self.worlds, level=job.level)
        env, enemy = WithPolicies(hunt, {"vehicle": job.vehicle}), make(job.enemy)
        seeds = np.random.default_rng(job.seed).integers(2**63, size=len(self.worlds)).tolist()
        outcomes: Counter[str] = Counter()
        decisions = departures = 0
        for world, seed in enumerate(seeds):
            seen, _ = env.reset(seed, {"world": world})
            enemy.reset(env, seed=seed)
            present = len(hunt.enemies)
            while env.agents:
                batch = np.array([*seen.values()])
                actions = enemy.predict(batch)[0]  # type: ignore[attr-defined]
                departures += int((actions != Exhaustive().predict(batch)[0])[:present].sum())
                decisions += present
                seen = env.step(dict(zip(env.agents, actions, strict=True)))[0]
            outcomes[Outcome(hunt.vehicle.outcome).label] += 1
        return {"outcomes": outcomes, "decisions": decisions, "departures": departures}


def reproduce_online(
    folder: Path,
    *,
    seed: int,
    seeds: int,
    executor: Executor | None,
    progress: bool,
    world: WorldSpec = "paper",
) -> dict[str, Any]:
    first, worlds = whole_number("seed", seed, 0), load_worlds(world)
    all_seeds = range(first, first + whole_number("seeds", seeds, 1))
    if not any(each.scenario.enemies for each in worlds):
        raise ValueError("world: there is no enemy in it")
    rows = [(v, enemy, level) for v in _VEHICLES for enemy in names("enemies") for level in LEVELS]
    jobs = [_Job(*row, each) for row in rows for each in all_seeds]
    ledger = plain_ledger(
        folder / "online.journal",
        {"worlds": worlds._fingerprint, "levels": dict(LEVELS)},
        "tour",
        lambda entry: (_Job(*entry["tour"]), _checked(entry, len(worlds))),
    )
    tours = run_resumably(
        _Tour(worlds),
        jobs,
        executor,
        ledger,
        unit="tours",
        label=lambda job: f"{job.vehicle} against {job.enemy}, {job.level}",
        progress=progress,
    )
    report = {
        "format": FORMAT,
        "seeds": list(all_seeds),
        "worlds": len(worlds),
        "rows": [_row(row, [tours[_Job(*row, each)] for each in all_seeds]) for row in rows],
        "microseconds_per_decision": decision_times(),
    }
    write_text(folder / "online-report.json", json.dumps(report, indent=1) + "\n")
    return report


def _checked(entry: Any, episodes: int) -> dict[str, Any]:
    labels = [outcome.label for outcome in Outcome]
    outcomes = {
        one_of("outcome", name, labels): whole_number(name, count, 0)
        for name, count in entry["outcomes"].items()
    }
    whole_number("episodes", sum(outcomes.values()), episodes, episodes)
    decisions = whole_number("decisions", entry["decisions"], 1)
    departures = whole_number("departures", entry["departures"], 0, decisions)
    return {"outcomes": Counter(outcomes), "decisions": decisions, "departures": departures}


def _row(row: tuple[str, str, str], tours: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        **dict(zip(_Job._fields, row, strict=False)),
        "success": figure_of(t["outcomes"]["success"] / t["outcomes"].total() for t in tours),
        "departures": figure_of(t["departures"] / t["decisions"] for t in tours),
        "outcomes": dict(sorted(sum((t["outcomes"] for t in tours), Counter()).items())),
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
