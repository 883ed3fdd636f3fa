"""The plot of training runs' validation scores."""

from collections.abc import Sequence

from baselines import figures
from baselines.learned.network import Network
from gym_gridwar.utils.files import PathLike

_COLUMNS = 3


def plot_curves(panels: Sequence[Sequence[Network]], path: PathLike) -> None:
    """Draw one panel for each group of runs that differ only in their seeds."""
    columns, rows = min(len(panels), _COLUMNS), -(-len(panels) // _COLUMNS)
    figure = figures.new_figure(1 + 3.2 * columns, 0.4 + 2.4 * rows)
    for index, networks in enumerate(panels):
        axes = figure.add_subplot(rows, columns, index + 1)
        ratings = axes.twinx() if "rating" in networks[0].training["curve"][0] else None
        for network in networks:
            curve = network.training["curve"]
            millions = [point["steps"] / 1e6 for point in curve]
            rates = [point["success"] for point in curve]
            axes.plot(millions, rates, color=figures.colour_of("trained"), marker=".")
            if ratings:
                ratings.plot(millions, [point["rating"] for point in curve], ":", color="grey")
                ratings.set(ylabel="rating (dotted)")
                ratings.grid(False)
        axes.set(xlabel="million steps", ylabel="validation success", ylim=(0, 1), xlim=(0, None))
        name = networks[0].training["command"].split()[2]
        axes.set_title(figures.escape_math(name), fontsize=10)
    figures.save(figure, path)
