"""Our results beside those of the paper's section 3."""

import math
import statistics
from collections import Counter, defaultdict
from typing import Any

import gymnasium as gym

from baselines.evaluation.evaluating import evaluate
from baselines.results.episode import Episode
from baselines.results.results import Results, only
from baselines.results.summary import Summary, summary_of
from baselines.stats import Estimate, estimate_to_json, rate
from baselines.studies.reproduction import Run
from gym_gridwar.utils.extras import require

POLICIES = ("rbp", "astar", "ep", "ep+", "ep+astar", "optimal")

# The paper gives no count for EP+, only how it did against EP.
_PAPER_SOLVED = {"rbp": 29, "ep": 45, "ep+astar": 60}
_PAPER_SOLVED_HARD = {"rbp": 0, "ep": 0, "ep+": 0, "ep+astar": 10}
_PAPER_EP_PLUS_AGAINST_EP = {"faster": 55, "equal": 1, "slower": 4}
_MEASURES = {"game time": "time", "computing time": "seconds"}


def compare_with_paper(results: Results) -> dict[str, Any]:
    """The report, as JSON values. Each figure is a mean over seeds with its interval."""
    paper, hard = only(results, "paper"), only(results, "hard")
    policies = {}
    for policy in results.policies:
        summary = _summary(paper, policy)
        policies[policy] = {
            "solved": _solved(paper, policy, _PAPER_SOLVED),
            "solved_hard": _solved(hard, policy, _PAPER_SOLVED_HARD),
            "at_optimal_time": _figure(summary.at_optimal_time),
            "time_ratio": _figure(summary.time_ratio),
            "regret": _figure(summary.regret),
            "seconds": summary.seconds,
        }
    return {
        "policies": policies,
        "ep+ against ep": {
            "paper": _PAPER_EP_PLUS_AGAINST_EP,
            **{name: contest(paper, "ep+", "ep", field) for name, field in _MEASURES.items()},
        },
        "ep+astar against ep+": {
            name: contest(paper, "ep+astar", "ep+", field) for name, field in _MEASURES.items()
        },
        "worlds": _by_world(results),
    }


def _summary(results: Results, policy: str) -> Summary:
    """The paper's counts are of its own fixed worlds, so ours vary only with the seed too."""
    return summary_of([each for each in results if each.policy == policy], for_these_worlds=True)


def contest(results: Results, one: str, other: str, measure: str) -> dict[str, Any]:
    """In how many worlds `one` is faster than `other`. Any success is faster than a failure."""

    def cost(episode: Episode) -> float:
        return getattr(episode, measure) if episode.is_success else math.inf

    theirs = {(e.world, e.seed): cost(e) for e in results if e.policy == other}
    tallies: dict[int, Counter[str]] = defaultdict(Counter)
    for episode in results:
        if episode.policy == one:
            own, their = cost(episode), theirs[episode.world, episode.seed]
            verdict = "faster" if own < their else "equal" if own == their else "slower"
            tallies[episode.seed][verdict] += 1
    worlds = max(tally.total() for tally in tallies.values())
    return {
        verdict: estimate_to_json(
            rate([tally[verdict] for tally in tallies.values()], worlds, worlds)
        )
        for verdict in ("faster", "equal", "slower")
    }


def _solved(results: Results, policy: str, papers: dict[str, int]) -> dict[str, Any]:
    counts: Counter[int] = Counter()
    for episode in results:
        if episode.policy == policy:
            counts[episode.seed] += episode.is_success
    return {
        **estimate_to_json(_summary(results, policy).solved, counts.values()),
        "paper": papers.get(policy),
    }


def _by_world(results: Results) -> dict[str, dict[str, Any]]:
    """For each world and policy, the seeds that solved it and their mean time."""
    times: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for episode in results:
        times[episode.world][episode.policy] += [episode.time] * episode.is_success
    return {
        world: {
            policy: {"solved": len(own), "time": statistics.fmean(own) if own else None}
            for policy, own in by_policy.items()
        }
        for world, by_policy in times.items()
    }


def _figure(figure: Estimate | None) -> dict[str, Any] | None:
    return estimate_to_json(figure) if figure else None


def reproduce_mission(run: Run, plots: bool = True) -> dict[str, Any]:
    if plots:
        require("plots", "matplotlib", "pygame")
    env = gym.make("GridWar/Mission-v0", world=["paper", "hard"])
    options: dict[str, Any] = {"executor": run.executor, "progress": run.progress}
    journal = run.folder / "mission.journal"
    results = evaluate(POLICIES, env, seeds=run.seeds, journal=journal, **options)
    results.save(run.folder / "mission-episodes.json")
    if plots:
        from baselines.plots.mission import draw_all

        draw_all(results, run.folder)
    return compare_with_paper(results)
