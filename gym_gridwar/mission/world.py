"""Worlds as immutable values. They are validated when built, so the kernels need no checks."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, Self

import numpy as np

from gym_gridwar.compiled.records import Array
from gym_gridwar.errors import WorldError
from gym_gridwar.mission.constants import MAX_SIDE, PASSABLE_TERRAINS, SYMBOLS, Heading, Terrain
from gym_gridwar.utils.checks import (
    as_list,
    check_choice,
    check_int,
    is_integer,
    short_repr,
    to_dataclass,
    to_scalar,
)

Cell = tuple[int, int]

MAX_ENEMIES = 1_000
MAX_AMOUNT = 1_000_000_000  # Twice this still fits the 32-bit fields of the state.
BUDGETS = ("timeout", "fuel", "resistance", "max_steps")

_PASSABLE = SYMBOLS[:PASSABLE_TERRAINS]
_TERRAIN_OF_SYMBOL = bytes.maketrans(SYMBOLS.encode(), bytes(range(len(SYMBOLS))))
_HEADING_NAMES = [heading.name.lower() for heading in Heading]
_check_int = partial(check_int, error=WorldError)
_to_dataclass = partial(to_dataclass, error=WorldError)
_set_field = object.__setattr__  # Lets a frozen dataclass store the checked form of a field.

_SYMBOL_OF: dict[object, str] = {
    key: symbol for code, symbol in enumerate(SYMBOLS) for key in (code, symbol)
}
_MAP_HINT = (
    f"use rows of terrain symbols, of codes from 0 to {len(SYMBOLS) - 1}, or of obstacle flags"
)


@dataclass(frozen=True)
class Cost:
    """The `time` and the `fuel` that an action takes."""

    time: int
    fuel: int

    def __post_init__(self) -> None:
        _set_field(self, "time", _check_int("time", self.time, 1, MAX_AMOUNT))
        _set_field(self, "fuel", _check_int("fuel", self.fuel, 1, MAX_AMOUNT))


@dataclass(frozen=True)
class Costs:
    """What it costs to enter `flat`, `gravel`, `puddle`, `bush` and `hill`, and to `turn`."""

    flat: Cost = Cost(1, 4)
    gravel: Cost = Cost(2, 8)
    puddle: Cost = Cost(2, 6)
    bush: Cost = Cost(3, 6)
    hill: Cost = Cost(4, 12)
    turn: Cost = Cost(1, 1)

    def __post_init__(self) -> None:
        for name in COST_NAMES:
            _set_field(self, name, _to_dataclass(name, Cost, getattr(self, name)))

    def __iter__(self) -> Iterator[Cost]:
        return (getattr(self, name) for name in COST_NAMES)


COST_NAMES = tuple(entry.name for entry in fields(Costs))


@dataclass(frozen=True)
class Enemy:
    """An enemy, which patrols a square, north first, and fires on a rectangle around itself.

    Args:
        position: The row and column at which it starts.
        leg: The side of the square. With 0, the enemy stands still.
        reach: How many rows and how many columns its fire reaches in each direction.
        damage: The resistance that the vehicle loses in each step under its fire.
    """

    position: Cell
    leg: int
    reach: tuple[int, int]
    damage: int

    def __post_init__(self) -> None:
        _set_field(self, "position", _parse_pair("position", self.position))
        _set_field(self, "leg", _check_int("leg", self.leg, 0, MAX_SIDE))
        reach = _parse_pair("reach", self.reach)
        _set_field(self, "reach", tuple(_check_int("reach", side, 0, MAX_AMOUNT) for side in reach))
        _set_field(self, "damage", _check_int("damage", self.damage, 0, MAX_AMOUNT))

    @property
    def corners(self) -> list[Cell]:
        """The corners of the patrol's square, starting and ending at `position`."""
        (row, col), leg = self.position, self.leg
        return [(row, col), (row - leg, col), (row - leg, col + leg), (row, col + leg), (row, col)]


