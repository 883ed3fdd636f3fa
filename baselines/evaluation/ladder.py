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
from baselines.runs.folders import check_replaceable, run_in_folder, run_name, slug
from baselines.runs.jobs import run_jobs
from baselines.runs.journal import Journal
from baselines.stats import Estimate, interval_of, mean_of, scaled
from gym_gridwar.errors import JarError, MissingExtraError, RobocodeError
from gym_gridwar.tanks.match import Match
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.robocode.robots import PACKING_ADVICE, JarRobot, SampleRobot
from gym_gridwar.tanks.robocode.roster import RobocodeRoster, breakdown
from gym_gridwar.tanks.seats.roster import Roster
from gym_gridwar.utils.checks import (
    as_list,
    check_bool,
    check_int,
    printable,
    short_repr,
    to_scalar,
)
from gym_gridwar.utils.files import PathLike, expand_path, write_text
from gym_gridwar.utils.schema import BoundedFloat

ROUNDS = 35  # The length of one of the league's battles.
_DUEL = Field(2)
_SHORT_BATTLE = 3  # The rounds that the check before resuming plays against most opponents.
_JOURNAL_FILE, _REPORT_FILE, _PLOT_FILE = "ladder.journal", "report.json", "ladder.png"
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
            docs/guides/robocode.md.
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
    time_limit: bool = False,
    executor: Executor | None = None,
    journal: PathLike | None = None,
    out: PathLike | None = None,
    out_parent: PathLike | None = None,
    progress: bool = False,
) -> LadderResults:
    """Measure a tank against real robots, in real Robocode. See docs/guides/robocode.md.

    Args:
        tank: Anything that `make` takes, or a robot's jar.
        jars: A robot's jar, a folder of jars, or a list of jars and folders.
        battles: The number of battles against each robot.
        rounds: The number of rounds in a battle.
        seed: The seed of the starting positions, the shuffles and the robots' `Math.random`.
        time_limit: Give a robot only as much time for a turn as Robocode itself allows, instead of
            50 ms. The results then depend on the machine and its load.
        executor: A `concurrent.futures.Executor` that plays the robots in parallel.
        journal: A file that stores each robot's result, so the run can resume, even with more jars.
        out: The run's folder, for the report, the plot and by default the journal.
        out_parent: If `out` is None, the run gets a new folder here, unless it can resume an
            unfinished run.
        progress: Report a resumption on standard error, and show a bar if that is a terminal.
    """
    roster = RobocodeRoster([tank], _DUEL, 1)
    sizes: dict[str, Any] = {
        "battles": check_int("battles", battles, 1),
        "rounds": check_int("rounds", rounds, 1, 10**9),
        "seed": check_int("seed", seed, 0),
    }
    if check_bool("time_limit", time_limit):
        sizes["time_limit"] = True
    settings = {"tank": [player.identity_for_resume() for player in roster.players], **sizes}
    opponents, failed = _load_opponents(jars)
    name = roster.seat_names[0]
    label = slug(Path(tank if isinstance(tank, str) else name).name)
    total_rounds = sizes["battles"] * sizes["rounds"]
    play = partial(_play_against, tank, sizes["rounds"], sizes["seed"], time_limit)

    def is_complete(entry: _Entry) -> bool:
        return len(entry.scores) == total_rounds and not entry.failure

    def is_reproduced(entry: _Entry) -> bool:
        if entry.job not in opponents:
            return False
        opponent = opponents[opponents.index(entry.job)]
        replayed = play(opponent, _SHORT_BATTLE)
        return np.array_equal(replayed.scores[:total_rounds], entry.scores[:_SHORT_BATTLE])

    checks: dict[str, Any] = {"is_valid": is_complete, "should_store": is_complete}
    if not isinstance(roster.players[0], JarRobot | SampleRobot):  # The settings identify those.
        checks |= {"probe": partial(_probe, tank, sizes["rounds"]), "is_reproduced": is_reproduced}

    def run(folder: Path | None) -> LadderResults:
        if folder:
            check_replaceable(folder / _REPORT_FILE, "aps", _PLOT_FILE)
        path = journal or (folder and folder / _JOURNAL_FILE)
        if progress and path and expand_path(path).exists():
            print(f"Resuming from {printable(str(path))}", file=sys.stderr)
        entries = run_jobs(
            partial(play, count=total_rounds),
            opponents,
            executor,
            journal=Journal(path, settings, _Entry, **checks) if path else None,
            progress=progress,
            unit="robots",
            label=attrgetter("name"),
        )
        results = _summarise(name, entries, failed, folder)
        if folder:
            _write_report(results, folder, sizes)
        return results

    default = None if out_parent is None else expand_path(out_parent) / run_name(label, settings)
    return run_in_folder(run, out, default, _REPORT_FILE)


def _summarise(
    name: str, entries: list[_Entry], bad_jars: dict[str, str], folder: Path | None
) -> LadderResults:
    against, troubles, failed = {}, {}, dict(bad_jars)
    for entry in entries:
        tank_troubles, robot_troubles = entry.troubles
        if entry.failure:
            failed[entry.name] = entry.failure
        elif trouble := breakdown(robot_troubles, len(entry.scores)):
            failed[entry.name] = f"{entry.name}: it {trouble}"
        else:
            share = share_of(np.array(entry.scores), 0, len(entry.scores))
            against[entry.name] = scaled(share, 100)
            if messages := [*robot_troubles, *(f"the tank {text}" for text in tank_troubles)]:
                troubles[entry.name] = messages
    if not against:
        raise ValueError(next(iter(failed.values())))
    aps = mean_of([*against.values()])
    rank = approximate_rank(aps.mean, against)
    return LadderResults(name, aps, against, rank, troubles, failed, folder)


def _write_report(results: LadderResults, folder: Path, sizes: dict[str, int]) -> None:
    write_text(folder / _REPORT_FILE, json.dumps(results.report() | sizes, indent=1) + "\n")
    try:
        plot_ladder(results, folder / _PLOT_FILE)
    except MissingExtraError as error:
        warnings.warn(f"no plots: {error}", stacklevel=2)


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


def _play_against(
    tank: Any, rounds: int, seed: int, time_limit: bool, opponent: _Opponent, count: int
) -> _Entry:
    """Play `count` rounds against one robot, in battles of `rounds` rounds.

    Each robot has its own JVM and its own starts, so that the other robots cannot affect it.
    """
    seed = seed << 32 | zlib.crc32(opponent.digest.encode())
    roster = RobocodeRoster(
        [tank, opponent.robot], _DUEL, rounds, watched=False, warns=False, time_limit=time_limit
    )
    try:
        with closing(roster):
            match = Match(roster, _DUEL, rounds, seed)
            scores: Any = [match.play_round().scores for _ in range(count)]
    except (JarError, RobocodeError) as error:
        return _Entry(opponent.name, opponent.digest, [], ([], []), str(error))
    troubles = roster.troubles_in(0), roster.troubles_in(1)
    return _Entry(opponent.name, opponent.digest, scores, troubles)


def _probe(tank: Any, rounds: int) -> list[list[float]]:
    """Return the length and the scores of some rounds in our own engine, which is deterministic.

    The first battle is as long as the ladder's, since a tank may learn from round to round.
    """
    results = []
    for opponent, count in (
        ("walls", ROUNDS),
        ("spinbot", _SHORT_BATTLE),
        ("ramfire", _SHORT_BATTLE),
    ):
        match = Match(Roster([tank, opponent]), _DUEL, rounds, seed=0)
        results += [match.play_round() for _ in range(min(count, rounds))]
    return [[result.ticks, *result.scores] for result in results]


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
