"""A tank against real robots, one by one, as in Robocode's league."""

import json
import os
import sys
import warnings
import zlib
from collections import Counter
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from baselines.evaluation.battles import share_of
from baselines.figures import escape_math, new_figure, save
from baselines.robocode.rumble import SAMPLE, approximate_rank
from baselines.runs.folders import make_run_folder, run_name, slug
from baselines.runs.jobs import run_jobs
from baselines.runs.journal import Journal
from baselines.stats import Estimate, interval_of, mean_of, scaled
from gym_gridwar.errors import JarError, MissingExtraError, RobocodeError
from gym_gridwar.tanks.match import Match
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.robocode.robots import PACKING_ADVICE, JarRobot
from gym_gridwar.tanks.robocode.roster import RobocodeRoster, breakdown
from gym_gridwar.utils.checks import as_list, check_int, printable, short_repr, to_scalar
from gym_gridwar.utils.files import PathLike, expand_path, write_text
from gym_gridwar.utils.schema import BoundedFloat

ROUNDS = 35  # The length of one of the league's battles.
_DUEL = Field(2)
_JOURNAL_FILE = "ladder.journal"
_REPORT_FORMAT = 1
_MAX_LABELLED_ROBOTS = 80


@dataclass(frozen=True)
class LadderResults:
    """Robots are keyed by their jars' names. Intervals are over rounds, against these robots.

    Attributes:
        name: The tank's name.
        aps: The average percentage score, which is the mean of `against`.
        against: The tank's percentage of the points against each robot.
        rank: The approximate rank in RoboRumble. None unless the robots are the sample of 24 in
            docs/robocode.md.
        troubles: Messages on how a robot skipped turns, hung, crashed or was disabled. Those rounds
            count.
        failed: The reason for each robot that could not load, or that crashed, hung or was disabled
            in most of its rounds. Those robots do not count.
        folder: The folder with the run's report, if it has one.
    """

    name: str
    aps: Estimate
    against: dict[str, Estimate]
    rank: int | None
    troubles: dict[str, list[str]]
    failed: dict[str, str]
    folder: Path | None = None

    def report(self) -> dict[str, Any]:
        """Return the results as `report.json` holds them."""
        return {
            "format": _REPORT_FORMAT,
            "tank": self.name,
            "aps": self.aps.mean,
            "aps_interval": [self.aps.low, self.aps.high],
            "rank": self.rank,
            "against": {name: share.mean for name, share in self.against.items()},
            "troubles": self.troubles,
            "failed": self.failed,
        }


@dataclass(frozen=True)
class _Opponent:
    name: str
    digest: str
    robot: JarRobot | None = field(default=None, compare=False)


@dataclass(frozen=True)
class _Entry:
    name: str
    digest: str
    scores: list[tuple[BoundedFloat, BoundedFloat]]  # For each round, the tank's and the robot's.
    troubles: tuple[list[str], list[str]]
    failure: str = ""

    @property
    def job(self) -> _Opponent:
        return _Opponent(self.name, self.digest)


