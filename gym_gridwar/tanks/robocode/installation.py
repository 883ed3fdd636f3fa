"""Finds Robocode, and a JDK in which its security manager works."""

import functools
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gym_gridwar.utils.files import expand_path

INSTALL_HINT = "apt-get install robocode openjdk-17-jdk-headless"
OLDEST_JAVA, NEWEST_JAVA = 11, 23  # Java 24 has no security manager.
_DEBIAN_HOME, _DEBIAN_JAR = Path("/usr/share/games/robocode"), Path("/usr/share/java/robocode.jar")
_JDKS = Path("/usr/lib/jvm")
_JDK_ADVICE = f"set ROBOCODE_JDK to a JDK {OLDEST_JAVA} to {NEWEST_JAVA}, or run {INSTALL_HINT}"


class NotInstalledError(ValueError):
    """Robocode cannot run here."""


class Installation(NamedTuple):
    jdk: Path  # The JDK's `bin` folder.
    java: int  # The major version.
    class_path: str
    home: Path

    def __str__(self) -> str:
        return f"Robocode in {self.home}, on Java {self.java} in {self.jdk.parent}"


def find_installation() -> Installation:
    """Return the installation that `ROBOCODE_HOME` and `ROBOCODE_JDK` name, or the system's."""
    home, jars = _find_robocode()
    jdk = _find_jdk()
    return Installation(jdk, _java_version(jdk), os.pathsep.join(map(str, jars)), home)


def compile_java(jdk: Path, sources: Sequence[Path], out: Path, release: int = OLDEST_JAVA) -> None:
    jars = os.pathsep.join(map(str, _find_robocode()[1]))
    command = [jdk / "javac", "-J-XX:TieredStopAtLevel=1", "--release", release, "-nowarn"]
    command += ["-proc:none", "-cp", jars, "-d", out, *sources]
    process = subprocess.run([*map(str, command)], capture_output=True, text=True, errors="replace")
    if process.returncode:
        raise OSError(f"{jdk / 'javac'} failed: {' '.join(process.stderr.split())[:300]}")


def _find_robocode() -> tuple[Path, list[Path]]:
    configured = os.environ.get("ROBOCODE_HOME")
    home = expand_path(configured).resolve() if configured else _DEBIAN_HOME
    if (home / "libs" / "robocode.jar").is_file():
        return home, sorted((home / "libs").glob("*.jar"))
    if home != _DEBIAN_HOME:
        raise NotInstalledError(f"ROBOCODE_HOME: {home} has no libs/robocode.jar")
    if not _DEBIAN_JAR.exists():
        raise NotInstalledError(
            f"engine: real Robocode is not installed; set ROBOCODE_HOME, or run {INSTALL_HINT}"
        )
    return home, [_DEBIAN_JAR]


def _find_jdk() -> Path:
    if jdk_home := os.environ.get("ROBOCODE_JDK"):
        folders = [expand_path(jdk_home).absolute() / "bin"]
    else:
        folders = [*sorted(_JDKS.glob("java-17-*/bin")), *sorted(_JDKS.glob("*/bin"))]
        if java_home := os.environ.get("JAVA_HOME"):
            folders.append(Path(java_home, "bin"))
        if javac := shutil.which("javac"):
            folders.append(Path(javac).resolve().parent)
    if not (jdks := [folder for folder in folders if shutil.which("javac", path=folder)]):
        problem = (
            f"ROBOCODE_JDK: {jdk_home} has no bin/javac" if jdk_home else "engine: there is no JDK"
        )
        raise NotInstalledError(f"{problem}, and Robocode needs Java; {_JDK_ADVICE}")
    for jdk in jdks:
        if OLDEST_JAVA <= _java_version(jdk) <= NEWEST_JAVA:
            return jdk
    version = _java_version(jdks[0])
    reason = "has no security manager to hold robots" if version > NEWEST_JAVA else "is too old"
    fault = f"is Java {version}, which {reason}" if version else "does not run"
    raise NotInstalledError(f"the JDK in {jdks[0].parent} {fault}; {_JDK_ADVICE}")


@functools.lru_cache(maxsize=32)
def _java_version(jdk: Path) -> int:
    """Return the JDK's major version, or 0 if it does not run."""
    try:
        output = subprocess.run([jdk / "java", "-version"], capture_output=True).stderr
    except OSError:
        return 0
    match = re.search(rb'version "(?:1\.)?(\d+)', output)
    return int(match[1]) if match else 0
