"""The mission paper: its counts, contests and figures, and the run that learns RBP's rules."""

import math
import statistics
from collections import Counter, defaultdict
from typing import Any

import gymnasium as gym
import numpy as np

import baselines
from baselines.figures import colour_of, new_figure, save
from baselines.mission import rule_learning
from baselines.mission.planner import rehearse
from baselines.mission.rbp import save_table
from baselines.results.episode import Episode
from baselines.results.results import Results, in_world_set
from baselines.results.summary import Summary, summarise_episodes
from baselines.runs.progress import progress_bar
from baselines.stats import Estimate, estimate, estimate_to_json, interval_of, rate
from baselines.studies.options import MissionStudy
from baselines.studies.reproduction import Run
from baselines.tables import estimate_text, print_table
from gym_gridwar.compiled.records import Array
from gym_gridwar.mission import MissionEnv, World, load_worlds
from gym_gridwar.mission.maps.benchmark import CASES, SIZES
from gym_gridwar.utils.files import PathLike, check_writable
from gym_gridwar.utils.options import takes_options

POLICIES = ("rbp", "astar", "ep", "ep+", "ep+astar", "optimal")
# The paper gives no count for EP+, only how EP+ did against EP.
PAPER_SOLVED = {"rbp": 29, "ep": 45, "ep+astar": 60}
_PAPER_SOLVED_HARD = {"rbp": 0, "ep": 0, "ep+": 0, "ep+astar": 10}
_PAPER_EP_PLUS_AGAINST_EP = {"faster": 55, "equal": 1, "slower": 4}
_PAPER_FIGURES = {4: ("rbp", "ep"), 5: ("ep", "ep+"), 6: ("ep+", "ep+astar")}
_MEASURES = {"game time": "time", "computing time": "seconds"}
_ROUTE_WORLDS = ("m30-4e", "hard-1a")  # The only world that the paper names, and a hard world.
_PLOTS = (*(f"figure-{number}" for number in _PAPER_FIGURES), "convergence", "routes")
FILES = ("mission-episodes.json", *(f"mission-{plot}.png" for plot in _PLOTS))


def run_study(run: Run, options: MissionStudy) -> dict[str, Any]:
    """Return the report, in which each estimate is a mean over seeds with its interval."""
    env = gym.make("GridWar/Mission-v0", world=["paper", "hard"])
    journal = run.folder / "mission.journal"
    results = baselines.evaluate(
        POLICIES,
        env,
        seeds=run.seeds,
        executor=run.executor,
        journal=journal,
        progress=run.progress,
    )
    results.save(run.folder / "mission-episodes.json")
    paper, hard = in_world_set(results, "paper"), in_world_set(results, "hard")
    if run.plots:
        for number, pair in _PAPER_FIGURES.items():
            save(_plot_times(paper, number, pair), run.folder / f"mission-figure-{number}.png")
        save(_plot_convergence(paper), run.folder / "mission-convergence.png")
        save(_plot_routes(results), run.folder / "mission-routes.png")
    return {
        "policies": {policy: _policy_report(paper, hard, policy) for policy in POLICIES},
        "ep+ against ep": {
            "paper": _PAPER_EP_PLUS_AGAINST_EP,
            **{name: contest(paper, "ep+", "ep", field) for name, field in _MEASURES.items()},
        },
        "ep+astar against ep+": {
            name: contest(paper, "ep+astar", "ep+", field) for name, field in _MEASURES.items()
        },
        "worlds": _by_world(results),
    }


def _policy_report(paper: Results, hard: Results, policy: str) -> dict[str, Any]:
    summary = _summary(paper, policy)
    return {
        "solved": _solved(paper, policy) | {"paper": PAPER_SOLVED.get(policy)},
        "solved_hard": _solved(hard, policy) | {"paper": _PAPER_SOLVED_HARD.get(policy)},
        "at_optimal_time": summary.at_optimal_time and estimate_to_json(summary.at_optimal_time),
        "time_ratio": estimate_to_json(summary.time_ratio) if summary.time_ratio else None,
        "regret": estimate_to_json(summary.regret) if summary.regret else None,
        "seconds": summary.seconds,
    }


def _summary(results: Results, policy: str) -> Summary:
    """The paper counts on fixed worlds, so these intervals are over seeds and not over worlds."""
    return summarise_episodes([e for e in results if e.policy == policy], for_these_worlds=True)


def _solved(results: Results, policy: str) -> dict[str, Any]:
    by_seed: Counter[int] = Counter()
    for episode in results:
        if episode.policy == policy:
            by_seed[episode.seed] += episode.is_success
    return estimate_to_json(_summary(results, policy).solved, by_seed.values())