def ladder(
    tank: Any,
    jars: Any,
    *,
    battles: int = 1,
    rounds: int = ROUNDS,
    seed: int = 0,
    executor: Executor | None = None,
    journal: PathLike | None = None,
    out: PathLike | None = None,
    out_parent: PathLike | None = None,
    progress: bool = False,
) -> LadderResults:
    """Measure a tank against real robots, in real Robocode. See docs/robocode.md.

    Args:
        tank: Anything that `make` takes, or a robot's jar.
        jars: A robot's jar, a folder of jars, or a list of jars and folders.
        battles: The number of battles against each robot.
        rounds: The number of rounds in a battle.
        seed: The seed of the starting positions, the shuffles and the robots' `Math.random`.
        executor: A `concurrent.futures.Executor` that plays the robots in parallel.
        journal: A file that stores each robot's result, so the run can resume, even with more jars.
        out: The run's folder, for the report, the plot and by default the journal.
        out_parent: If `out` is None, the run's folder is made here and named by its settings.
        progress: Report a resumption on standard error, and show a bar if that is a terminal.
    """
    roster = RobocodeRoster([tank], _DUEL, 1)
    sizes: dict[str, Any] = {
        "battles": check_int("battles", battles, 1),
        "rounds": check_int("rounds", rounds, 1, 10**9),
        "seed": check_int("seed", seed, 0),
    }
    settings = {"tank": [player.identity_for_resume() for player in roster.players], **sizes}
    opponents, failed = _load_opponents(jars)
    name = roster.seat_names[0]
    label = slug(Path(tank if isinstance(tank, str) else name).name)
    folder = make_run_folder(out, out_parent, run_name(label, settings))
    if folder and not journal:
        journal = folder / _JOURNAL_FILE
    if progress and journal and expand_path(journal).exists():
        print(f"Resuming from {printable(str(journal))}", file=sys.stderr)
    total_rounds = sizes["battles"] * sizes["rounds"]

    def is_complete(entry: _Entry) -> bool:
        return len(entry.scores) == total_rounds and not entry.failure

    entries = run_jobs(
        partial(_play_against, tank, **sizes),
        opponents,
        executor,
        journal=Journal(journal, settings, _Entry, is_complete, is_complete) if journal else None,
        progress=progress,
        unit="robots",
        label=attrgetter("name"),
    )
    for entry in entries:
        if entry.failure:
            failed[entry.name] = entry.failure
        elif trouble := breakdown(entry.troubles[1], total_rounds):
            failed[entry.name] = f"{entry.name}: it {trouble}"
    if not (played := [entry for entry in entries if entry.name not in failed]):
        raise ValueError(next(iter(failed.values())))
    against = {
        entry.name: scaled(share_of(np.array(entry.scores), 0, total_rounds), 100)
        for entry in played
    }
    troubles = {
        entry.name: [*entry.troubles[1], *(f"the tank {message}" for message in entry.troubles[0])]
        for entry in played
        if any(entry.troubles)
    }
    aps = mean_of([*against.values()])
    rank = approximate_rank(aps.mean, against)
    results = LadderResults(name, aps, against, rank, troubles, failed, folder)
    if folder:
        write_text(folder / "report.json", json.dumps(results.report() | sizes, indent=1) + "\n")
        if out is None and not failed:
            # A journal cannot detect a change in a policy's code, so the next run starts afresh.
            (folder / _JOURNAL_FILE).unlink(missing_ok=True)
        try:
            plot_ladder(results, folder / "ladder.png")
        except MissingExtraError as error:
            warnings.warn(f"no plots: {error}", stacklevel=2)
    return results


def _load_opponents(jars: Any) -> tuple[list[_Opponent], dict[str, str]]:
    """Return the opponents, with the sample's first by rank, and the error of each bad jar."""
    locations = [jars] if isinstance(to_scalar(jars), str | os.PathLike) else as_list(jars)
    if not locations:
        raise ValueError(f"jars: found {short_repr(jars)}; use a jar, a folder, or a list of those")
    paths = {path.resolve(): path for location in locations for path in _jars_at(location)}
    opponents, failed, counts = [], {}, Counter[str]()
    for path in sorted(paths.values(), key=lambda path: SAMPLE.get(path.stem, np.inf)):
        counts[path.stem] += 1
        name = path.stem if counts[path.stem] == 1 else f"{path.stem}#{counts[path.stem]}"
        try:
            robot = JarRobot(path)
            opponents.append(_Opponent(name, robot.digest, robot))
        except JarError as error:
            failed[name] = str(error)
    return opponents, failed


def _jars_at(location: PathLike) -> list[Path]:
    if not (path := expand_path(location)).exists():
        raise ValueError(f"{location}: there is no such jar or folder")
    if not path.is_dir():
        return [path]
    if not (jars := sorted(path.glob("[!.]*.[jJ][aA][rR]"))):
        raise ValueError(f"{location}: this folder has no .jar file, and {PACKING_ADVICE}")
    return jars


def _play_against(tank: Any, opponent: _Opponent, battles: int, rounds: int, seed: int) -> _Entry:
    """Play one robot in its own JVM and with its own starts, so the others cannot affect it."""
    seed = seed << 32 | zlib.crc32(opponent.digest.encode())
    roster = RobocodeRoster([tank, opponent.robot], _DUEL, rounds, watched=False, warns=False)
    try:
        with closing(roster):
            match = Match(roster, _DUEL, rounds, seed)
            scores: Any = [match.play_round().scores for _ in range(battles * rounds)]
    except (JarError, RobocodeError) as error:
        return _Entry(opponent.name, opponent.digest, [], ([], []), str(error))
    troubles = roster.troubles_in(0), roster.troubles_in(1)
    return _Entry(opponent.name, opponent.digest, scores, troubles)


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
