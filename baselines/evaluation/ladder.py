"""A tank against real robots, one by one, as in Robocode's league."""

import os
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
from baselines.robocode.rumble import SAMPLE, approximate_rank
from baselines.runs.jobs import run_jobs
from baselines.runs.journal import Journal
from baselines.stats import Estimate, mean_of, scaled
from gym_gridwar.errors import JarError, RobocodeError
from gym_gridwar.tanks.match import Match
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.robocode.robots import JarRobot
from gym_gridwar.tanks.robocode.roster import RobocodeRoster
from gym_gridwar.utils.checks import as_list, check_int, short_repr, to_scalar
from gym_gridwar.utils.files import PathLike, expand_path
from gym_gridwar.utils.schema import BoundedFloat

ROUNDS = 35  # The length of one of the league's battles.
_DUEL = Field(2)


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
        failed: The reason for each robot that could not play. Those robots do not count.
    """

    name: str
    aps: Estimate
    against: dict[str, Estimate]
    rank: int | None
    troubles: dict[str, list[str]]
    failed: dict[str, str]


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
        progress: Show a progress bar, if standard error is a terminal.
    """
    settings = ladder_settings(tank, battles, rounds, seed)
    opponents, failed = _load_opponents(jars)
    total_rounds = settings["battles"] * settings["rounds"]

    def is_complete(entry: _Entry) -> bool:
        return len(entry.scores) == total_rounds and not entry.failure

    entries = run_jobs(
        partial(_play_against, tank, settings),
        opponents,
        executor,
        journal=Journal(journal, settings, _Entry, is_complete, is_complete) if journal else None,
        progress=progress,
        unit="robots",
        label=attrgetter("name"),
    )
    failed |= {entry.name: entry.failure for entry in entries if entry.failure}
    if not (played := [entry for entry in entries if not entry.failure]):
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
    name = RobocodeRoster([tank], _DUEL, 1).seat_names[0]
    return LadderResults(name, aps, against, approximate_rank(aps.mean, against), troubles, failed)


def ladder_settings(tank: Any, battles: int, rounds: int, seed: int) -> dict[str, Any]:
    """Return the settings that must match for a run to resume from a journal."""
    players = RobocodeRoster([tank], _DUEL, 1).players
    return {
        "tank": [player.identity_for_resume() for player in players],
        "battles": check_int("battles", battles, 1),
        "rounds": check_int("rounds", rounds, 1, 10**9),
        "seed": check_int("seed", seed, 0),
    }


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
        raise ValueError(f"{location}: this folder has no .jar file")
    return jars


def _play_against(tank: Any, settings: dict[str, Any], opponent: _Opponent) -> _Entry:
    """Play one robot in its own JVM and with its own starts, so the others cannot affect it."""
    rounds, seed = settings["rounds"], settings["seed"] << 32 | zlib.crc32(opponent.digest.encode())
    roster = RobocodeRoster([tank, opponent.robot], _DUEL, rounds, watched=False, warns=False)
    try:
        with closing(roster):
            match = Match(roster, _DUEL, rounds, seed)
            scores: Any = [match.play_round().scores for _ in range(settings["battles"] * rounds)]
    except (JarError, RobocodeError) as error:
        return _Entry(opponent.name, opponent.digest, [], ([], []), str(error))
    troubles = roster.troubles_in(0), roster.troubles_in(1)
    return _Entry(opponent.name, opponent.digest, scores, troubles)
