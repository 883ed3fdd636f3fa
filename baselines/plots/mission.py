"""The counterparts of the paper's Figures 4 to 6, convergence curves, and routes on a map."""

from pathlib import Path
from typing import Any

import numpy as np

from baselines.figures import colour_of, new_figure, save
from baselines.mission.evolution import EvolutionSettings
from baselines.mission.planner import rehearse
from baselines.results.episode import Episode
from baselines.results.results import Results, only
from baselines.stats import Estimate, ends_of, estimate, rate
from gym_gridwar.compiled.records import Array
from gym_gridwar.mission import MissionEnv, World, load_worlds
from gym_gridwar.mission.maps.benchmark import CASES, SIZES
from gym_gridwar.mission.render.tiles import terrain_picture

_PAIRS = {4: ("rbp", "ep"), 5: ("ep", "ep+"), 6: ("ep+", "ep+astar")}
_EVOLUTIONARY = ("ep", "ep+", "ep+astar")
# The one world that the paper names, and the first hard one.
_ROUTE_WORLDS = ("m30-4e", "hard-1a")


def draw_all(results: Results, folder: Path) -> None:
    paper = only(results, "paper")
    for number, pair in _PAIRS.items():
        save(_times_by_world(paper, number, pair), folder / f"mission-figure-{number}.png")
    save(_convergence(paper), folder / "mission-convergence.png")
    save(_routes(results), folder / "mission-routes.png")


def _times_by_world(results: Results, number: int, pair: tuple[str, str]) -> Any:
    figure = new_figure(10, 5.2)
    game, computing = figure.subplots(2, sharex=True)
    names = [world.name for world in load_worlds("paper")]
    for policy in pair:
        for axes, measure in ((game, "time"), (computing, "seconds")):
            means, lows, highs = _by_world(results, policy, measure, names)
            style = {"color": colour_of(policy), "marker": "o", "markersize": 3, "linewidth": 1}
            axes.errorbar(
                range(len(names)), means, [means - lows, highs - means], label=policy, **style
            )
    best = _by_world(results, "optimal", "time", names)[0]
    game.plot(best, "_", color=colour_of("optimal"), label="optimum")
    game.set(ylabel="game time", ylim=(0, None))
    game.set_title(f"Figure {number}: {pair[0]} and {pair[1]}. A gap is a world never solved")
    game.legend(loc="upper left", ncols=3)
    computing.set(ylabel="computing time (s)", yscale="log")
    computing.set_xticks(range(0, len(names), CASES), [name[:-1] for name in names[::CASES]])
    computing.set_xlabel("world (cases a to e of each scenario); bars are 95% intervals over seeds")
    return figure


def _by_world(results: Results, policy: str, measure: str, names: list[str]) -> Array:
    """The mean and the interval's ends, of the successes in each world."""
    values: dict[str, list[float]] = {name: [] for name in names}
    for episode in results:
        if episode.policy == policy and episode.is_success:
            values[episode.world].append(getattr(episode, measure))
    return _columns(
        [estimate(own, 0) if own else Estimate(np.nan, None) for own in values.values()]
    )


def _columns(figures: list[Estimate]) -> Array:
    return np.array([(each.mean, *ends_of(each)) for each in figures]).T


def _convergence(results: Results) -> Any:
    figure = new_figure(10, 5.2)
    grid = figure.subplots(2, len(SIZES), sharex="col", sharey="row")
    for (solved, speed), size in zip(grid.T, SIZES, strict=True):
        generations = EvolutionSettings().generations_for(load_worlds(f"m{size}")[0])
        steps = np.arange(1, generations + 1)
        for policy in _EVOLUTIONARY:
            own = [e for e in results if e.policy == policy and e.size == size]
            closeness = np.array([_closeness(episode, generations) for episode in own])
            seeds = np.array([episode.seed for episode in own])
            for axes, curves in ((solved, closeness > 0), (speed, closeness)):
                by_seed = np.array([curves[seeds == seed].mean(axis=0) for seed in set(seeds)])
                worlds = len(own) // len(by_seed)
                mean, low, high = _columns([rate(each.tolist(), worlds) for each in by_seed.T])
                axes.plot(steps, mean, color=colour_of(policy), label=policy)
                band = {"color": colour_of(policy), "alpha": 0.25, "linewidth": 0}
                axes.fill_between(steps, low, high, **band)
        solved.set_title(f"size {size}")
        speed.set(xlabel="generation", xscale="log")
    grid[0, 0].set_ylabel("share of worlds solved")
    grid[1, 0].set_ylabel("optimal time / best time\n(0 while unsolved)")
    grid[0, 0].legend(loc="lower right")
    return figure


def _closeness(episode: Episode, generations: int) -> Array:
    curve = np.zeros(generations)
    for generation, time in episode.milestones:
        curve[generation - 1 :] = (episode.optimal_time or 0) / time
    return curve


def _routes(results: Results) -> Any:
    figure = new_figure(10, 6.1)
    for axes, world in zip(figure.subplots(1, 2), load_worlds(_ROUTE_WORLDS), strict=True):
        _draw_world(axes, world)
        env = MissionEnv(world)
        env.reset()
        episodes = [e for e in results if e.world == world.name and e.seed == results[0].seed]
        for place, episode in enumerate(episodes):
            route = rehearse(world, episode.actions, env.vehicle)
            aside = 0.7 * (place / (len(episodes) - 1) - 0.5)  # So that shared stretches all show.
            x, y, colour = route["col"] + aside, route["row"] + aside, colour_of(episode.policy)
            ending = f"time {episode.time}" if episode.is_success else episode.outcome
            axes.plot(x, y, color=colour, linewidth=1.6, label=f"{episode.policy}: {ending}")
            if not episode.is_success:
                axes.plot(x[-1], y[-1], "X", color=colour, markersize=10, markeredgecolor="black")
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2, frameon=False)
    return figure


def _draw_world(axes: Any, world: World) -> None:
    rows, cols = world.scenario.shape
    extent = -0.5, cols - 0.5, rows - 0.5, -0.5
    axes.imshow(terrain_picture(world.scenario, 1), extent=extent, alpha=0.75)
    for enemy in world.scenario.enemies:
        y, x = np.array(enemy.corners).T
        axes.plot(x, y, ":", color="#C81E28", linewidth=1.2)
    for (row, col), marker in ((world.start, "o"), (world.target, "*")):
        axes.plot(col, row, marker, color="gold", markeredgecolor="black", markersize=12, zorder=3)
    axes.set(title=f"{world.name} (dotted: patrols)", xticks=[], yticks=[])
