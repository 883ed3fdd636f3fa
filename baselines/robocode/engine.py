"""Runs real Robocode, headless: Debian's package `robocode`, on a Java 17 JDK."""

import math
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

JAR = Path("/usr/share/java/robocode.jar")
INSTALL_HINT = "apt-get install robocode openjdk-17-jdk-headless"
_SAMPLES = Path("/usr/share/games/robocode/robots/sample")
_REFEREE = Path(__file__).with_name("Referee.java")
_JAVA_OPTIONS = (
    *("-Xmx512M", "-XX:+UseSerialGC", "-XX:+DisableExplicitGC", "-Djava.awt.headless=true"),
    *("--add-opens", "java.base/sun.net.www.protocol.jar=ALL-UNNAMED"),
)


class BattleSettings(NamedTuple):
    battles: int = 1
    rounds: int = 1
    seed: int = 0
    field: tuple[int, int] = (800, 600)
    cooling: float = 0.1
    inactivity: int = 450
    starts: Sequence[tuple[float, float, float]] = ()  # Headings are radians.
    # Before a robot loses its turn. Generous, so that a busy machine changes no result.
    tick_seconds: float = 0.05


class Pace(NamedTuple):
    """For each CPU-second."""

    rounds: float
    ticks: float


def find_jdk() -> Path | None:
    """The JDK's `bin` folder, if Robocode can run. Its security manager needs Java 17."""
    chosen = os.environ.get("ROBOCODE_JDK")
    homes = [Path(chosen)] if chosen else sorted(Path("/usr/lib/jvm").glob("java-17-*"))
    usable = [home / "bin" for home in homes if (home / "bin" / "javac").exists()]
    return usable[0] if usable and JAR.exists() and _SAMPLES.is_dir() else None


def compile_java(jdk: Path, sources: Sequence[Path], out: Path, release: int = 17) -> None:
    command = [jdk / "javac", "--release", release, "-cp", JAR, "-d", out, *sources]
    done = subprocess.run([*map(str, command)], capture_output=True, text=True)
    if done.returncode:
        raise OSError(f"javac failed: {done.stderr.strip()[:300]}")


@contextmanager
def robocode_home(jdk: Path) -> Iterator[Path]:
    """A fresh installation with the sample robots. Add others to its folder `robots`."""
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        shutil.copytree(_SAMPLES, home / "robots" / "sample")
        (home / "config").mkdir()
        compile_java(jdk, [_REFEREE], home)
        yield home


def referee(
    jdk: Path, home: Path, robots: Sequence[str], settings: BattleSettings
) -> Iterator[list[str]]:
    """The words of each line that `Referee.java` prints."""
    # A set allowance also spares the engine's calibration.
    allowance = f"robocode.cpu.constant={round(settings.tick_seconds * 1e9)}\n"
    (home / "config" / "robocode.properties").write_text(allowance)
    properties = settings._asdict() | {
        "seed": settings.seed * 1_000_003 % 2**62,
        "field": ",".join(map(str, settings.field)),
        "starts": ",".join(f"{x},{y},{math.degrees(heading)}" for x, y, heading in settings.starts),
    }
    command = [
        *(*_on_one_core(), jdk / "java", *_JAVA_OPTIONS, f"-DWORKINGDIRECTORY={home}"),
        *(f"-Dreferee.{name}={value}" for name, value in properties.items()),
        *("-cp", f"{JAR}{os.pathsep}{home}", "Referee", *robots),
    ]
    finished = 0
    with (
        (home / "errors.txt").open("w+", errors="replace") as errors,
        subprocess.Popen(
            [*map(str, command)],
            cwd=home,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            errors="replace",
        ) as java,
    ):
        try:
            for words in filter(None, map(str.split, java.stdout or ())):
                if words[0] == "error":
                    raise OSError(f"Robocode failed: {' '.join(words[1:])[:300]}")
                finished += words[0] == "battle"
                yield words
        finally:
            java.kill()
        if finished != settings.battles:
            errors.seek(0)
            raise OSError(f"Robocode failed: {errors.read().strip()[-300:]}")


def time_walls_against_fire(jdk: Path, rounds: int) -> Pace:
    """After as many rounds again to warm the JVM. Ticks include those played after a decision."""
    with robocode_home(jdk) as home:
        settings = BattleSettings(2, rounds, tick_seconds=0.005)
        *_, (_, ticks, seconds) = referee(jdk, home, ["sample.Walls", "sample.Fire"], settings)
    return Pace(rounds / float(seconds), int(ticks) / float(seconds))


def _on_one_core() -> list[object]:
    """The engine is fastest with its threads on one core, under batch scheduling."""
    if not (shutil.which("taskset") and shutil.which("chrt") and hasattr(os, "sched_getaffinity")):
        return []
    return ["taskset", "-c", min(os.sched_getaffinity(0)), "chrt", "-b", 0]
