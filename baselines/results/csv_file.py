"""Episodes as CSV: written so that names stay text, and read as a spreadsheet leaves them."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

from baselines.results.episode import Episode, columns_of
from gym_gridwar.utils.checks import printable, short_repr
from gym_gridwar.utils.files import PathLike

_ACTION_LETTERS = "FLRW"
_NEEDS_APOSTROPHE = re.compile(r"'*\s*[=+\-@]")
_REQUIRED = ("policy", "world", "seed", "outcome", "time", "fuel", "resistance", "actions")
# Three zeros after a point or a comma could be thousands, so a whole number may have only two.
_WHOLE_NUMBER = r"\d+([.,]00?)?", "a whole number with no separator of thousands"
_FORMS = dict.fromkeys(("seed", "time", "fuel", "resistance"), _WHOLE_NUMBER) | {
    "enemy_pace": (r"(\d+([.,]\d*)?([eE]-\d+)?)?", "a number"),
    "actions": (f"(?i)[{_ACTION_LETTERS}]+", "the letters F, L, R and W"),
}


def csv_text(episodes: Sequence[Episode], version: int) -> str:
    text, columns = io.StringIO(), columns_of(episodes)
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*columns, "format"])
    for episode in episodes:
        letters = "".join(_ACTION_LETTERS[action] for action in episode.actions)
        pairs = " ".join(f"{generation}@{time}" for generation, time in episode.milestones)
        cells = {**vars(episode), "actions": letters, "milestones": pairs}
        writer.writerow([*(_escape(cells.get(column)) for column in columns), version])
    return text.getvalue()


def _escape(cell: object) -> object:
    """Escape text that a spreadsheet would run as a formula, or a terminal as a command."""
    if not isinstance(cell, str):
        return cell
    return f"'{printable(cell)}" if _NEEDS_APOSTROPHE.match(cell) else printable(cell)


def _unescape(cell: str) -> str:
    return cell.removeprefix("'") if _NEEDS_APOSTROPHE.match(cell) else cell


def csv_entries(path: PathLike, text: str) -> list[dict[str, Any]]:
    """Return the fields of each episode below the header, which may follow title rows."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # One cell has all the actions.
    for delimiter in ",;\t|":
        rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        headers = ([cell.strip().lower().replace(" ", "_") for cell in row] for row in rows)
        if header := next((names for names in headers if {"policy", "world"} <= {*names}), None):
            break
    else:
        raise ValueError(
            f"{path}: it does not begin with '{{', and has no CSV header with the columns "
            f"{', '.join(_REQUIRED)}; use results or a journal that an evaluation wrote"
        )
    for column in _REQUIRED:
        if (count := header.count(column)) != 1:
            raise ValueError(
                f"{path}, line {rows.line_num}: the header has {count} columns called {column}; "
                "it needs exactly one"
            )
    return [
        _parse_row(f"{path}, line {rows.line_num}", dict(zip(header, row, strict=False)))
        for row in rows
        if "".join(row).strip()
    ]


def _parse_row(place: str, row: dict[str, str]) -> dict[str, Any]:
    entry: dict[str, Any] = {column: _unescape(cell.strip()) for column, cell in row.items()}
    for column, (pattern, hint) in _FORMS.items():
        if not re.fullmatch(pattern, cell := entry.get(column, "")):
            raise ValueError(f"{place}, {column}: found {short_repr(cell)}; use {hint}")
        if column == "actions":
            entry[column] = [*map(_ACTION_LETTERS.index, cell.upper())]
        elif cell:
            number = cell.replace(",", ".")
            entry[column] = float(number) if column == "enemy_pace" else int(number.split(".")[0])
    return entry | {"outcome": entry.get("outcome", "").lower()}