def contest(results: Results, policy: str, other: str, measure: str) -> dict[str, Any]:
    """Count the worlds in which `policy` is faster than `other`. Any success beats a failure."""

    def cost(episode: Episode) -> float:
        return getattr(episode, measure) if episode.is_success else math.inf

    other_costs = {(e.world, e.seed): cost(e) for e in results if e.policy == other}
    tallies: dict[int, Counter[str]] = defaultdict(Counter)
    for episode in results:
        if episode.policy == policy:
            first, second = cost(episode), other_costs[episode.world, episode.seed]
            verdict = "faster" if first < second else "equal" if first == second else "slower"
            tallies[episode.seed][verdict] += 1
    worlds = max(tally.total() for tally in tallies.values())
    return {
        verdict: estimate_to_json(rate([t[verdict] for t in tallies.values()], worlds, worlds))
        for verdict in ("faster", "equal", "slower")
    }


def _successes(results: Results, measure: str) -> dict[str, dict[str, list[float]]]:
    """Return `measure` of each successful episode, by world and policy."""
    values: dict[str, dict[str, list[float]]] = defaultdict(dict)
    for episode in results:
        samples = values[episode.world].setdefault(episode.policy, [])
        if episode.is_success:
            samples.append(getattr(episode, measure))
    return values


def _by_world(results: Results) -> dict[str, dict[str, Any]]:
    """Return, for each world and policy, the number of seeds that solved it and their mean time."""
    return {
        world: {
            policy: {"solved": len(times), "time": statistics.fmean(times) if times else None}
            for policy, times in by_policy.items()
        }
        for world, by_policy in _successes(results, "time").items()
    }


def print_report(report: dict[str, Any]) -> None:
    counts, distances, contests = [], [], []
    for name, row in report["policies"].items():
        counts.append([name, *_solved_cells(row["solved"]), *_solved_cells(row["solved_hard"])])
        at_best = estimate_text(row["at_optimal_time"], 1)
        ratio, regret = estimate_text(row["time_ratio"], 3), estimate_text(row["regret"], 3)
        distances.append([name, at_best, ratio, regret, f"{1000 * row['seconds']:.1f}"])
    for pair in ("ep+ against ep", "ep+astar against ep+"):
        for by, tally in report[pair].items():
            cells = [n if by == "paper" else estimate_text(n, 1) for n in tally.values()]
            contests.append([pair, by, *cells])
    header = ["policy", "paper", "of 60", "range", "paper", "of 10 hard", "range"]
    print_table(f"Worlds solved ({len(report['seeds'])} seeds, 95% intervals)", header, counts)
    header = ["policy", "at best time", "time / best", "regret", "ms each"]
    print_table("Distance from the optimum, on the 60", header, distances)
    print_table("World by world", ["contest", "by", "faster", "equal", "slower"], contests, 2)


def _solved_cells(solved: dict[str, Any]) -> list[object]:
    paper = "-" if solved["paper"] is None else solved["paper"]
    return [paper, estimate_text(solved, 1), f"{min(solved['by_seed'])}-{max(solved['by_seed'])}"]


def _plot_times(results: Results, number: int, pair: tuple[str, str]) -> Any:
    figure = new_figure(10, 5.2)
    game, computing = figure.subplots(2, sharex=True)
    for policy in pair:
        for axes, measure in ((game, "time"), (computing, "seconds")):
            means, lows, highs = _intervals_by_world(results, policy, measure)
            style = {"color": colour_of(policy), "marker": "o", "markersize": 3, "linewidth": 1}
            errors = [means - lows, highs - means]
            axes.errorbar(range(len(means)), means, errors, label=policy, **style)
    optima = _intervals_by_world(results, "optimal", "time")[0]
    game.plot(optima, "_", color=colour_of("optimal"), label="optimum")
    game.set(ylabel="game time", ylim=(0, None))
    game.set_title(f"Figure {number}: {pair[0]} and {pair[1]}. A gap is a world never solved")
    game.legend(loc="upper left", ncols=3)
    names = [world.name for world in load_worlds("paper")]
    computing.set(ylabel="computing time (s)", yscale="log")
    computing.set_xticks(range(0, len(names), CASES), [name[:-1] for name in names[::CASES]])
    computing.set_xlabel("world (cases a to e of each scenario); bars are 95% intervals over seeds")
    return figure


def _intervals_by_world(results: Results, policy: str, measure: str) -> Array:
    samples = [by_policy[policy] for by_policy in _successes(results, measure).values()]
    return _intervals([estimate(s, 0) if s else Estimate(np.nan, None) for s in samples])


