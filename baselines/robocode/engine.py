"""Whether real Robocode is at hand."""

from pathlib import Path

from gym_gridwar.tanks.robocode.installation import NotInstalledError, find_installation


def find_jdk() -> Path | None:
    """The JDK's `bin` folder, if Robocode can run."""
    try:
        return find_installation().jdk
    except NotInstalledError:
        return None
