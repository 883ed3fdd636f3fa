"""The picture of a run's learning curves."""

from operator import itemgetter
from statistics import fmean
from typing import Any

from boltons.iterutils import bucketize

from baselines import figures
from gym_gridwar.utils.files import PathLike

Curve = list[dict[str, Any]]


def plot_curves(curves: dict[str, list[Curve]], path: PathLike) -> None:
    """Plot a panel for each title: the mean of its runs, in a band from lowest to highest."""
    figure = figures.new_figure(4.2 * len(curves), 2.8)
    panels = figure.subplots(1, len(curves), squeeze=False)[0]
    for axes, (title, runs) in zip(panels, curves.items(), strict=True):
        _draw(axes, runs, "success", figures.colour_of("trained"), ".-")
        if len(runs) > 1 and not figure.legends:
            figure.legend(loc="outside lower center", ncols=2, frameon=False)
        if "rating" in runs[0][0]:
            _draw(ratings := axes.twinx(), runs, "rating", "grey", ":")
            ratings.set(ylabel="rating (dotted)")
            ratings.grid(False)
        label = f"{runs[0][0]['scored_on']} success"
        axes.set(xlabel="million steps", ylabel=label, ylim=(0, 1), xlim=(0, None))
        axes.set_title(title, fontsize=10)
    figures.save(figure, path)


def _draw(axes: Any, runs: list[Curve], key: str, colour: str, style: str) -> None:
    points = [point for curve in runs for point in curve if key in point]
    by_steps = dict(sorted(bucketize(points, itemgetter("steps"), itemgetter(key)).items()))
    millions = [steps / 1e6 for steps in by_steps]
    means, lows, highs = ([*map(reduce, by_steps.values())] for reduce in (fmean, min, max))
    axes.plot(millions, means, style, color=colour, label=f"mean of {len(runs)} seeds")
    if len(runs) > 1:
        axes.fill_between(millions, lows, highs, color=colour, alpha=0.2, label="min to max")
