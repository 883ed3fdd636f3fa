"""Learning curves."""

from collections.abc import Sequence

from baselines import figures as plotting
from baselines.learned.network import Network
from gym_gridwar.utils.files import PathLike

_COLUMNS = 3


def plot_curves(panels: Sequence[Sequence[Network]], path: PathLike) -> None:
    """Each panel has the runs of one command, on their seeds."""
    columns, rows = min(len(panels), _COLUMNS), -(-len(panels) // _COLUMNS)
    figure = plotting.new_figure(1 + 3.2 * columns, 0.4 + 2.4 * rows)
    for index, networks in enumerate(panels):
        axes = figure.add_subplot(rows, columns, index + 1)
        ratings = axes.twinx() if "rating" in networks[0].training["curve"][0] else None
        for network in networks:
            curve = network.training["curve"]
            millions = [point["steps"] / 1e6 for point in curve]
            rates = [point["success"] for point in curve]
            axes.plot(millions, rates, color=plotting.colour_of("trained"), marker=".")
            if ratings:
                ratings.plot(millions, [point["rating"] for point in curve], ":", color="grey")
                ratings.set(ylabel="rating (dotted)")
                ratings.grid(False)
        axes.set(xlabel="million steps", ylabel="held-out success", ylim=(0, 1), xlim=(0, None))
        axes.set_title(
            plotting.escape_math(networks[0].training["command"].split()[2]), fontsize=10
        )
    plotting.save(figure, path)
