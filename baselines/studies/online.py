"""Measurements of the online game. The paper says only that it runs in real time."""

import itertools
import statistics
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from pydantic import NonNegativeInt

import baselines
from baselines.runs.journal import Journal
from baselines.stats import estimate, estimate_to_json, rate
from baselines.studies.options import OnlineStudy
from baselines.studies.reproduction import Run
from baselines.tables import estimate_text, print_table
from gym_gridwar.hunt import LEVELS, HuntEnv
from gym_gridwar.mission import Outcome, load_worlds
from gym_gridwar.mission.world_set import WorldSet

_VEHICLES = ("replan", "rbp")
_ENEMIES = ("random", "online-ea", "exhaustive")
_TIMED_BATCH, _TIMED_REPEATS = 200, 100
DECISION_TIMES = "{act:.1f} µs for a decision through act(), and {batched:.2f} µs in a batch"


class _Job(NamedTuple):
    vehicle: str
    enemy: str
    level: str
    seed: int


@dataclass
class _Tour:
    """The totals of one episode in each world."""

    tour: _Job
    outcomes: dict[str, NonNegativeInt]
    decisions: NonNegativeInt
    departures: NonNegativeInt  # The enemies' decisions that differ from the exhaustive search's.
    job = property(attrgetter("tour"))

    def is_valid(self, episodes: int) -> bool:
        counted = sum(self.outcomes.get(outcome.label, 0) for outcome in Outcome)
        is_complete = counted == sum(self.outcomes.values()) == episodes
        return is_complete and self.decisions >= max(self.departures, 1)


def run_study(run: Run, options: OnlineStudy) -> dict[str, Any]:
    worlds = load_worlds(options.world)
    if not any(member.scenario.enemies for member in worlds):
        raise ValueError("world: there is no enemy in it")
    rows = list(itertools.product(_VEHICLES, _ENEMIES, LEVELS))
    settings = {"worlds": worlds.fingerprint, "levels": dict(LEVELS)}
    is_valid = partial(_Tour.is_valid, episodes=len(worlds))
    tours = run.map(
        partial(_play_tour, worlds),
        [_Job(*row, seed) for row in rows for seed in run.seeds],
        journal=Journal(
            run.folder / "online.journal",
            settings,
            _Tour,
            is_valid,
            player_of=attrgetter("vehicle", "enemy"),
        ),
        unit="tours",
        label=lambda job: f"{job.vehicle} against {job.enemy}, {job.level}",
    )
    return {
        "worlds": len(worlds),
        "rows": [_row(row, [tour for tour in tours if tour.job[:3] == row]) for row in rows],
        "microseconds_per_decision": decision_times(),
    }


def _play_tour(worlds: WorldSet, job: _Job) -> _Tour:
    hunt = HuntEnv(worlds, level=job.level)
    env = baselines.WithPolicies(hunt, {"vehicle": job.vehicle})
    enemy, exhaustive = baselines.make(job.enemy), baselines.make("exhaustive")
    seeds = np.random.default_rng(job.seed).integers(2**63, size=len(worlds)).tolist()
    outcomes: Counter[str] = Counter()
    decisions = departures = 0
    for world, seed in enumerate(seeds):
        observations, _ = env.reset(seed, {"world": world})
        enemy.reset(env, seed=seed)
        num_enemies = len(hunt.enemies)
        while env.agents:
            batch = np.array([*observations.values()])
            actions = enemy.act_batch(batch)
            departures += int((actions != exhaustive.act_batch(batch))[:num_enemies].sum())
            decisions += num_enemies
            observations = env.step(dict(zip(env.agents, actions, strict=True)))[0]
        outcomes[Outcome(hunt.vehicle.outcome).label] += 1
    return _Tour(job, outcomes, decisions, departures)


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
    """Return the online EA's microseconds for one decision, through `act` and in a batch."""
    env = HuntEnv()
    policy: Any = baselines.make("online-ea", seed=0)
    observations = np.array([env.reset(seed)[0]["enemy_0"] for seed in range(_TIMED_BATCH)])
    policy.act(observations[0])  # The first call compiles.

    def microseconds(decide: Any, inputs: Any) -> float:
        times = []
        for _ in range(_TIMED_REPEATS):
            start = time.perf_counter()
            for argument in inputs:
                decide(argument)
            times.append(time.perf_counter() - start)
        return statistics.median(times) / _TIMED_BATCH * 1e6

    return {
        "act": microseconds(policy.act, observations),
        "batched": microseconds(policy.predict, [observations]),
    }


def print_report(report: dict[str, Any]) -> None:
    successes, departures = defaultdict(list), defaultdict(list)
    for row in report["rows"]:
        successes[row["vehicle"], row["enemy"]].append(estimate_text(row["success"], 3))
        departures[row["vehicle"], row["enemy"]].append(estimate_text(row["departures"], 3))
    sample = f"{report['worlds']} worlds, {len(report['seeds'])} seeds"
    print_table(
        f"The vehicle's success rate ({sample}, 95% intervals)",
        ["vehicle", "enemies", *LEVELS],
        [[*pair, *cells] for pair, cells in successes.items()],
        2,
    )
    title = "The online EA's share of decisions that are not the exhaustive choice"
    print_table(title, ["", *LEVELS], [["against replan", *departures["replan", "online-ea"]]])
    print(f"It takes {DECISION_TIMES.format(**report['microseconds_per_decision'])}.")
