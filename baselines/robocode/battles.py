"""Battles in the real engine, between sample robots, robot jars and exported policies."""

import re
import shutil
import warnings
import zipfile
import zlib
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from baselines.robocode.engine import INSTALL_HINT, BattleSettings, find_jdk, referee, robocode_home
from baselines.robocode.export import build_jar, duel_network
from baselines.robocode.java_source import java_source
from gym_gridwar._util.checks import real_number, whole_number
from gym_gridwar._util.files import path_of
from gym_gridwar.tanks import SAMPLE_ROBOTS
from gym_gridwar.tanks.match import RoundResult

_SPELLINGS = {
    "sittingduck": "SittingDuck",
    "spinbot": "SpinBot",
    "trackfire": "TrackFire",
    "ramfire": "RamFire",
}
_LONGEST_PROPERTIES = 1 << 16


def play_in_robocode(
    players: Sequence[Any],
    settings: BattleSettings,
    after_battle: Callable[[list[RoundResult]], None],
) -> float:
    """Returns the CPU-seconds of the battles."""
    jdk = find_jdk()
    if jdk is None:
        raise ValueError(f"engine: real Robocode is not installed; run {INSTALL_HINT}")
    for side in settings.field:
        whole_number("field, in Robocode", side, 400, 5000)
    real_number("cooling, in Robocode", settings.cooling, 0.1, 10)
    rounds: list[RoundResult] = []
    troubles: dict[str, str] = {}
    seconds = 0.0
    with robocode_home(jdk) as home:
        robots = [_install(jdk, home / "robots", seat, each) for seat, each in enumerate(players)]
        for kind, *words in referee(jdk, home, robots, settings):
            if kind == "round":
                rounds.append(RoundResult(int(words[0]), int(words[1]), [*map(float, words[2:])]))
            elif kind == "battle":
                after_battle(rounds)
                rounds, seconds = [], seconds + float(words[1])
            elif kind == "said" and re.search(
                r"skipped turn|Exception|Error|disabled", " ".join(words)
            ):
                troubles.setdefault(robots[int(words[0])], " ".join(words[1:]))
    for robot, trouble in troubles.items():
        warnings.warn(f"in Robocode, {robot} had trouble: {trouble[:200]}", stacklevel=3)
    return seconds


def _install(jdk: Path, folder: Path, seat: int, player: Any) -> str:
    """Its name in Robocode."""
    if isinstance(player, str) and (sample := player.strip().lower()) in SAMPLE_ROBOTS:
        return f"sample.{_SPELLINGS.get(sample, sample.title())}"
    if isinstance(player, str | PathLike) and Path(player).suffix.lower() == ".jar":
        robot, target = _robot_in(path_of(player)), folder / f"seat{seat}.jar"
        for other in folder.glob("seat*.jar"):
            if _robot_in(other) == robot:
                if other.read_bytes() != path_of(player).read_bytes():
                    raise ValueError(f"{player}: another jar also holds {robot}; rename one robot")
                return robot
        shutil.copyfile(path_of(player), target)
        return robot
    name, target = f"gridwar.exported.Seat{seat}", folder / f"seat{seat}.jar"
    build_jar(jdk, java_source(duel_network(player), name), name, target)
    return _robot_in(target)


def _robot_in(path: Path) -> str:
    try:
        with zipfile.ZipFile(path) as jar:
            entries = [name for name in jar.namelist() if name.endswith(".properties")]
            texts = [jar.open(name).read(_LONGEST_PROPERTIES).decode("latin-1") for name in entries]
    except OSError as error:
        raise ValueError(f"{path}: cannot read it as a jar: {error.strerror}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError):
        raise ValueError(f"{path}: damaged, or not a jar") from None
    found = [re.search(r"^robot\.classname\s*=\s*([A-Za-z_][\w.]*)\s*$", t, re.M) for t in texts]
    robots = [match[1] for match in found if match]
    if len(robots) != 1:
        raise ValueError(f"{path}: it holds {len(robots)} robots; use a jar with one")
    return robots[0]
