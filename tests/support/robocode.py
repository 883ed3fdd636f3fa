"""Small robots of our own, for real Robocode."""

import functools
import subprocess
import tempfile
import zipfile
from pathlib import Path

import pytest

from baselines.robocode.export import find_jdk
from gym_gridwar.tanks.robocode.installation import compile_java

needs_robocode = pytest.mark.skipif(find_jdk() is None, reason="needs Robocode and a JDK")

_IDLE = "while (true) execute();"
_BODIES = {
    "Idle": _IDLE,
    "Other": _IDLE,
    "Boaster": 'out.println("0 skipped turns, no Exception, not disabled");' + _IDLE,
    "Dater": "out.println(new java.util.Date() + java.time.LocalDate.now().toString());"
    'out.println(new java.text.SimpleDateFormat("EEE z").format(new java.util.Date()));' + _IDLE,
    "Crasher": 'execute(); throw new IllegalStateException("boom");',
    "Greedy": "execute(); while (true) getX();",
    "Sleeper": "execute(); try { Thread.sleep(100000); } catch (InterruptedException stop) { }",
    "Spinner": "execute(); while (true) { }",
    "Napper": "execute(); execute(); try { Thread.sleep(400); } catch (Exception stop) { }" + _IDLE,
    "Ponderer": "while (true) { long end = System.nanoTime();"
    "if (getTime() % 100 == 50) end += 30_000_000;"
    "while (System.nanoTime() < end) { } execute(); }",
    "Writer": 'execute(); try { new java.io.FileOutputStream(System.getProperty("user.dir") + '
    '"/escaped").close(); } catch (java.io.IOException error) { }' + _IDLE,
    # It crashes if it finds what it saved in an earlier battle.
    "Hoarder": 'java.io.File file = getDataFile("seen");'
    "if (getRoundNum() == 0 && file.length() > 0) throw new Error();"
    "try (var saved = new robocode.RobocodeFileOutputStream(file)) { saved.write(1); }"
    "catch (java.io.IOException error) { throw new Error(); }" + _IDLE,
    "Quitter": 'throw new IllegalStateException("at once");',
    "Stumbler": 'if (getRoundNum() == 1) throw new IllegalStateException("once");' + _IDLE,
    "Gambler": "while (true) { ahead(200 * Math.random()); turnRight(90 * Math.random()); }",
}


_SOURCES = {
    name: f"public class {name} extends robocode.AdvancedRobot {{ public void run() {{ {body} }} }}"
    for name, body in _BODIES.items()
} | {
    "Abstract": "public abstract class Abstract extends robocode.Robot { }",
    "Hidden": "class Hidden extends robocode.Robot { }",
    "Unborn": 'public class Unborn extends robocode.Robot { int size = Integer.parseInt("big"); }',
}


@functools.cache
def classes():
    with tempfile.TemporaryDirectory() as folder:
        for name, source in _SOURCES.items():
            Path(folder, f"{name}.java").write_text(f"package mine; {source}")
        compile_java(find_jdk(), [*Path(folder).glob("*.java")], Path(folder))
        return {name: Path(folder, "mine", f"{name}.class").read_bytes() for name in _SOURCES}


def jar(path, *robots, version="1.0", indent="", more=None):
    with zipfile.ZipFile(path, "w") as archive:
        for name in robots:
            lines = (
                f"robot.classname=mine.{name}",
                f"robot.version={version}",
                "robocode.version=1.9",
            )
            archive.writestr(f"mine/{name}.class", classes()[name])
            archive.writestr(f"mine/{name}.properties", "".join(f"{indent}{x}\n" for x in lines))
        for name, content in (more or {}).items():
            archive.writestr(name, content)
    return path


def referees_of(parent):
    """Return the process ids of a process's Java children."""
    process = subprocess.run(["pgrep", "-P", str(parent), "java"], capture_output=True, text=True)
    return [*map(int, process.stdout.split())]
