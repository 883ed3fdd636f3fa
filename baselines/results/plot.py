"""The plot of an evaluation."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from baselines.figures import colours_of, escape_math, new_figure
from baselines.results.episode import Episode, time_ratio
from baselines.results.summary import Summary
from baselines.stats import interval_of, scaled
from gym_gridwar.utils.checks import printable


def results_figure(episodes: Sequence[Episode], summaries: Sequence[Summary]) -> Any:
    has_optima = any(map(time_ratio, episodes))
    columns = 2 if has_optima else 1
    figure = new_figure(4.6 * columns, max(3.2, 1.2 + 0.3 * len(summaries)))
    panels = figure.subplots(1, columns, squeeze=False)[0]
    colours = colours_of([summary.policy for summary in summaries])
    names = [escape_math(printable(summary.policy)) for summary in summaries]
    for row, summary in enumerate(summaries):
        percent = scaled(summary.solved, 100 / summary.worlds)
        panels[0].plot(
            interval_of(percent), [row, row], color=colours[row], linewidth=2, clip_on=False
        )
        panels[0].plot(percent.mean, row, "o", color=colours[row], clip_on=False)
    panels[0].set_yticks(range(len(names)), names)
    panels[0].set(
        xlim=(0, 100), ylim=(len(names) - 0.5, -0.5), xlabel="% of worlds won, with 95% interval"
    )
    panels[0].grid(axis="x", alpha=0.3)
    if has_optima:
        lines = _draw_profiles(panels[1], episodes, summaries, colours)
        figure.legend(lines, names, loc="outside right center", frameon=False)
    return figure


def _draw_profiles(
    axes: Any, episodes: Sequence[Episode], summaries: Sequence[Summary], colours: list[str]
) -> list[Any]:
    max_ratio, lines = 1.05 * max(filter(None, map(time_ratio, episodes))), []
    for summary, colour in zip(summaries, colours, strict=True):
        played = [episode for episode in episodes if episode.policy == summary.policy]
        ratios = np.sort([*filter(None, map(time_ratio, played))])
        edges = [1, *ratios, max_ratio]
        shares = 100 * np.searchsorted(ratios, edges, "right") / len(played)
        lines += axes.step(edges, shares, where="post", color=colour, clip_on=False)
    axes.set(
        xlim=(1, max_ratio), ylim=(-3, 103), xlabel="time / best time", ylabel="% won within that"
    )
    axes.grid(alpha=0.3)
    return lines
