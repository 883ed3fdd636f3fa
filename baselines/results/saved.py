"""Reads the episodes of any file that an evaluation writes, with the fields that a replay needs."""

import csv
import io
import json
from contextlib import suppress
from typing import Any

from baselines.results import files
from baselines.results.episode import Episode
from gym_gridwar.utils.files import PathLike, read_text

_UNUSED_FIELDS = {"seconds": 0, "size": 0, "optimal_time": None, "regret": None, "milestones": ()}
_NUMBERS = {"seed": int, "time": int, "fuel": int, "resistance": int, "enemy_pace": float}


def saved_episodes(path: PathLike) -> list[Episode]:
    """Read results in JSON or CSV, a journal, or the output of `gridwar evaluate --json`."""
    text = read_text(path, files.MAX_FILE_BYTES).strip()
    try:
        if files.is_csv(text):
            delimiter = max(",;\t", key=text.partition("\n")[0].count)
            rows = csv.DictReader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            entries = [_parse_row(row) for row in rows if any(row.values())]
        elif text.startswith("["):
            entries = json.loads(text)
        elif '"settings": {' in text.partition("\n")[0]:
            entries = _journal_entries(text)
        else:
            entries = None
    except (ValueError, RecursionError, csv.Error) as error:
        raise ValueError(f"{path}: damaged: {error}") from None
    if entries is None:
        return files.episodes_in(path, text)
    if not all(isinstance(entry, dict) and "actions" in entry for entry in entries):
        raise ValueError(f"{path}: it holds no episodes of the vehicle's games")
    return [
        files.episode_from(f"{path}, episode {index}", entry | _UNUSED_FIELDS)
        for index, entry in enumerate(entries)
    ]


def _parse_row(row: dict[str, Any]) -> dict[str, Any]:
    numbers = {key: parse(row[key]) for key, parse in _NUMBERS.items() if row.get(key)}
    return row | numbers | {"actions": [*map(files.LETTERS.find, row.get("actions") or "")]}


def _journal_entries(text: str) -> list[Any]:
    *complete_lines, last = [line for line in text.split("\n") if line.strip()]
    entries = [*map(json.loads, complete_lines[1:])]
    with suppress(ValueError):  # The last write may have been interrupted.
        entries += [json.loads(last)] if complete_lines else []
    return entries
