"""The evolutionary planners' success and regret, against the number of paths that they evaluate."""

import itertools
import statistics
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

import gymnasium as gym

import baselines
from baselines.figures import colour_of, new_figure, save
from baselines.runs.journal import Journal
from baselines.stats import estimate, estimate_to_json, rate
from baselines.studies.options import PlannersStudy
from baselines.studies.reproduction import Run
from baselines.tables import estimate_text, print_table
from gym_gridwar.mission import load_worlds
from gym_gridwar.utils.checks import check_choice
from gym_gridwar.utils.schema import BoundedFloat, BoundedInt

PLANNERS = ("ep", "ep+", "ep+astar")
FILES = ("planners.png",)
SETS = ("paper", "tight")
# The first generation evaluates only the initial path. EP+ depends on the total number of
# generations, so each budget needs a separate run.
_BUDGETS = (1, 2, 4, 10, 30, 100, 500)


class _Job(NamedTuple):
    worlds: str
    planner: str
    generations: int
    seed: int


@dataclass
class _Result:
    run: _Job
    solved: BoundedInt
    regret: BoundedFloat  # The mean over the worlds, as is `evaluations`.
    evaluations: BoundedFloat
    job = property(attrgetter("run"))


def run_study(run: Run, options: PlannersStudy) -> dict[str, Any]:
    names = SETS if options.worlds is None else options.worlds
    sets = list(dict.fromkeys(check_choice("set of worlds", name, SETS) for name in names))
    budgets = [*(count for count in _BUDGETS if count < options.generations), options.generations]
    path, settings = run.folder / "planners.journal", {"experiment": "planners"}
    results = run.map(
        _plan,
        [_Job(*job) for job in itertools.product(sets, PLANNERS, budgets, run.seeds)],
        journal=Journal(path, settings, _Result, player_of=attrgetter("worlds", "planner")),
        unit="runs",
        label=lambda job: f"{job.planner} on {job.worlds}",
    )
    curves: dict[str, Any] = {name: {planner: [] for planner in PLANNERS} for name in sets}
    for (name, planner, _), by_seed in itertools.groupby(results, lambda result: result.job[:3]):
        curves[name][planner].append(_point([*by_seed]))
    if run.plots:
        save(_plot_curves(curves), run.folder / FILES[0])
    return {"curves": curves}


def _plan(job: _Job) -> _Result:
    env: Any = gym.make("GridWar/Mission-v0", world=job.worlds, regret=True)
    planner: Any = baselines.make(job.planner, generations=job.generations)
    episodes = []
    for world in range(len(env.worlds)):
        observation, info = env.reset(seed=job.seed, options={"world": world})
        planner.reset(env, seed=job.seed)
        terminated = truncated = False
        while not (terminated or truncated):
            observation, _, terminated, truncated, info = env.step(planner.act(observation))
        episodes.append((info["is_success"], info["regret"], planner.evaluations))
    solved, regrets, evaluations = zip(*episodes, strict=True)
    return _Result(job, int(sum(solved)), statistics.fmean(regrets), statistics.fmean(evaluations))


def _point(results: list[_Result]) -> dict[str, Any]:
    """Return one point of a curve. The worlds are fixed, so the intervals are over seeds."""
    job, solved = results[0].job, [result.solved for result in results]
    num_worlds, regrets = len(load_worlds(job.worlds)), [result.regret for result in results]
    return {
        "generations": job.generations,
        "evaluations": statistics.fmean(result.evaluations for result in results),
        "worlds": num_worlds,
        "solved": estimate_to_json(rate(solved, num_worlds, num_worlds), solved),
        "regret": estimate_to_json(estimate(regrets, least=0), regrets),
    }


def print_report(report: dict[str, Any]) -> None:
    for name, curves in report["curves"].items():
        rows = []
        for planner, points in curves.items():
            for point in points:
                scores = estimate_text(point["solved"], 1), estimate_text(point["regret"], 3)
                rows.append(
                    [planner, point["generations"], f"{point['evaluations']:,.0f}", *scores]
                )
        header = ["planner", "generations", "evaluations", f"solved of {point['worlds']}", "regret"]
        print_table(f"The set {name} ({len(report['seeds'])} seeds, 95% intervals)", header, rows)


def _plot_curves(curves: dict[str, Any]) -> Any:
    """Plot one column for each set of worlds, with the intervals as bands."""
    figure = new_figure(1 + 3.8 * len(curves), 5)
    columns = figure.subplots(2, len(curves), sharex=True, squeeze=False).T
    for (upper, lower), (name, planners) in zip(columns, curves.items(), strict=True):
        for (planner, points), line in zip(planners.items(), ("o-", "x--", "s-"), strict=True):
            x, colour = [point["evaluations"] for point in points], colour_of(planner)
            for axes, key in ((upper, "solved"), (lower, "regret")):
                mean, low, high = ([p[key][k] for p in points] for k in ("mean", "low", "high"))
                axes.plot(x, mean, line, color=colour, label=planner)
                if None not in low:  # One seed gives no interval.
                    axes.fill_between(x, low, high, color=colour, alpha=0.2, linewidth=0)
        count = points[0]["worlds"]
        upper.set(title=name, ylabel=f"solved of {count}", ylim=(0, 1.05 * count), xscale="log")
        lower.set(xlabel="paths evaluated in a world", ylabel="regret", yscale="log")
    columns[0][0].legend()
    return figure