@dataclass(frozen=True)
class Scenario:
    """A map with its enemies and budgets.

    Args:
        map: Rows of the symbols `.` flat, `:` gravel, `o` puddle, `*` bush, `n` hill, `~` river,
            `^` mountain and `T` tree. Or a 2-D array or nested lists: of those symbols, of
            `Terrain` codes, or of flags in which True is an obstacle.
        enemies: A sequence of `Enemy`.
        timeout: The time that the vehicle has.
        fuel: The default is the paper's: 250 for a side up to 15, 500 up to 30, and 800 above.
        resistance: The damage that destroys the vehicle.
        max_steps: The number of actions after which an episode is truncated.
        costs: The time and fuel that it takes to enter each terrain, and to turn.
    """

    map: tuple[str, ...] = field(repr=False)
    enemies: tuple[Enemy, ...] = ()
    timeout: int = 300
    fuel: int = None  # type: ignore[assignment]
    resistance: int = 100
    max_steps: int = 250
    costs: Costs = field(default_factory=Costs)

    def __post_init__(self) -> None:
        _set_field(self, "map", _parse_map(self.map))
        if self.fuel is None:
            side = max(self.shape)
            _set_field(self, "fuel", 250 if side <= 15 else 500 if side <= 30 else 800)
        for name in BUDGETS:
            _set_field(self, name, _check_int(name, getattr(self, name), 1, MAX_AMOUNT))
        _set_field(self, "costs", _to_dataclass("costs", Costs, self.costs))
        if not isinstance(self.enemies, Iterable) or isinstance(self.enemies, str | Mapping):
            raise WorldError(f"enemies: found {short_repr(self.enemies)}; use a list of Enemy")
        enemies = list(self.enemies)
        if len(enemies) > MAX_ENEMIES:
            raise WorldError(f"enemies: found {len(enemies):,}; the limit is {MAX_ENEMIES:,}")
        for index, enemy in enumerate(enemies):
            enemies[index] = self._checked_enemy(f"enemies[{index}]", enemy)
        _set_field(self, "enemies", tuple(enemies))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.map), len(self.map[0])

    @property
    def terrain(self) -> Array:
        """The map as a read-only array of `Terrain` values."""
        codes = "".join(self.map).encode().translate(_TERRAIN_OF_SYMBOL)
        return np.frombuffer(codes, np.uint8).reshape(self.shape)

    @property
    def most_actions(self) -> int:
        """An upper bound on an episode's length, from the limits on steps, time and fuel."""
        by_time = math.ceil(self.timeout / min(cost.time for cost in self.costs))
        by_fuel = math.ceil(self.fuel / min(cost.fuel for cost in self.costs))
        return min(self.max_steps, by_time, by_fuel)

    def static(self) -> "Scenario":
        """Return the paper's static game, in which every enemy stays where it starts."""
        return replace(self, enemies=tuple(replace(enemy, leg=0) for enemy in self.enemies))

    def _checked_enemy(self, place: str, value: object) -> Enemy:
        enemy = _to_dataclass(place, Enemy, value)
        if obstruction := _obstruction(self, enemy.position):
            raise WorldError(f"{place}.position: {list(enemy.position)} is {obstruction}")
        if blocked := blocked_patrol_cell(self.map, enemy.position, enemy.leg):
            raise WorldError(
                f"{place}: its patrol of leg {enemy.leg} crosses {list(blocked)}, "
                f"which is {_obstruction(self, blocked)}"
            )
        return enemy


@dataclass(frozen=True)
class World:
    """A world called `name`, which is a `scenario` with one case: the vehicle's `start` cell, its
    `heading` and its `target` cell. A cell is (row, column).
    """

    name: str
    scenario: Scenario = field(repr=False)
    start: Cell
    heading: Heading
    target: Cell

    def __post_init__(self) -> None:
        _set_field(self, "name", str(self.name))
        _set_field(self, "scenario", _to_dataclass("scenario", Scenario, self.scenario))
        for name in ("start", "target"):
            cell = _parse_pair(name, getattr(self, name))
            _set_field(self, name, cell)
            if obstruction := _obstruction(self.scenario, cell):
                raise WorldError(f"{name}: {list(cell)} is {obstruction}")
        if self.start == self.target:
            raise WorldError(f"target: {list(self.target)} is also the start; they must differ")
        for index, enemy in enumerate(self.scenario.enemies):
            if enemy.position == self.start:
                raise WorldError(f"start: {list(self.start)} is where enemies[{index}] begins")
        if not isinstance(self.heading, Heading):
            _set_field(self, "heading", _parse_heading(self.heading))

    @property
    def size(self) -> int:
        """The longer side of the map."""
        return max(self.scenario.shape)

    def static(self) -> "World":
        return replace(self, scenario=self.scenario.static())

    def _repr_png_(self) -> bytes | None:
        from gym_gridwar.mission.render.notebook import png_of

        return png_of(self)


def blocked_patrol_cell(rows: tuple[str, ...], position: Cell, leg: int) -> Cell | None:
    """Return a cell of the patrol's square that is off the map or impassable, if any is."""
    bottom, left = position
    top, right = bottom - leg, left + leg
    if top < 0:
        return -1, left
    if right >= len(rows[0]):
        return top, len(rows[0])
    for row in range(bottom, top - 1, -1):
        for col in range(left, right + 1, 1 if row in (top, bottom) else leg):
            if rows[row][col] not in _PASSABLE:
                return row, col
    return None


