"""Converts a map given as text, arrays or nested lists into checked rows of symbols."""

import warnings
from typing import Any

import numpy as np

from gym_gridwar.errors import WorldError
from gym_gridwar.mission.constants import MAX_SIDE, SYMBOLS, Terrain
from gym_gridwar.utils.checks import as_list, short_repr, to_scalar

_SYMBOL_OF: dict[object, str] = {
    key: symbol for code, symbol in enumerate(SYMBOLS) for key in (code, symbol)
}
_MAP_HINT = (
    f"use rows of terrain symbols, of codes from 0 to {len(SYMBOLS) - 1}, or of obstacle flags"
)


def parse_map(value: object) -> tuple[str, ...]:
    items = value.split() if isinstance(value := to_scalar(value), str) else as_list(value)
    if items is None and hasattr(value, "__array__"):  # A tensor, a table or an image.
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
        message = "map: 0 and 1 are flat and gravel; if 1 is an obstacle, give True and False"
        warnings.warn(message, stacklevel=5)
    return tuple(lines)


def _symbol(row: int, col: int, cell: object) -> str:
    if isinstance(cell, bool | np.bool_):
        return SYMBOLS[Terrain.MOUNTAIN if cell else Terrain.FLAT]
    if isinstance(cell, int | float | str | np.generic) and cell in _SYMBOL_OF:
        return _SYMBOL_OF[cell]
    raise WorldError(f"map row {row}, column {col}: found {short_repr(cell)}; {_MAP_HINT}")
