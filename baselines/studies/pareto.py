"""A world's exact Pareto front, with policies placed against it."""

import itertools
from collections.abc import Sequence
from typing import Any

import baselines
from baselines.figures import check_plot_path, colour_of, escape_math, new_figure, save
from baselines.results.episode import Episode
from gym_gridwar.mission import MissionEnv, Plan, load_world, pareto_front
from gym_gridwar.utils.checks import printable
from gym_gridwar.utils.files import PathLike


def pareto(
    world: Any = "m30-4e",
    policies: object = None,
    *,
    case: str | None = None,
    seed: int = 0,
    plot: PathLike | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Return a world's Pareto front, and for each policy the number of points that dominate it.

    Args:
        world: One world: its name, its file, or a `World`.
        policies: Anything that `evaluate` takes. Each policy plays one episode.
        case: The case to play, if `world` is a scenario.
        seed: The seed of the policies.
        plot: A `.png`, `.svg` or `.pdf` file in which to plot the front and the policies.
        **options: The options of `MissionEnv`, such as `static` and `observation`.
    """
    if plot:
        check_plot_path(plot)
    env = MissionEnv(load_world(world, case), **options)
    name, front = env.worlds[0].name, pareto_front(env.worlds[0])
    episodes = baselines.evaluate(policies, env, seed=seed) if policies is not None else ()
    if plot:
        save(_plot_front(name, front, episodes), plot)
    rows = []
    for episode in episodes:
        row = {k: getattr(episode, k) for k in ("policy", "outcome", "time", "fuel", "resistance")}
        rows.append(row | {"beaten_by": sum(_dominates(plan, episode) for plan in front)})
    return {"world": name, "front": [*map(vars, front)], "policies": rows}


def _dominates(plan: Plan, episode: Episode) -> bool:
    lead = episode.time - plan.time, plan.fuel - episode.fuel, plan.resistance - episode.resistance
    return not episode.is_success or (min(lead) >= 0 and max(lead) > 0)


def _plot_front(world: str, front: Sequence[Plan], episodes: Sequence[Episode]) -> Any:
    """Plot two projections of the front: fuel against time, and resistance against time."""
    figure = new_figure(10, 4.4)
    title = f"{world}: the exact Pareto front. Up and left is better"
    figure.suptitle(escape_math(printable(title)))
    projections = ("fuel", "resistance"), ("resistance", "fuel")
    for axes, (y_name, colour_name) in zip(figure.subplots(1, 2), projections, strict=True):
        x, y, shades = ([getattr(plan, k) for plan in front] for k in ("time", y_name, colour_name))
        axes.step(x, [*itertools.accumulate(y, max)], "0.7", where="post", zorder=0)
        dots = axes.scatter(x, y, c=shades, s=45, label="front")
        if front:
            figure.colorbar(dots, label=f"{colour_name} left")
        for episode, marker in zip(episodes, itertools.cycle("^sDvP*")):
            name, colour = escape_math(printable(episode.policy)), colour_of(episode.policy)
            if episode.is_success:
                style = {"fillstyle": "none", "markersize": 12, "markeredgewidth": 2}
                point = episode.time, getattr(episode, y_name)
                axes.plot(*point, marker, color=colour, label=name, **style)
            else:
                axes.plot([], [], "x", color="0.5", label=f"{name} ({episode.outcome})")
        axes.set(xlabel="time", ylabel=f"{y_name} left")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=6)
    return figure
