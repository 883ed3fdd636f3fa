"""A world's Pareto front, with policies placed against it."""

import itertools
from collections.abc import Sequence
from typing import Any

from baselines.figures import colour_of, escape_math, new_figure, save
from baselines.results.episode import Episode
from gym_gridwar.mission import Plan
from gym_gridwar.utils.checks import printable
from gym_gridwar.utils.files import PathLike

_MARKERS = "^sDvP*"


def draw_front(
    path: PathLike, world: str, front: Sequence[Plan], episodes: Sequence[Episode]
) -> None:
    """Two sides of the front: time against fuel, and time against resistance."""
    figure = new_figure(10, 4.4)
    figure.suptitle(
        escape_math(printable(f"{world}: the exact Pareto front. Up and left is better"))
    )
    sides = ("fuel", "resistance"), ("resistance", "fuel")
    for axes, (upward, shade) in zip(figure.subplots(1, 2), sides, strict=True):
        times, heights, shades = (
            [getattr(plan, name) for plan in front] for name in ("time", upward, shade)
        )
        axes.step(times, [*itertools.accumulate(heights, max)], "0.7", where="post", zorder=0)
        dots = axes.scatter(times, heights, c=shades, s=45, label="front")
        if front:
            figure.colorbar(dots, label=f"{shade} left")
        for episode, marker in zip(episodes, itertools.cycle(_MARKERS)):
            _place(axes, episode, upward, marker)
        axes.set(xlabel="time", ylabel=f"{upward} left")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=6)
    save(figure, path)


def _place(axes: Any, episode: Episode, upward: str, marker: str) -> None:
    name = escape_math(printable(episode.policy))
    if not episode.is_success:
        axes.plot([], [], "x", color="0.5", label=f"{name} ({episode.outcome})")
        return
    style = {"color": colour_of(episode.policy), "fillstyle": "none", "markeredgewidth": 2}
    axes.plot(episode.time, getattr(episode, upward), marker, markersize=12, label=name, **style)
