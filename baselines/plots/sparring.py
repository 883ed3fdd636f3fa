"""Tanks' scores against `sparring`, beside those against real robots."""

from collections.abc import Mapping

from baselines.figures import new_figure, save
from gym_gridwar.utils.files import PathLike

_LINE = 2.6  # The height of a label, in points of APS.


def plot_sparring(
    scores: Mapping[str, tuple[float, float]], correlation: float, path: PathLike
) -> None:
    figure = new_figure(6, 5)
    axes = figure.subplots()
    axes.plot([0, 100], [0, 100], color="0.8", linewidth=1)
    axes.plot(*zip(*scores.values(), strict=True), "o", color="#0072B2", markersize=4.5)
    height = -_LINE
    for tank, (here, real) in sorted(scores.items(), key=lambda pair: pair[1][1]):
        height = max(real - 3, height + _LINE)
        place, line = (max(here, height) + 8, height), {"arrowstyle": "-", "color": "0.7"}
        axes.annotate(tank, (here, real), place, fontsize=8, va="center", arrowprops=line)
    axes.set(xlim=(0, 100), ylim=(-3, 100), title=f"Rank correlation {correlation:.2f}")
    axes.set(xlabel="APS against sparring's test split", ylabel="APS on the ladder, in Robocode")
    save(figure, path)
