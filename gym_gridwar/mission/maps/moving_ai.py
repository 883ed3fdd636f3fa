"""The `.map` and `.scen` files of the Moving AI pathfinding benchmarks."""

import hashlib
import os
import re
import warnings
from pathlib import Path, PureWindowsPath

import numpy as np

from gym_gridwar.errors import WorldError
from gym_gridwar.mission.constants import MAX_SIDE, Heading
from gym_gridwar.mission.maps.generate import CASES
from gym_gridwar.mission.maps.landscape import PortableRandom
from gym_gridwar.mission.maps.routes import regions, routes_to
from gym_gridwar.mission.maps.world_file import inside
from gym_gridwar.mission.world import Cell, Costs, Scenario, World
from gym_gridwar.utils.checks import check_int, short_repr
from gym_gridwar.utils.files import read_text

SUFFIXES = (".scen", ".map")
MAX_FILE_BYTES = 16 << 20

_MOVING_AI_SYMBOLS, _TERRAIN_SYMBOLS = ".G@OTSW", "..^^To~"
_TRANSLATION = str.maketrans(_MOVING_AI_SYMBOLS + _MOVING_AI_SYMBOLS.lower(), _TERRAIN_SYMBOLS * 2)
_UNKNOWN = re.compile(f"[^{_MOVING_AI_SYMBOLS}{_MOVING_AI_SYMBOLS.lower()}]")
_COLUMNS = ("width", "height", "start x", "start y", "goal x", "goal y")
_Lines = list[tuple[int, str]]


def parse_worlds(path: Path, text: str) -> dict[str, World]:
    """Return the worlds of a `.map` or a `.scen` file by case name, which is a number from 0."""
    lines = _numbered_lines(text)
    with inside(f"{path}, "):
        if path.suffix.lower() == ".map":
            return _sample_journeys(path.stem, _parse_scenario(lines))
        return _parse_journeys(path, lines)


def _numbered_lines(text: str) -> _Lines:
    numbered = enumerate(text.split("\n"), 1)
    return [(number, line.strip()) for number, line in numbered if line.strip()]


def _parse_scenario(lines: _Lines) -> Scenario:
    """The budgets cover the fastest route between any two cells, with a turn before each move."""
    bare = Scenario(_parse_rows(lines))
    time = max(2 * 2 * regions(bare.terrain)[1] + 2, bare.timeout)
    return Scenario(bare.map, timeout=time, fuel=Costs().flat.fuel * time, max_steps=time)


def _parse_rows(lines: _Lines) -> tuple[str, ...]:
    sizes, remaining = {}, iter(lines)
    for number, line in remaining:
        key, *values = line.lower().split()
        if key == "map" and not values:
            break
        if key in ("height", "width") and key not in sizes and len(values) == 1:
            sizes[key] = _parse_int(f"line {number}, {key}", values[0], 1, MAX_SIDE)
        elif key != "type":
            hint = "a map begins with the lines type, height, width and map"
            raise WorldError(f"line {number}: found {short_repr(line)}; {hint}")
    if missing := {"height", "width"} - sizes.keys():
        raise WorldError(f"header: the line '{min(missing)} N' is missing")
    rows = [*remaining]
    for number, row in rows:
        if unknown := _UNKNOWN.search(row):
            raise WorldError(
                f"line {number}, column {unknown.start() + 1}: unknown symbol {unknown[0]!r}; "
                f"use one of {' '.join(_MOVING_AI_SYMBOLS)}"
            )
        if len(row) != sizes["width"]:
            raise WorldError(
                f"line {number}: it has {len(row)} cells, and the width is {sizes['width']}"
            )
    if len(rows) != sizes["height"]:
        raise WorldError(
            f"line {lines[-1][0]}: the map ends after {len(rows)} rows, "
            f"and the height is {sizes['height']}"
        )
    return tuple(row.translate(_TRANSLATION) for _, row in rows)


def _parse_int(place: str, text: str, low: int, high: int) -> int:
    value = int(text) if re.fullmatch("-?[0-9]{1,18}", text) else text
    return check_int(place, value, low, high, WorldError)


