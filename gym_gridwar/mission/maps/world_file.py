"""The TOML world format: one scenario with its cases."""

import re
import tomllib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gym_gridwar.errors import WorldError
from gym_gridwar.mission.constants import SYMBOLS
from gym_gridwar.mission.world import BUDGETS, COST_NAMES, Costs, Scenario, World
from gym_gridwar.utils.checks import as_list, printable, short_repr, suggestion
from gym_gridwar.utils.files import PathLike, check_format, read_text, write_text

FORMAT = 1
MAX_FILE_BYTES = 4 << 20
MAX_CASES = 1_000

_OTHER_CASE = str.maketrans(SYMBOLS.swapcase(), SYMBOLS)
_CASE_NAME = re.compile(r"[\w-]{1,64}")
_TRAILING_SPACE = re.compile(r"(?<![^\S\n])[^\S\n]+$", re.MULTILINE)
# tomllib takes quadratic time over a key such as a.b.c.d...; ours have at most three parts.
_DEEPLY_NESTED_KEY = re.compile(
    r"""(?:^|[{,])[ \t\[]*+(?:(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){1000}""",
    re.MULTILINE,
)


def world_name(stem: str, case: str) -> str:
    """Return `m30-4e` for case `e` of `m30-4`. A longer case name follows a hyphen."""
    return stem + case if len(case) == 1 else f"{stem}-{case}"


def read_cases(path: PathLike) -> dict[str, World]:
    """Return the worlds of a file by case name."""
    return parse_cases(path, read_text(path, MAX_FILE_BYTES, WorldError))


def parse_cases(path: PathLike, text: str) -> dict[str, World]:
    with inside(f"{path}, "):
        return _build_cases(_parse_toml(text), Path(path).stem)


def save_worlds(path: PathLike, worlds: Sequence[World], *, comment: str = "") -> None:
    """Write `worlds` that share a scenario to `path`, as cases a, b, c, ..., under a `comment`."""
    with inside(f"{path}: "):
        text = worlds_text(worlds, comment)
        if len(text.encode()) > MAX_FILE_BYTES or _DEEPLY_NESTED_KEY.search(text):
            raise WorldError("comment: it is too long for the file to be loaded; shorten it")
        write_text(path, text)


def worlds_text(worlds: Sequence[World], comment: str) -> str:
    worlds = [worlds] if isinstance(worlds, World) else as_list(worlds) or []
    if not 1 <= len(worlds) <= MAX_CASES:
        raise WorldError(f"found {len(worlds):,} worlds; a file holds 1 to {MAX_CASES:,}")
    if not all(isinstance(world, World) for world in worlds):
        raise WorldError(f"worlds: found {short_repr(worlds)}; use a list of World")
    scenario = worlds[0].scenario
    if any(world.scenario != scenario for world in worlds):
        raise WorldError("the worlds of one file must share their scenario")
    lines = [f"# {printable(line.expandtabs())}" for line in comment.splitlines()]
    lines += [f"format = {FORMAT}", 'map = """', *scenario.map, '"""']
    lines += [f"{name} = {getattr(scenario, name)}" for name in BUDGETS]
    changed_costs = [
        f"{name} = {{ time = {cost.time}, fuel = {cost.fuel} }}"
        for name, cost, default in zip(COST_NAMES, scenario.costs, Costs(), strict=True)
        if cost != default
    ]
    if changed_costs:
        lines += ["", "[costs]", *changed_costs]
    for enemy in scenario.enemies:
        lines += ["", "[[enemies]]", f"position = {list(enemy.position)}", f"leg = {enemy.leg}"]
        lines += [f"reach = {list(enemy.reach)}", f"damage = {enemy.damage}"]
    for index, world in enumerate(worlds):
        lines += ["", f"[cases.{case_name(index)}]", f"start = {list(world.start)}"]
        lines += [f'heading = "{world.heading.name.lower()}"', f"target = {list(world.target)}"]
    return "\n".join(lines) + "\n"


