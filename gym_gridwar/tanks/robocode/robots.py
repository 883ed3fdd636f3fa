"""Robots that run inside Robocode: its samples, and those in jars."""

import hashlib
import io
import os
import re
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gym_gridwar.errors import JarError
from gym_gridwar.tanks.opponents import SAMPLE_ROBOTS
from gym_gridwar.tanks.robocode.installation import find_installation
from gym_gridwar.tanks.seats.roster import ExternalSeat
from gym_gridwar.utils.checks import to_scalar
from gym_gridwar.utils.files import expand_path

PACKING_ADVICE = (
    "a Java robot must be in a jar; pack its classes and its .properties file with "
    "`jar cf robot.jar -C FOLDER .`, or with Robocode's packager"
)
_MAX_JAR_BYTES, _MAX_UNPACKED_BYTES = 64 << 20, 1 << 30


class RepositoryEntry(NamedTuple):
    """A robot or team that Robocode has found in its robots folder."""

    kind: str  # "robot", "team", "sentry", or "broken" if its classes do not load.
    class_name: str
    location: str


class SampleRobot(ExternalSeat):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._class_name = f"sample.{name.strip().lower()}"

    def identity_for_resume(self) -> str:
        return self._class_name

    def choose(self, entries: Sequence[RepositoryEntry], errors: str) -> RepositoryEntry:
        for entry in entries:
            is_in_jar = ".jar" in Path(entry.location).name
            if entry.class_name.lower() == self._class_name and not is_in_jar:
                return entry
        raise ValueError(f"{self.name}: this installation of Robocode has no such sample robot")


class JarRobot(ExternalSeat):
    """A robot in a jar. It holds the jar's bytes, so that it can be sent to a remote worker."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        super().__init__(str(path))
        self._path, self.data = str(path), _read_jar(path)
        self.digest = hashlib.sha256(self.data).hexdigest()[:16]

    def identity_for_resume(self) -> str:
        return f"{Path(self._path).name}({self.digest})"

    def choose(self, entries: Sequence[RepositoryEntry], errors: str) -> RepositoryEntry:
        """Return the jar's only robot, or the robot that it is named for: `mine.Tank_1.0.jar`."""
        candidates = [entry for entry in entries if f"{self.digest}.jar" in entry.location]
        stem = f"{Path(self._path).stem}_".lower()
        named = [entry for entry in candidates if stem.startswith(f"{entry.class_name.lower()}_")]
        if named:
            best = max(named, key=lambda entry: (len(entry.class_name), entry.kind == "team"))
            candidates = [best]
        if any(entry.kind == "team" for entry in candidates):
            problem = "it is a team, and only single robots can play"
        elif len(candidates) > 1:
            names = sorted(entry.class_name for entry in candidates)
            problem = (
                f"it holds {len(candidates)} robots ({', '.join(names[:6])}); "
                f"name the file after the one to play, as in {names[0]}_1.0.jar"
            )
        elif not candidates or candidates[0].kind == "broken":
            problem = f"Robocode cannot load a robot from it: {_diagnose(self.data, errors)}"
        elif candidates[0].kind == "sentry":
            problem = "it is a border sentry, which takes no part in a battle's result"
        else:
            return candidates[0]
        raise JarError(f"{self._path}: {problem}")


def real_robot(spec: Any) -> SampleRobot | JarRobot | None:
    """Return the Java robot that `spec` names, or None for a tank of ours, which is relayed."""
    if isinstance(spec := to_scalar(spec), SampleRobot | JarRobot):
        return spec
    if isinstance(spec, str) and spec.strip().lower() in SAMPLE_ROBOTS:
        return SampleRobot(spec)
    return JarRobot(spec) if is_jar(spec) and not isinstance(spec, Mapping) else None


def is_jar(spec: Any) -> bool:
    """Return whether `spec` is the path of a jar, or a dict that holds such a path."""
    if isinstance(spec := to_scalar(spec), Mapping):
        return any(map(is_jar, spec.values()))
    return isinstance(spec, str | os.PathLike) and str(spec).lower().endswith(".jar")


def is_unpacked_robot(spec: Any) -> bool:
    """Return whether `spec` is the path of a folder, a class file or a Java source."""
    if not isinstance(spec := to_scalar(spec), str | os.PathLike) or not str(spec):
        return False
    return str(spec).endswith((".class", ".java")) or os.path.isdir(expand_path(spec))  # noqa: PTH112


def _diagnose(data: bytes, errors: str) -> str:
    """Return what to change in a jar that gave no robot. Robocode's `errors` seldom say."""
    with zipfile.ZipFile(io.BytesIO(data)) as jar:
        files = {name: jar.read(name) for name in jar.namelist() if "META-INF" not in name}
    classes = [name.removesuffix(".class") for name in files if name.endswith(".class")]
    if not classes:
        return "it holds no .class file; compile the robot first"
    compiled_for = max(_java_version_of(files[f"{name}.class"]) for name in classes)
    if compiled_for > (java := find_installation().java):
        return (
            f"it is compiled for Java {compiled_for}, and Robocode runs on Java {java} here; "
            f"compile it with javac --release {java}"
        )
    if not (robots := [name for name in classes if f"{name}.properties" in files]):
        name = min(classes, key=len)
        return (
            f"the robot's class needs a .properties file beside it, such as {name}.properties "
            f"with the line robot.classname={name.replace('/', '.')}"
        )
    declared = re.search(rb"robot\.classname\s*=\s*([\w.]+)", files[f"{robots[0]}.properties"])
    if declared and (expected := declared[1].decode().replace(".", "/")) != robots[0]:
        return f"{robots[0]}.class must be at {expected}.class, in the folder of its package"
    return errors[:300] or f"{robots[0]}.class must extend a robot class, and not be abstract"


def _java_version_of(class_file: bytes) -> int:
    """Return the Java version in a class file's header, or 0 if it has no such header."""
    return class_file[7] - 44 if class_file[7:] and class_file[:4] == b"\xca\xfe\xba\xbe" else 0


def _read_jar(path: str | os.PathLike[str]) -> bytes:
    """Read and verify a jar, since Robocode would play whatever it can read of a damaged one."""
    try:
        with expand_path(path).open("rb") as file:
            data = file.read(_MAX_JAR_BYTES + 1)
    except OSError as error:
        raise JarError(f"{path}: cannot read it as a jar: {error.strerror}") from None
    too_large = len(data) > _MAX_JAR_BYTES
    try:
        if not too_large:
            with zipfile.ZipFile(io.BytesIO(data)) as jar:
                too_large = sum(entry.file_size for entry in jar.infolist()) > _MAX_UNPACKED_BYTES
                if not too_large and jar.testzip():
                    raise zipfile.BadZipFile
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
        raise JarError(f"{path}: damaged, or not a jar") from None
    if too_large:
        raise JarError(f"{path}: too large for a robot; the limit is {_MAX_JAR_BYTES >> 20} MiB")
    return data
