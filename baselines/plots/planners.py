"""The planners' success and regret against their evaluations."""

from collections.abc import Mapping
from typing import Any

from baselines import figures as plotting
from gym_gridwar.utils.files import PathLike


def plot_budgets(curves: Mapping[str, Mapping[str, list[dict[str, Any]]]], path: PathLike) -> None:
    """A column for each set of worlds. The bands are the intervals."""
    figure = plotting.new_figure(1 + 3.8 * len(curves), 5)
    columns = figure.subplots(2, len(curves), sharex=True, squeeze=False).T
    for (upper, lower), (name, planners) in zip(columns, curves.items(), strict=True):
        for (planner, points), line in zip(planners.items(), ("o-", "x--", "s-"), strict=True):
            spent, colour = [each["evaluations"] for each in points], plotting.colour_of(planner)
            for axes, key in ((upper, "solved"), (lower, "regret")):
                own = [each[key] for each in points]
                axes.plot(spent, [each["mean"] for each in own], line, color=colour, label=planner)
                if own[0]["margin"] is not None:
                    ends = ([each[end] for each in own] for end in ("low", "high"))
                    axes.fill_between(spent, *ends, color=colour, alpha=0.2, linewidth=0)
        count = points[0]["worlds"]
        upper.set(title=name, ylabel=f"solved of {count}", ylim=(0, 1.05 * count), xscale="log")
        lower.set(xlabel="paths evaluated in a world", ylabel="regret", yscale="log")
    columns[0][0].legend()
    plotting.save(figure, path)
