"""A tank's share of the points against each robot of a ladder."""

from baselines.evaluation.ladder import LadderResults
from baselines.figures import escape_math, new_figure, save
from baselines.robocode.rumble import SAMPLE
from baselines.stats import ends_of
from gym_gridwar.utils.checks import printable
from gym_gridwar.utils.files import PathLike

_MOST_NAMED = 80


def plot_ladder(results: LadderResults, path: PathLike) -> None:
    rows, shares = range(len(results.against)), results.against.values()
    figure = new_figure(7.5, 1.4 + 0.22 * min(len(rows), _MOST_NAMED))
    axes = figure.subplots()
    errors = [[abs(ends_of(each)[side] - each.mean) for each in shares] for side in (0, 1)]
    colours = ["#E69F00" if name in results.troubles else "#0072B2" for name in results.against]
    axes.barh(rows, [each.mean for each in shares], xerr=errors, color=colours, ecolor="0.3")
    axes.axvline(50, color="0.6", linewidth=1, zorder=0)
    axes.axvline(results.aps.mean, color="#D55E00", linestyle="--")
    if len(rows) <= _MOST_NAMED:
        axes.set_yticks(rows, [*map(_label, results.against)], fontsize=8)
    note = "; orange if the robot had trouble" * bool(results.troubles)
    axes.set(xlim=(0, 100), ylim=(len(rows) - 0.4, -0.6), xlabel=f"share of the points, %{note}")
    rank = f", about rank {results.rank}" if results.rank else ""
    figure.suptitle(f"{escape_math(printable(results.name))[:50]}: APS {results.aps.text(1)}{rank}")
    save(figure, path)


def _label(robot: str) -> str:
    return escape_math(printable(robot))[:40] + (
        f" (rank {SAMPLE[robot]})" if robot in SAMPLE else ""
    )
