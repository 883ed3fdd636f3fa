"""Resolves names, paths and lists of these into worlds, and generates the pools of worlds."""

import functools
import math
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gym_gridwar.errors import WorldError
from gym_gridwar.mission.maps import benchmark, moving_ai, pool_cache
from gym_gridwar.mission.maps.generate import CASES, MAX_SIZE, MIN_SIZE, Difficulty, generate_worlds
from gym_gridwar.mission.maps.world_file import case_name, parse_cases, read_cases
from gym_gridwar.mission.options import DEFAULT_MAPS
from gym_gridwar.mission.world import World
from gym_gridwar.mission.world_set import WorldSet
from gym_gridwar.utils.caching import lru_cached, weakly_cached
from gym_gridwar.utils.checks import (
    as_list,
    check_choice,
    check_int,
    is_integer,
    short_repr,
    suggestion,
    to_dataclass,
    to_scalar,
)
from gym_gridwar.utils.files import PathLike, expand_path, read_text

WorldSpec = PathLike | World | Sequence[Any]  # A sequence may hold any of these.
_Scenarios = list[tuple[str, dict[str, World]]]  # Each scenario's name, and its worlds by case.

_SETS = {
    "paper": [stem for size in benchmark.SIZES for stem in benchmark.scenario_names(size)],
    **{f"m{size}": benchmark.scenario_names(size) for size in benchmark.SIZES},
    "hard": benchmark.HARD_SCENARIOS,
    "tight": benchmark.TIGHT_SCENARIOS,
}
_BUNDLED = list(dict.fromkeys(stem for stems in _SETS.values() for stem in stems))
_OUR_FORMAT = re.compile(r"""^[ \t"']*format[ \t"']*=""", re.IGNORECASE | re.MULTILINE)
_GENERATED_NAME = re.compile(r"g([0-9]{1,9})-([0-9]{1,30})([a-z]?)")

# The benchmark's seeds lie far below these.
_FIRST_SEEDS = {"train": 1_000_000, "test": 2_000_000}
# "validation" is not a name for `load_worlds`, because users may have a folder of that name.
_SPLITS = _FIRST_SEEDS | {"validation": 3_000_000}

_MAX_MAPS = 100_000
_MAX_CELLS = 50_000_000


def load_worlds(world: WorldSpec = "paper", case: str | None = None) -> WorldSet:
    """Return the worlds that a name or a path stands for.

    Args:
        world: A world ("m30-4e"), a scenario ("m30-4"), a set ("paper", "m15", "m30", "m50",
            "hard", "tight", "train", "test"), a generated map ("g20-7"), a `.toml` file, a Moving
            AI `.scen` or `.map` file, a folder, a `World`, or a list of those.
        case: Load only this case of each scenario.
    """
    if isinstance(world, WorldSet) and case is None:
        return world
    if isinstance(world, str) and world.lower() in _FIRST_SEEDS and case is None:
        return random_worlds(split=world)
    return _shared_set(tuple(_collect(world, case)))


def load_world(world: WorldSpec, case: str | None = None) -> World:
    """Return the one world that `world` and `case` stand for, as `load_worlds` reads them."""
    worlds = load_worlds(world, case)
    if len(worlds) != 1:
        raise WorldError(
            f"world: {short_repr(world)} stands for {len(worlds):,} worlds ({worlds[0].name}, "
            f"{worlds[1].name}, ...); name one of them, or give a case"
        )
    return worlds[0]


# Envs made with equal worlds get one set, and so one copy of its tables.
@weakly_cached
def _shared_set(worlds: tuple[World, ...]) -> WorldSet:
    return WorldSet(worlds)


def _collect(spec: WorldSpec, case: str | None) -> list[World]:
    if isinstance(spec := to_scalar(spec), str | os.PathLike):
        return [world for name, cases in _scenarios(spec) for world in _select(name, cases, case)]
    if isinstance(spec, World):
        if case is not None:
            raise WorldError(f"case: {spec.name} is a single world, so leave case out")
        return [spec]
    if (items := as_list(spec)) is not None:
        return [world for item in items for world in _collect(item, case)]
    raise WorldError(
        f"world: found {short_repr(spec)}; use a name, a set, a path or a list of them"
    )


def _scenarios(spec: PathLike) -> _Scenarios:
    if isinstance(spec, str) and (named := _lookup_name(spec.strip().lower())):
        return named
    path = expand_path(spec)
    if spec != "" and os.path.isdir(path):  # noqa: PTH112 (Path's own test raises on a long name)
        return _read_folder(path)
    looks_like_path = not isinstance(spec, str) or path.suffix or len(path.parts) > 1
    if looks_like_path or (spec and os.path.exists(path)):  # noqa: PTH110
        return [(str(path), _read_file(path))]
    names = [world.name for stem in _BUNDLED for world in _read_bundled(stem).values()]
    known = [*_SETS, *_FIRST_SEEDS, *_BUNDLED, *names]
    raise WorldError(f"unknown world {short_repr(spec)}; {suggestion(str(spec), known)}")


