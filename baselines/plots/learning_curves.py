"""Learning curves."""

from collections.abc import Sequence

from baselines import figures as plotting
from baselines.learned.network import Network
from gym_gridwar._util.files import PathLike


def plot_curves(networks: Sequence[Network], path: PathLike) -> None:
    figure = plotting.new_figure(4.6 * len(networks), 2.9)
    for axes, network in zip(
        figure.subplots(1, len(networks), squeeze=False)[0], networks, strict=True
    ):
        curve = network.training["curve"]
        millions, rates = [p["steps"] / 1e6 for p in curve], [p["success"] for p in curve]
        axes.plot(millions, rates, color=plotting.colour_of("trained"), marker=".")
        axes.set(xlabel="million steps", ylabel="success in training", ylim=(0, 1))
        axes.set_title(plotting.plain(network.training["command"]), fontsize=10)
    plotting.save(figure, path)
