"""Tanks against real robots, and how well their scores against `sparring` predict that."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import baselines
from baselines.evaluation.ladder import ROUNDS, LadderResults, ladder
from baselines.figures import escape_math, new_figure, save
from baselines.robocode.rumble import SAMPLE
from baselines.runs.jobs import run_jobs
from baselines.stats import Estimate, interval_of, rate
from gym_gridwar.tanks.opponents.sparring.traits import TEST
from gym_gridwar.utils.checks import printable
from gym_gridwar.utils.files import PathLike

_MAX_LABELLED_ROBOTS = 80
_LABEL_HEIGHT = 2.6  # In points of APS.


class TransferScores(NamedTuple):
    """A tank's scores against opponents that it was not made for."""

    sparring: Estimate  # The APS against members of the test split.
    ladder: LadderResults


def measure_transfer(
    tank: str,
    jars: PathLike,
    members: int,
    journals: Path | None,
    executor: Executor | None,
    progress: bool,
) -> TransferScores:
    """Play `tank` against the robots in `jars`, and the first `members` of the test split."""
    journal = journals / f"{tank}.journal" if journals else None
    results = ladder(tank, jars, executor=executor, journal=journal, progress=progress)
    play = partial(score_against_member, tank)
    shares = run_jobs(play, TEST[:members], executor, progress=progress, unit="members")
    return TransferScores(rate(shares, ROUNDS, 100), results)


def score_against_member(tank: object, member: int) -> float:
    """Return the tank's percentage of the points in one league battle against a sparring member."""
    results = baselines.battle([tank, f"sparring-{member}"], battles=1, rounds=ROUNDS, seed=member)
    return 100 * results.score_share[0].mean


def rank_correlation(tanks: Sequence[TransferScores]) -> float:
    """Return Spearman's correlation of the two scores, or NaN if either is the same for all."""
    scores = np.array([(tank.sparring.mean, tank.ladder.aps.mean) for tank in tanks])
    ranks = np.sign(scores[:, None] - scores[None]).sum(axis=1)  # Ties share a rank.
    with np.errstate(invalid="ignore"):
        return float(np.corrcoef(ranks.T)[0, 1])


def plot_transfer(tanks: Mapping[str, TransferScores], path: PathLike) -> None:
    points = {name: (tank.sparring.mean, tank.ladder.aps.mean) for name, tank in tanks.items()}
    figure = new_figure(6, 5)
    axes = figure.subplots()
    axes.plot([0, 100], [0, 100], color="0.8", linewidth=1)
    axes.plot(*zip(*points.values(), strict=True), "o", color="#0072B2", markersize=4.5)
    label_y, line = -_LABEL_HEIGHT, {"arrowstyle": "-", "color": "0.7"}
    for name, (x, y) in sorted(points.items(), key=lambda item: item[1][1]):
        label_y = max(y - 3, label_y + _LABEL_HEIGHT)
        position = max(x, label_y) + 8, label_y
        axes.annotate(name, (x, y), position, fontsize=8, va="center", arrowprops=line)
    correlation = rank_correlation([*tanks.values()])
    axes.set(xlim=(0, 100), ylim=(-3, 100), title=f"Rank correlation {correlation:.2f}")
    axes.set(xlabel="APS against sparring's test split", ylabel="APS on the ladder, in Robocode")
    save(figure, path)


def plot_ladder(results: LadderResults, path: PathLike) -> None:
    """Plot a tank's share of the points against each robot. It needs the `plots` extra.

    Args:
        results: What `ladder` returned.
        path: A `.png`, `.svg` or `.pdf` file.
    """
    rows, shares = range(len(results.against)), results.against.values()
    figure = new_figure(7.5, 1.4 + 0.22 * min(len(rows), _MAX_LABELLED_ROBOTS))
    axes = figure.subplots()
    errors = [[abs(interval_of(share)[side] - share.mean) for share in shares] for side in (0, 1)]
    colours = ["#E69F00" if name in results.troubles else "#0072B2" for name in results.against]
    axes.barh(rows, [share.mean for share in shares], xerr=errors, color=colours, ecolor="0.3")
    axes.axvline(50, color="0.6", linewidth=1, zorder=0)
    axes.axvline(results.aps.mean, color="#D55E00", linestyle="--")
    if len(rows) <= _MAX_LABELLED_ROBOTS:
        axes.set_yticks(rows, [*map(_robot_label, results.against)], fontsize=8)
    note = "; orange if the robot had trouble" if results.troubles else ""
    axes.set(xlim=(0, 100), ylim=(len(rows) - 0.4, -0.6), xlabel=f"share of the points, %{note}")
    rank = f", about rank {results.rank}" if results.rank else ""
    figure.suptitle(f"{escape_math(printable(results.name))[:50]}: APS {results.aps.text(1)}{rank}")
    save(figure, path)


def _robot_label(robot: str) -> str:
    rank = f" (rank {SAMPLE[robot]})" if robot in SAMPLE else ""
    return escape_math(printable(robot))[:40] + rank