def case_name(index: int) -> str:
    """Return the name at `index` in the series a to z, aa, ab and so on."""
    return (case_name(index // 26 - 1) if index >= 26 else "") + chr(ord("a") + index % 26)


@contextmanager
def inside(place: str) -> Iterator[None]:
    """Prefix the message of any `WorldError` from the block with `place`."""
    try:
        yield
    except WorldError as error:
        raise WorldError(f"{place}{error}") from None


def _parse_toml(text: str) -> dict[str, Any]:
    # Text pasted from a web page brings no-break spaces, which TOML refuses.
    text = _TRAILING_SPACE.sub("", text.replace("\xa0", " "))
    if match := _DEEPLY_NESTED_KEY.search(text):
        line = text.count("\n", 0, match.start()) + 1
        raise WorldError(f"line {line}: the key is nested too deeply")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise WorldError("TOML syntax: values are nested too deeply") from None
    except ValueError as error:
        raise WorldError(f"TOML syntax: {str(error)[:200]}") from None


def _build_cases(document: dict[str, Any], stem: str) -> dict[str, World]:
    # The format goes first: a newer file may well have keys that are unknown here.
    check_format("", _lowercase_keys("top level", document).get("format"), FORMAT, WorldError)
    optional = (*BUDGETS, "costs", "enemies")
    top = _check_keys("top level", document, ("format", "map", "cases"), optional)
    scenario = _parse_scenario(top)
    cases = _lowercase_keys("cases", top["cases"])
    if not 1 <= len(cases) <= MAX_CASES:
        raise WorldError(f"cases: found {len(cases):,}; give 1 to {MAX_CASES:,}, as in [cases.a]")
    worlds = {}
    for case, entry in cases.items():
        if not _CASE_NAME.fullmatch(case):
            raise WorldError(
                f"cases: found the name {short_repr(case)}; use letters, digits, - and _"
            )
        values = _check_keys(f"cases.{case}", entry, ("start", "heading", "target"))
        with inside(f"cases.{case}."):
            worlds[case] = World(world_name(stem, case), scenario, **values)
    return worlds


def _parse_scenario(top: dict[str, Any]) -> Scenario:
    """Check the parts' TOML types. `Scenario` checks their keys and values."""
    if not isinstance(text := top["map"], str):
        raise WorldError(f'map: found {short_repr(text)}; put rows of symbols between """ and """')
    rows = (row.strip() for row in text.translate(_OTHER_CASE).split("\n"))
    if not isinstance(enemies := top.get("enemies", []), list):
        raise WorldError(f"enemies: found {short_repr(enemies)}; begin each enemy with [[enemies]]")
    costs = _check_keys("costs", top.get("costs", {}), (), COST_NAMES)
    values = {name: top[name] for name in BUDGETS if name in top}
    values["costs"] = {name: _lowercase_keys(f"costs.{name}", cost) for name, cost in costs.items()}
    values["enemies"] = [_lowercase_keys(f"enemies[{i}]", enemy) for i, enemy in enumerate(enemies)]
    return Scenario(tuple(filter(None, rows)), **values)


def _check_keys(
    place: str, value: object, required: Collection[str], optional: Collection[str] = ()
) -> dict[str, Any]:
    table, known = _lowercase_keys(place, value), [*required, *optional]
    for key in table:
        if key not in known:
            raise WorldError(f"{place}: unknown key {short_repr(key)}; {suggestion(key, known)}")
    for key in required:
        if key not in table:
            raise WorldError(f"{place}: the key {key!r} is missing")
    return table


def _lowercase_keys(place: str, value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise WorldError(f"{place}: found {short_repr(value)}; expected a table of keys and values")
    table: dict[str, Any] = {}
    for key, entry in value.items():
        if key.lower() in table:
            raise WorldError(f"{place}: {short_repr(key)} is given twice, in different letter case")
        table[key.lower()] = entry
    return table