def _sample_journeys(stem: str, scenario: Scenario) -> dict[str, World]:
    """Sample long journeys in the largest region. The map's content seeds the generator."""
    terrain, cols = scenario.terrain, scenario.shape[1]
    region_ids = regions(terrain)[0].ravel()
    largest = np.bincount(region_ids[region_ids >= 0], minlength=1).argmax()
    cells = np.flatnonzero(region_ids == largest)
    if len(cells) < 2:
        raise WorldError("map: no two passable cells touch, so there is no journey")
    rng, worlds = PortableRandom(hashlib.sha256("/".join(scenario.map).encode()).hexdigest()), {}
    for index in range(CASES):
        target = divmod(int(cells[rng.randint(0, len(cells) - 1)]), cols)
        times = routes_to(terrain, target).time_to_go.take(cells)
        # The start lies in the half of the region that is farther from the target.
        far = cells[(times >= np.median(times)) & (times > 0)]
        start = divmod(int(far[rng.randint(0, len(far) - 1)]), cols)
        worlds[str(index)] = _facing_target(f"{stem}-{index}", scenario, start, target)
    return worlds


def _parse_journeys(path: Path, lines: _Lines) -> dict[str, World]:
    if lines and not re.fullmatch(r"version\s+1(\.0+)?", lines[0][1].lower()):
        raise WorldError(
            f"line {lines[0][0]}: found {short_repr(lines[0][1])}; expected 'version 1'"
        )
    scenarios: dict[str, Scenario] = {}
    worlds, skipped_lines = {}, []
    for index, (number, line) in enumerate(lines[1:]):
        with inside(f"line {number}: "):
            name, texts = _split_fields(line)
            if name not in scenarios:
                scenarios[name] = _load_map(path, name)
            start, target = _parse_endpoints(texts, name, scenarios[name])
            if start == target:
                skipped_lines.append(number)
                continue
            world = _facing_target(f"{path.stem}-{index}", scenarios[name], start, target)
            worlds[str(index)] = world
    if not worlds:
        raise WorldError("journeys: there is none whose start and goal differ")
    if skipped_lines:
        message = f"{path}: left out lines {short_repr(skipped_lines)}, whose start is their goal"
        warnings.warn(message, stacklevel=2)
    return worlds


def _split_fields(line: str) -> tuple[str, list[str]]:
    """Return the map's name, which may contain spaces, and the values of `_COLUMNS`."""
    head, *values = line.rsplit(None, len(_COLUMNS) + 1)
    if len(bucket_and_name := head.split(None, 1)) < 2:
        expected = f"bucket, map, {', '.join(_COLUMNS)} and length"
        raise WorldError(f"found {len(line.split())} fields; expected {expected}")
    return bucket_and_name[1], values[:-1]


def _load_map(path: Path, name: str) -> Scenario:
    """Try several places, because a `.scen` file names its map by a path on its author's disk."""
    parts = PureWindowsPath(name).parts  # This accepts both kinds of slash.
    candidates = [
        folder.joinpath(*relative)
        for folder in (path.parent, path.absolute().parent.parent)
        for relative in (parts, parts[-1:])
    ]
    if (map_path := next(filter(os.path.isfile, candidates), None)) is None:
        raise WorldError(
            f"the map {short_repr(name)} is missing; put it in {path.absolute().parent}"
        )
    lines = _numbered_lines(read_text(map_path, MAX_FILE_BYTES, WorldError))
    with inside(f"{map_path}, "):
        return _parse_scenario(lines)


def _parse_endpoints(texts: list[str], name: str, scenario: Scenario) -> tuple[Cell, Cell]:
    rows, cols = scenario.shape
    width = _parse_int("width", texts[0], 0, 10**9)
    height = _parse_int("height", texts[1], 0, 10**9)
    if (width, height) != (cols, rows):
        raise WorldError(
            f"found width {width} and height {height}; {short_repr(name)} has {cols} and {rows}"
        )
    fields = zip(_COLUMNS[2:], texts[2:], (cols, rows) * 2, strict=True)
    start_x, start_y, goal_x, goal_y = (
        _parse_int(key, text, 0, side - 1) for key, text, side in fields
    )
    return (start_y, start_x), (goal_y, goal_x)


def _facing_target(name: str, scenario: Scenario, start: Cell, target: Cell) -> World:
    """The files give no heading, so the vehicle faces its target."""
    down, across = target[0] - start[0], target[1] - start[1]
    if abs(down) >= abs(across):
        return World(name, scenario, start, Heading.SOUTH if down > 0 else Heading.NORTH, target)
    return World(name, scenario, start, Heading.EAST if across > 0 else Heading.WEST, target)
