"""The built-in opponents. Each module defines one `ROBOT`."""

import re

from gym_gridwar._util.checks import one_of, shown

SAMPLE_ROBOTS = (
    *("corners", "fire", "walls", "sittingduck", "spinbot"),
    *("crazy", "tracker", "trackfire", "ramfire"),
)
OPPONENTS = (*SAMPLE_ROBOTS, "veteran", "champion")

_SOURCES = {name: f"{__name__}.{name}:ROBOT" for name in OPPONENTS}


def register_opponent(name: str, source: str) -> None:
    """Let `name` stand for the opponent at `"module:attribute"`, which is imported when used."""
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z][\w-]*", name, re.ASCII)):
        raise ValueError(f"name: found {shown(name)}; use a letter, then letters, digits, _ or -")
    if not (isinstance(source, str) and ":" in source):
        raise ValueError(f"source: found {shown(source)}; use 'module:attribute'")
    if _SOURCES.setdefault(name.lower(), source) != source:
        raise ValueError(f"name: {name} is taken by {_SOURCES[name.lower()]}; choose another")


def source_of(name: str) -> str:
    return _SOURCES[one_of("opponent", name, _SOURCES)]