def _intervals(estimates: list[Estimate]) -> Array:
    """Return three rows: the means, the intervals' lower ends and their upper ends."""
    return np.array([(value.mean, *interval_of(value)) for value in estimates]).T


def _plot_convergence(results: Results) -> Any:
    figure = new_figure(10, 5.2)
    grid = figure.subplots(2, len(SIZES), sharex="col", sharey="row")
    for (solved, speed), size in zip(grid.T, SIZES, strict=True):
        generations = baselines.EvolutionSettings().generations_for(load_worlds(f"m{size}")[0])
        steps = np.arange(1, generations + 1)
        for policy in ("ep", "ep+", "ep+astar"):
            episodes = [e for e in results if e.policy == policy and e.size == size]
            optimality = np.array([_optimality(episode, generations) for episode in episodes])
            seeds, colour = np.array([episode.seed for episode in episodes]), colour_of(policy)
            for axes, curves in ((solved, optimality > 0), (speed, optimality)):
                by_seed = np.array([curves[seeds == seed].mean(axis=0) for seed in set(seeds)])
                worlds = len(episodes) // len(by_seed)
                mean, low, high = _intervals([rate(rates, worlds) for rates in by_seed.T.tolist()])
                axes.plot(steps, mean, color=colour, label=policy)
                axes.fill_between(steps, low, high, color=colour, alpha=0.25, linewidth=0)
        solved.set_title(f"size {size}")
        speed.set(xlabel="generation", xscale="log")
    grid[0, 0].set_ylabel("share of worlds solved")
    grid[1, 0].set_ylabel("optimal time / best time\n(0 while unsolved)")
    grid[0, 0].legend(loc="lower right")
    return figure


def _optimality(episode: Episode, generations: int) -> Array:
    """Return the optimal time over the best time so far, by generation. It is 0 while unsolved."""
    curve = np.zeros(generations)
    for generation, time in episode.milestones:
        curve[generation - 1 :] = (episode.optimal_time or 0) / time
    return curve


def _plot_routes(results: Results) -> Any:
    figure = new_figure(10, 6.1)
    for axes, world in zip(figure.subplots(1, 2), load_worlds(_ROUTE_WORLDS), strict=True):
        _draw_world(axes, world)
        env = MissionEnv(world)
        env.reset()
        episodes = [e for e in results if e.world == world.name and e.seed == results[0].seed]
        offsets = np.linspace(-0.35, 0.35, len(episodes))  # Routes that coincide stay visible.
        for episode, offset in zip(episodes, offsets, strict=True):
            route = rehearse(world, episode.actions, env.vehicle)
            x, y, colour = route["col"] + offset, route["row"] + offset, colour_of(episode.policy)
            outcome = f"time {episode.time}" if episode.is_success else episode.outcome
            axes.plot(x, y, color=colour, linewidth=1.6, label=f"{episode.policy}: {outcome}")
            if not episode.is_success:
                axes.plot(x[-1], y[-1], "X", color=colour, markersize=10, markeredgecolor="black")
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False)
    return figure


def _draw_world(axes: Any, world: World) -> None:
    from gym_gridwar.mission.render.frame import terrain_picture  # This needs pygame.

    rows, cols = world.scenario.shape
    extent = -0.5, cols - 0.5, rows - 0.5, -0.5
    axes.imshow(terrain_picture(world.scenario, 1), extent=extent, alpha=0.75)
    for enemy in world.scenario.enemies:
        y, x = np.array(enemy.corners).T
        axes.plot(x, y, ":", color="#C81E28", linewidth=1.2)
    for (row, col), marker in ((world.start, "o"), (world.target, "*")):
        axes.plot(col, row, marker, color="gold", markeredgecolor="black", markersize=12, zorder=3)
    axes.set(title=f"{world.name} (dotted: patrols)", xticks=[], yticks=[])


@takes_options(rule_learning.LearningSettings)
def learn_rules(out: PathLike, *, progress: bool = False, **options: Any) -> float:
    """Learn RBP's rules, save them, and return the share of their training worlds that they solve.

    Args:
        out: The file for the rules. `make("rbp", rules=out)` plays them.
        progress: Show a progress bar, if standard error is a terminal.
    """
    settings = rule_learning.LearningSettings(**options)
    check_writable(out)
    with progress_bar("stages", rule_learning.STAGES, progress) as advance:
        table, solved = rule_learning.learn_rules(
            settings, lambda share: advance(f"{share:.1%} of the worlds solved")
        )
    save_table(out, table, vars(settings))
    return solved
