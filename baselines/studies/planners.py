"""What EP and its kin reach for the paths that they evaluate, on easy worlds and on tight ones."""

import statistics
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

import gymnasium as gym

from baselines.evaluation.rollout import rollout
from baselines.mission.evolution import EP, EPPlus, EvolutionaryPlanner, Hybrid
from baselines.runs.jobs import run_jobs
from baselines.runs.journal import Journal
from baselines.stats import estimate, estimate_to_json, rate
from baselines.studies.reproduction import Run
from gym_gridwar.mission import load_worlds
from gym_gridwar.utils.checks import check_choice, check_int
from gym_gridwar.utils.extras import require
from gym_gridwar.utils.schema import BoundedFloat, BoundedInt

PLANNERS: dict[str, type[EvolutionaryPlanner]] = {kind.name: kind for kind in (EP, EPPlus, Hybrid)}
SETS = ("paper", "tight")
# A first generation only evaluates the opening path. EP+ depends on how many there are in all,
# so each is a run of its own.
_GENERATIONS = (1, 2, 4, 10, 30, 100, 500)


class _Job(NamedTuple):
    worlds: str
    planner: str
    generations: int
    seed: int


@dataclass
class _Outcome:
    run: _Job
    solved: BoundedInt
    regret: BoundedFloat
    evaluations: BoundedFloat  # Both are means over the worlds.
    job = property(attrgetter("run"))


def reproduce_planners(
    run: Run,
    worlds: tuple[str, ...] = SETS,
    generations: int = _GENERATIONS[-1],
    plots: bool = True,
) -> dict[str, Any]:
    if plots:
        require("plots", "matplotlib")
    most = check_int("generations", generations, 1, 1_000_000)
    sets = list(dict.fromkeys(check_choice("set of worlds", name, SETS) for name in worlds))
    budgets = [*(each for each in _GENERATIONS if each < most), most]
    jobs = [
        _Job(name, planner, budget, seed)
        for name in sets
        for planner in PLANNERS
        for budget in budgets
        for seed in run.seeds
    ]
    outcomes = run_jobs(
        _plan,
        jobs,
        run.executor,
        journal=Journal(run.folder / "planners.journal", {"experiment": "planners"}, _Outcome),
        unit="runs",
        label=lambda job: f"{job.planner} on {job.worlds}",
        progress=run.progress,
    )
    curves = {
        name: {
            planner: [
                _point([each for each in outcomes if each.job[:3] == (name, planner, budget)])
                for budget in budgets
            ]
            for planner in PLANNERS
        }
        for name in sets
    }
    if plots:
        from baselines.plots.planners import plot_budgets

        plot_budgets(curves, run.folder / "planners.png")
    return {"curves": curves}


def _plan(job: _Job) -> _Outcome:
    env: Any = gym.make("GridWar/Mission-v0", world=job.worlds, regret=True)
    planner, ends = PLANNERS[job.planner](generations=job.generations), []
    for world in range(len(env.worlds)):
        *_, (_, info) = rollout(planner, env, job.seed, {"world": world})
        ends.append((info["is_success"], info["regret"], planner.evaluations))
    solved, regrets, counts = zip(*ends, strict=True)
    return _Outcome(job, int(sum(solved)), statistics.fmean(regrets), statistics.fmean(counts))


def _point(outcomes: list[_Outcome]) -> dict[str, Any]:
    """The worlds are fixed, so the intervals are over seeds."""
    job, solved = outcomes[0].job, [each.solved for each in outcomes]
    count, regrets = len(load_worlds(job.worlds)), [each.regret for each in outcomes]
    return {
        "generations": job.generations,
        "evaluations": statistics.fmean(each.evaluations for each in outcomes),
        "worlds": count,
        "solved": estimate_to_json(rate(solved, count, count), solved),
        "regret": estimate_to_json(estimate(regrets, least=0), regrets),
    }
