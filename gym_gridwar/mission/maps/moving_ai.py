"""The `.map` and `.scen` files of the Moving AI pathfinding benchmarks."""

import hashlib
import os
import re
import warnings
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np

from gym_gridwar.compiled.records import Array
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

_TERRAIN_OF = {".": ".", "G": ".", "@": "^", "O": "^", "T": "T", "S": "o", "W": "~"}
# Only the League of Robot Runners' warehouses have E. There, E and S are stations on the floor.
_WAREHOUSE_TERRAIN_OF = _TERRAIN_OF | {"E": ".", "S": "."}
_UNKNOWN = re.compile(f"[^{''.join(_WAREHOUSE_TERRAIN_OF)}]", re.IGNORECASE | re.ASCII)
_SCENARIO_FOLDER = re.compile(r"(.*[-_ ]|)scen(?:ario)?s?(?:[-_ ].*)?", re.IGNORECASE)
_COLUMNS = ("width", "height", "start x", "start y", "goal x", "goal y")
_POSSIBLE = "a journey needs a start and a different goal that a path over passable cells joins"
_Lines = list[tuple[int, str]]
_Size = tuple[int, int]  # The width and the height.


class _Map(NamedTuple):
    scenario: Scenario
    region_ids: Array  # A path joins two cells if their ids are equal. A blocked cell has -1.


def parse_worlds(path: Path, text: str) -> dict[str, World]:
    """Return the worlds of a `.map` or a `.scen` file by case name, which is a number from 0."""
    lines = _numbered_lines(text)
    with inside(f"{path}, "):
        if path.suffix.lower() == ".map":
            return _sample_journeys(path.stem, *_parse_map(lines))
        return _parse_journeys(path, lines)


def _numbered_lines(text: str) -> _Lines:
    numbered = enumerate(text.split("\n"), 1)
    return [(number, line.strip()) for number, line in numbered if line.strip()]


def _parse_map(lines: _Lines) -> _Map:
    """The budgets cover the fastest route between any two cells, with a turn before each move."""
    bare = Scenario(_parse_rows(lines))
    region_ids, longest = regions(bare.terrain)
    time = max(2 * 2 * longest + 2, bare.timeout)
    scenario = Scenario(bare.map, timeout=time, fuel=Costs().flat.fuel * time, max_steps=time)
    return _Map(scenario, region_ids)


def _parse_header(lines: _Lines) -> tuple[_Size, _Lines]:
    """Return the size that a map's header states, and the lines that follow the header."""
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
    return (sizes["width"], sizes["height"]), [*remaining]


def _parse_rows(lines: _Lines) -> tuple[str, ...]:
    (width, height), rows = _parse_header(lines)
    for number, row in rows:
        if unknown := _UNKNOWN.search(row):
            raise WorldError(
                f"line {number}, column {unknown.start() + 1}: unknown symbol {unknown[0]!r}; "
                f"use one of {' '.join(_WAREHOUSE_TERRAIN_OF)}"
            )
        if len(row) != width:
            raise WorldError(f"line {number}: it has {len(row)} cells, and the width is {width}")
    if len(rows) != height:
        raise WorldError(
            f"line {lines[-1][0]}: the map ends after {len(rows)} rows, and the height is {height}"
        )
    text = "\n".join(row for _, row in rows).upper()
    terrain_of = _WAREHOUSE_TERRAIN_OF if "E" in text else _TERRAIN_OF
    return tuple(text.translate(str.maketrans(terrain_of)).split())


def _parse_int(place: str, text: str, low: int, high: int) -> int:
    value = int(text) if re.fullmatch("-?[0-9]{1,18}", text) else text
    return check_int(place, value, low, high, WorldError)


def _sample_journeys(stem: str, scenario: Scenario, region_ids: Array) -> dict[str, World]:
    """Sample long journeys in the largest region. The map's content seeds the generator."""
    terrain, cols = scenario.terrain, scenario.shape[1]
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
    maps: dict[tuple[str, _Size], _Map] = {}
    worlds, skipped_lines = {}, []
    for index, (number, line) in enumerate(lines[1:]):
        with inside(f"line {number}: "):
            name, (width, height, *coordinates) = _split_fields(line)
            size = _parse_int("width", width, 0, 10**9), _parse_int("height", height, 0, 10**9)
            if (name, size) not in maps:
                maps[name, size] = _load_map(path, name, size)
            start, target = _parse_endpoints(coordinates, size)
        scenario, region_ids = maps[name, size]
        if start != target and region_ids[start] == region_ids[target] >= 0:
            worlds[str(index)] = _facing_target(f"{path.stem}-{index}", scenario, start, target)
        else:
            skipped_lines.append(number)
    if not worlds:
        raise WorldError(f"journeys: there is none that the vehicle can make; {_POSSIBLE}")
    if skipped_lines:
        warnings.warn(
            f"{path}: left out lines {short_repr(skipped_lines)}, because the vehicle cannot make "
            f"{len(skipped_lines)} of the {len(lines) - 1} journeys; {_POSSIBLE}",
            stacklevel=2,
        )
    return worlds


def _split_fields(line: str) -> tuple[str, list[str]]:
    """Return the map's name, which may contain spaces, and the values of `_COLUMNS`."""
    head, *values = line.rsplit(None, len(_COLUMNS) + 1)
    if len(bucket_and_name := head.split(None, 1)) < 2:
        expected = f"bucket, map, {', '.join(_COLUMNS)} and length"
        raise WorldError(f"found {len(line.split())} fields; expected {expected}")
    return bucket_and_name[1], values[:-1]


def _load_map(path: Path, name: str, size: _Size) -> _Map:
    """Load the first map of that name and size, since a game's maps are published in two sizes."""
    folder, mismatch = Path(os.path.abspath(path)).parent, ""  # noqa: PTH100 (it removes "..")
    for map_path in filter(os.path.isfile, _map_locations(folder, name)):
        lines = _numbered_lines(read_text(map_path, MAX_FILE_BYTES, WorldError))
        with inside(f"{map_path}, "):
            (width, height), _ = _parse_header(lines)
            if (width, height) == size:
                return _parse_map(lines)
        mismatch = mismatch or (
            f"found width {size[0]} and height {size[1]}; "
            f"{short_repr(name)} has {width} and {height} in {map_path.parent}"
        )
    raise WorldError(mismatch or f"the map {short_repr(name)} is missing; put it in {folder}")


def _map_locations(folder: Path, name: str) -> Iterator[Path]:
    """Yield where a `.scen` file in `folder` may have its map, from the likeliest place on."""
    named, file_name = name.replace("\\", "/"), PureWindowsPath(name).name
    yield from (folder / named, folder / file_name)
    if named != file_name:  # A bare name in a distant folder could be any map.
        yield from (parent / named for parent in folder.parents)
    for parent in (folder, *folder.parents):
        # For example, dao-scen has its maps in dao-map, and scenarios/dao in maps/dao.
        if match := _SCENARIO_FOLDER.fullmatch(parent.name):
            below, prefix = folder.relative_to(parent), match[1]
            for twin in f"{prefix}map", f"{prefix}maps", f"{prefix or 'mapf-'}map":
                for subfolder in (below, *below.parents):
                    yield parent.with_name(twin) / subfolder / file_name
    yield folder.parent / file_name


def _parse_endpoints(texts: list[str], size: _Size) -> tuple[Cell, Cell]:
    fields = zip(_COLUMNS[2:], texts, size * 2, strict=True)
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
