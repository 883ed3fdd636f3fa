"""Runs real Robocode, headless: Debian's package `robocode`, on a Java 17 JDK."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

_JAR = Path("/usr/share/java/robocode.jar")
_SAMPLES = Path("/usr/share/games/robocode/robots/sample")
_REFEREE = Path(__file__).with_name("Referee.java")
_JAVA_OPTIONS = (
    *("-Xmx512M", "-XX:+UseSerialGC", "-XX:+DisableExplicitGC", "-Djava.awt.headless=true"),
    *("--add-opens", "java.base/sun.net.www.protocol.jar=ALL-UNNAMED"),
)
_TIMEOUT_SECONDS = 600


class Pace(NamedTuple):
    """For each CPU-second."""

    rounds: float
    ticks: float


def find_jdk() -> Path | None:
    """The JDK's `bin` folder, if Robocode can run. Its security manager needs Java 17."""
    chosen = os.environ.get("ROBOCODE_JDK")
    homes = [Path(chosen)] if chosen else sorted(Path("/usr/lib/jvm").glob("java-17-*"))
    usable = [home / "bin" for home in homes if (home / "bin" / "javac").exists()]
    return usable[0] if usable and _JAR.exists() and _SAMPLES.is_dir() else None


def time_walls_against_fire(jdk: Path, rounds: int) -> Pace:
    """After as many rounds again to warm the JVM. Ticks include those played after a decision."""
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        shutil.copytree(_SAMPLES, home / "robots" / "sample")
        (home / "config").mkdir()
        # A set allowance for each tick, in nanoseconds, spares the engine's calibration.
        (home / "config" / "robocode.properties").write_text("robocode.cpu.constant=5000000\n")
        _run([jdk / "javac", "-cp", _JAR, "-d", home, _REFEREE], home)
        java: list[object] = [jdk / "java", *_JAVA_OPTIONS, f"-DWORKINGDIRECTORY={home}"]
        referee = ["-cp", f"{_JAR}{os.pathsep}{home}", "Referee", home, rounds, rounds]
        output = _run([*_on_one_core(), *java, *referee, "sample.Walls", "sample.Fire"], home)
    ticks, seconds = map(float, output.split()[-2:])
    return Pace(rounds / seconds, ticks / seconds)


def _on_one_core() -> list[object]:
    """The engine is fastest with its threads on one core, under batch scheduling."""
    if not (shutil.which("taskset") and shutil.which("chrt") and hasattr(os, "sched_getaffinity")):
        return []
    return ["taskset", "-c", min(os.sched_getaffinity(0)), "chrt", "-b", 0]


def _run(command: list[object], folder: Path) -> str:
    try:
        done = subprocess.run(
            [*map(str, command)],
            cwd=folder,
            capture_output=True,
            text=True,
            timeout=_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise OSError(f"Robocode did not finish in {_TIMEOUT_SECONDS} s") from None
    if done.returncode:
        raise OSError(f"Robocode failed: {done.stderr.strip()[-300:]}")
    return done.stdout
