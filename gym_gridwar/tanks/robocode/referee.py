"""One JVM that runs Robocode and our referee. Python talks to it through two pipes, not a port."""

import functools
import io
import os
import shutil
import subprocess
import sys
import tempfile
import weakref
import zipfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from gym_gridwar.errors import RobocodeError
from gym_gridwar.tanks.robocode.installation import Installation, compile_java, find_installation
from gym_gridwar.tanks.robocode.robots import JarRobot, RepositoryEntry, SampleRobot
from gym_gridwar.tanks.robot import Robot
from gym_gridwar.utils.checks import printable

_SOURCES = Path(__file__).with_name("java")
_PLAIN_RELAY, _ADVANCED_RELAY = "gridwar.relay.PlainRelay", "gridwar.relay.AdvancedRelay"
_RELAYS = (_PLAIN_RELAY, _ADVANCED_RELAY)
_CONFIG_FILE = "config/robocode.properties"
_LOG_NOISE = ("WARNING", "\t", "Picked up")
_OPENED = ("sun.net.www.protocol.jar", "java.lang", "java.lang.reflect")
_JAVA_OPTIONS = (
    *("-Xmx512M", "-XX:+UseSerialGC", "-XX:+DisableExplicitGC", "-Djava.awt.headless=true"),
    *("-XX:-UsePerfData", "-XX:+DisplayVMOutputToStderr", "-Xlog:disable", "-DNOSECURITY=false"),
    *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in _OPENED),
)


class Referee:
    """A running referee for a roster's `players`. `on_note` receives its text messages."""

    def __init__(
        self,
        players: Sequence[Any],
        settings: Mapping[str, float],
        on_note: Callable[[list[str]], None],
    ) -> None:
        self._installation, self._on_note = find_installation(), on_note
        self._home, self.owner = Path(tempfile.mkdtemp(prefix="gridwar-")).resolve(), os.getpid()
        running: list[subprocess.Popen[bytes]] = []
        self.close = weakref.finalize(self, _close, self.owner, self._home, running)
        try:
            _prepare_home(self._home, self._installation, players)
            if settings["limited"]:  # Robocode then measures the processor to set its limit.
                (self._home / _CONFIG_FILE).write_bytes(b"")
            running.append(java := self._launch({**settings, "players": len(players)}))
            self._input: Any = java.stdin
            self._output = io.BufferedReader(java.stdout)  # type: ignore[type-var]
            self._send(np.array(self._choose(players), np.float64).data)
        except BaseException:
            self.close()
            raise

    def exchange(self, request: memoryview, reply: memoryview) -> None:
        self._send(request)
        while (size := self._next_size()) < 0:
            self._on_note(self._note(-size))
        if self._output.readinto(reply[:size]) != size:
            raise self._failure()

    def _launch(self, settings: Mapping[str, float]) -> "subprocess.Popen[bytes]":
        jdk, java, class_path, _ = self._installation
        command = [
            *(jdk / "java", *_JAVA_OPTIONS),
            *(["-Djava.security.manager=allow"] if java > 11 else []),
            f"-DWORKINGDIRECTORY={self._home}",
            *(f"-Dreferee.{name}={value}" for name, value in settings.items()),
            *("-cp", f"{class_path}{os.pathsep}{self._home / 'referee'}", "Referee"),
        ]
        with (self._home / "errors.txt").open("wb") as errors:
            return subprocess.Popen(
                [*map(str, command)],
                bufsize=0,
                cwd=self._home,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                process_group=0,  # Ctrl-C is for Python alone.
            )

    def _choose(self, players: Sequence[Any]) -> list[int]:
        """Return, for each player, the index of its robot in the referee's list."""
        robots = []
        while (note := self._note(-self._next_size()))[0] != "ready":
            if note[0] == "found":
                robots.append(RepositoryEntry(*note[1:]))
            else:
                self._on_note(note)
        relays = {robot.class_name: robot for robot in robots if "relay.jar" in robot.location}
        if len(relays) != len(_RELAYS):
            raise self._failure(f"it cannot load our relay: {note[1]}")
        indices = []
        for player in players:
            if isinstance(player, SampleRobot | JarRobot):
                robot = player.choose(robots, note[1])
            else:
                is_plain = isinstance(player, Robot) and not player.advanced
                robot = relays[_PLAIN_RELAY if is_plain else _ADVANCED_RELAY]
            indices.append(robots.index(robot))
        return indices

    def _send(self, data: memoryview) -> None:
        with suppress(BrokenPipeError):  # The next read reports the cause.
            self._input.write(data)

    def _next_size(self) -> int:
        if len(head := self._output.read(4)) < 4:
            raise self._failure()
        return int.from_bytes(head, sys.byteorder, signed=True)

    def _note(self, size: int) -> list[str]:
        note = self._output.read(size).decode(errors="replace").split("\t")
        if note[0] == "error":
            raise self._failure(note[1])
        return note

    def _failure(self, cause: str = "") -> RobocodeError:
        with suppress(OSError):
            lines = (self._home / "errors.txt").read_text(errors="replace").splitlines()
            messages = [line for line in lines if not line.startswith(_LOG_NOISE)]
            cause = cause or " ".join(messages)[-300:]
        cause = cause[:400] or "Java has ended"
        return RobocodeError(printable(f"{self._installation}, failed: {cause}"))


def _close(owner: int, home: Path, running: "list[subprocess.Popen[bytes]]") -> None:
    if os.getpid() == owner:  # A forked process must not stop its parent's referee.
        for java in running:
            with java:
                java.kill()
        shutil.rmtree(home, ignore_errors=True)


def _prepare_home(home: Path, installation: Installation, players: Sequence[Any]) -> None:
    """Fill a fresh home folder for Robocode, so that the user's installation is only read."""
    for name, data in _our_files(installation).items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(data)
    samples = installation.home / "robots" / "sample"
    if samples.is_dir() and any(isinstance(player, SampleRobot) for player in players):
        shutil.copytree(samples, home / "robots" / "sample", copy_function=shutil.copyfile)
    for player in players:
        if isinstance(player, JarRobot):
            (home / "robots" / f"{player.digest}.jar").write_bytes(player.data)


@functools.lru_cache(maxsize=4)
def _our_files(installation: Installation) -> dict[str, bytes]:
    relay = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(relay, "w") as jar:
        compile_java(installation.jdk, sorted(_SOURCES.rglob("*.java")), Path(folder))
        files = {f"referee/{path.name}": path.read_bytes() for path in Path(folder).glob("*.class")}
        for name in _RELAYS:
            stem = name.replace(".", "/")
            jar.write(Path(folder, f"{stem}.class"), f"{stem}.class")
            jar.writestr(f"{stem}.properties", f"robot.classname={name}\nrobocode.version=1.9\n")
    config = b"robocode.cpu.constant=500000\n"  # This skips Robocode's CPU calibration.
    return files | {"robots/relay.jar": relay.getvalue(), _CONFIG_FILE: config}