def _obstruction(scenario: Scenario, cell: Cell) -> str:
    """Return why nothing can stand on `cell`, or an empty string if the cell is passable."""
    (row, col), (rows, cols) = cell, scenario.shape
    if not (0 <= row < rows and 0 <= col < cols):
        return f"off the map (rows 0 to {rows - 1}, columns 0 to {cols - 1})"
    symbol = scenario.map[row][col]
    if symbol in _PASSABLE:
        return ""
    return f"impassable {Terrain(SYMBOLS.index(symbol)).name.lower()} ({symbol})"


def _parse_heading(value: object) -> Heading:
    if is_integer(value):
        return Heading(_check_int("heading", value, 0, len(Heading) - 1))
    try:
        return Heading[check_choice("heading", value, _HEADING_NAMES).upper()]
    except ValueError as error:
        raise WorldError(f"heading: {error}") from None


def _parse_pair(place: str, value: object) -> Cell:
    if len(items := as_list(value) or []) == 2:
        row, col = map(to_scalar, items)
        if is_integer(row) and is_integer(col) and max(abs(row), abs(col)) < 2**63:
            return int(row), int(col)
    raise WorldError(f"{place}: found {short_repr(value)}; use two whole numbers, [row, column]")


def _parse_map(value: object) -> tuple[str, ...]:
    """Convert a map given as text, arrays or nested lists into checked rows of symbols."""
    items = value.split() if isinstance(value := to_scalar(value), str) else as_list(value)
    if items is None and hasattr(value, "__array__"):  # A table or an image.
        items = as_list(np.asarray(value))
    if items is None:
        raise WorldError(f"map: found {short_repr(value)}; {_MAP_HINT}")
    is_text = all(isinstance(row, str) for row in items)
    rows = tuple(map(str, items)) if is_text else _rows_from_cells(items)
    if not rows or not rows[0]:
        raise WorldError("map: it is empty; give at least one row of terrain symbols")
    if max(len(rows), len(rows[0])) > MAX_SIDE:
        raise WorldError(
            f"map: found {len(rows):,} rows by {len(rows[0]):,} columns; "
            f"the limit is {MAX_SIDE:,} each way"
        )
    for index, row in enumerate(rows):
        if invalid := row.lstrip(SYMBOLS):
            raise WorldError(
                f"map row {index}, column {len(row) - len(invalid)}: unknown terrain symbol "
                f"{invalid[0]!r}; use one of {' '.join(SYMBOLS)}"
            )
        if len(row) != len(rows[0]):
            raise WorldError(
                f"map row {index}: it has {len(row)} cells and row 0 has {len(rows[0])}; "
                "rows must be of equal length"
            )
    return rows


def _rows_from_cells(items: list[Any]) -> tuple[str, ...]:
    rows = [[*row] if isinstance(row, str) else as_list(row) for row in items]
    lines = []
    for index, row in enumerate(rows):
        if row is None:
            raise WorldError(f"map row {index}: found {short_repr(items[index])}; {_MAP_HINT}")
        lines.append("".join([_symbol(index, col, cell) for col, cell in enumerate(row)]))
    cells = (cell for row in rows for cell in row or ())
    if {*"".join(lines)} == {".", ":"} and not any(isinstance(c, str | Terrain) for c in cells):
        raise WorldError(
            "map: found only 0 and 1, so 1 could be an obstacle or gravel; "
            "use True and False for obstacles, or the symbols . and : for flat ground and gravel"
        )
    return tuple(lines)


def _symbol(row: int, col: int, cell: object) -> str:
    if isinstance(cell := to_scalar(cell), bool):
        return SYMBOLS[Terrain.MOUNTAIN if cell else Terrain.FLAT]
    if isinstance(cell, int | float | str) and cell in _SYMBOL_OF:
        return _SYMBOL_OF[cell]
    raise WorldError(f"map row {row}, column {col}: found {short_repr(cell)}; {_MAP_HINT}")


class LinkedToWorld:
    """A mixin that links a frozen result to its world, outside its fields, equality and JSON."""

    __slots__ = ("_source_world",)

    @property
    def source_world(self) -> Any:
        """The `World` that this result belongs to, or None if that is unknown."""
        return getattr(self, "_source_world", None)

    def with_world(self, world: World | None) -> Self:
        """Link this result to `world`, and return it."""
        object.__setattr__(self, "_source_world", world)
        return self

    def __setstate__(self, state: Any) -> None:
        fields, slots = state if isinstance(state, tuple) else (state, {})
        vars(self).update(fields)
        self.with_world(slots.get("_source_world"))