def _read_folder(folder: Path) -> _Scenarios:
    """Read the `.toml` files, or else the `.scen` files and the maps that they do not use."""
    # Editors and macOS leave hidden files beside the real ones.
    files = sorted(file for file in folder.iterdir() if not file.name.startswith("."))

    def read_all(suffix: str) -> _Scenarios:
        return [(str(file), _read_file(file)) for file in files if file.suffix.lower() == suffix]

    if scenarios := read_all(".toml"):
        return scenarios
    scenarios = read_all(".scen")
    used_maps = {world.scenario.map for _, cases in scenarios for world in cases.values()}
    for name, cases in read_all(".map"):
        if next(iter(cases.values())).scenario.map not in used_maps:
            scenarios.append((name, cases))
    if not scenarios:
        raise WorldError(f"{folder}: the folder holds no .toml file, and no .scen or .map file")
    return scenarios


def _read_file(path: Path) -> dict[str, World]:
    # A file of our own format may have any suffix.
    if path.suffix.lower() in moving_ai.SUFFIXES:
        text = read_text(path, moving_ai.MAX_FILE_BYTES, WorldError)
        if not _OUR_FORMAT.search(text):
            return moving_ai.parse_worlds(path, text)
    return read_cases(path)


def _lookup_name(name: str) -> _Scenarios:
    if name in _SETS:
        return [(stem, _read_bundled(stem)) for stem in _SETS[name]]
    if name in _BUNDLED:
        return [(name, _read_bundled(name))]
    if name in _FIRST_SEEDS:
        return [(name, {world.name: world for world in random_worlds(split=name)})]
    if name[:-1] in _BUNDLED:
        cases, case = _read_bundled(name[:-1]), name[-1]
        return [(name, {case: cases[case]})] if case in cases else []
    if match := _GENERATED_NAME.fullmatch(name):
        worlds = generate_worlds(int(match[1]), int(match[2]))
        cases = {case_name(index): world for index, world in enumerate(worlds)}
        return [(name, {match[3]: _select(name, cases, match[3])[0]} if match[3] else cases)]
    return []


@functools.cache
def _read_bundled(stem: str) -> dict[str, World]:
    # Our own files are known to be UTF-8, which spares `gymnasium.make` the decoder's import.
    path = benchmark.FOLDER / f"{stem}.toml"
    return parse_cases(path, path.read_text(encoding="utf-8"))


def _select(place: str, cases: dict[str, World], case: str | None) -> list[World]:
    if case is None:
        return list(cases.values())
    try:
        return [cases[check_choice("case", str(int(case)) if is_integer(case) else case, cases)]]
    except ValueError as error:
        raise WorldError(f"{place}: {error}") from None


def random_worlds(
    size: object = None, split: str = "train", maps: int = DEFAULT_MAPS, difficulty: object = None
) -> WorldSet:
    """Return a pool of worlds from consecutive seeds. `WorldOptions` describes the arguments."""
    if size is None:
        size = benchmark.SIZES
    listed = as_list(size) or [size]
    sizes = tuple(check_int("size", side, MIN_SIZE, MAX_SIZE, WorldError) for side in listed)
    maps = check_int("maps", maps, 1, _MAX_MAPS, WorldError)
    max_maps = _MAX_CELLS * len(sizes) // sum(side * side for side in sizes)
    if maps > max_maps:
        raise WorldError(
            f"maps: {maps:,} of size {short_repr(size)} pass the limit of {_MAX_CELLS:,} cells; "
            f"use maps={max_maps} or fewer"
        )
    first_seed = _SPLITS[check_choice("split", split, _SPLITS, WorldError)]
    factors = {} if difficulty is None else difficulty
    difficulty = to_dataclass("difficulty", Difficulty, factors, WorldError)
    return _pool(sizes, first_seed, maps, difficulty)


def _bytes_of(pool: WorldSet) -> int:
    """Estimate the memory of a pool and its tables, at the rate measured on the default pool."""
    return 60 * sum(math.prod(world.scenario.shape) for world in pool[::CASES])


@weakly_cached
@lru_cached(256, _bytes_of)
def _pool(sizes: tuple[int, ...], first_seed: int, maps: int, difficulty: Difficulty) -> WorldSet:
    def generate() -> WorldSet:
        # The seed's remainder by 4 sets the kind of country, so each size takes four in a row.
        # The method is named through its class, so that the disk cache's digest covers it.
        return WorldSet(
            world
            for index in range(maps)
            for world in Difficulty.worlds(
                difficulty, sizes[index // 4 % len(sizes)], first_seed + index
            )
        )

    key = sizes, first_seed, maps, difficulty
    if (pool := pool_cache.load(key, generate)) is None:
        pool_cache.save(key, generate, pool := generate())
    pool._is_pool = True
    return pool  # type: ignore[no-any-return]
