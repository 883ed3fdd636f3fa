"""Writes episodes as CSV or JSON, and reads them from every file that an evaluation writes."""

import csv
import io
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from baselines.results.episode import Episode, HuntEpisode
from baselines.results.old_formats import upgrade_results
from gym_gridwar.errors import WorldError
from gym_gridwar.mission import Scenario, World
from gym_gridwar.utils.checks import printable, short_repr, to_dataclass
from gym_gridwar.utils.files import PathLike, check_writable, parse_json, read_text
from gym_gridwar.utils.schema import BoundedInt, validate

FORMAT = 2
MAX_FILE_BYTES = 1 << 30
_ACTION_LETTERS = "FLRW"
_FORMULA_STARTS = ("=", "+", "-", "@")
_UNUSED_FIELDS = {"seconds": 0, "size": 0, "optimal_time": None, "regret": None, "milestones": ()}
_NUMBERS = {"seed": int, "time": int, "fuel": int, "resistance": int, "enemy_pace": float}


def check_results_path(path: PathLike) -> None:
    if Path(path).suffix.lower() not in (".json", ".csv"):
        raise ValueError(f"{path}: cannot tell the kind of file; end the name in .json or .csv")
    check_writable(path)


def columns_of(episodes: Sequence[Episode]) -> list[str]:
    has_hunts = any(isinstance(episode, HuntEpisode) for episode in episodes)
    return [field.name for field in fields(HuntEpisode if has_hunts else Episode)]


def csv_text(episodes: Sequence[Episode]) -> str:
    text, columns = io.StringIO(), columns_of(episodes)
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*columns, "format"])
    for episode in episodes:
        letters = "".join(_ACTION_LETTERS[action] for action in episode.actions)
        pairs = " ".join(f"{generation}@{time}" for generation, time in episode.milestones)
        cells = {**vars(episode), "actions": letters, "milestones": pairs}
        writer.writerow([*(_sanitize(cells.get(column)) for column in columns), FORMAT])
    return text.getvalue()


def is_csv(text: str) -> bool:
    return bool(re.match(r'([^{\[\n]*[,;\t])?"?policy"?[,;\t\r\n]', text))


def _sanitize(cell: object) -> object:
    """Escape text that a spreadsheet would run as a formula, or a terminal as a command."""
    if not isinstance(cell, str):
        return cell
    return f"'{printable(cell)}" if cell.lstrip().startswith(_FORMULA_STARTS) else printable(cell)


def json_text(episodes: Sequence[Episode]) -> str:
    """Return the episodes with their worlds, so that the file alone is enough to replay them."""
    worlds: dict[str, World | None] = {}
    entries = []
    for episode in episodes:
        key, world = episode.world, episode.source_world
        while worlds.setdefault(key, world) != world:  # Joined results may reuse a world's name.
            key += "'"
        entries.append(vars(episode) | ({} if key == episode.world else {"world_key": key}))
    scenarios: dict[Scenario, int] = {}
    cases = {
        key: vars(world) | {"scenario": scenarios.setdefault(world.scenario, len(scenarios))}
        for key, world in worlds.items()
        if world
    }
    return (
        f'{{"format": {FORMAT}, "episodes": {_lines(entries)},\n'
        f'"worlds": {json.dumps(cases)},\n"scenarios": {_lines([*map(asdict, scenarios)])}}}\n'
    )


def _lines(entries: list[Any]) -> str:
    return "[\n" + ",\n".join(map(json.dumps, entries)) + "\n]"


def episodes_in(path: PathLike, text: str) -> list[Episode]:
    document = upgrade_results(parse_json(str(path), text, FORMAT))
    entries = validate(f"{path}, episodes", list[dict[str, Any]], document.get("episodes"))
    episodes = [_episode_from(f"{path}, episodes[{i}]", entry) for i, entry in enumerate(entries)]
    worlds = _worlds_in(path, document)
    for episode, entry in zip(episodes, entries, strict=True):
        episode.with_world(worlds.get(str(entry.get("world_key", episode.world))))
    return episodes


def _episode_from(place: str, entry: dict[str, Any]) -> Episode:
    return validate(place, HuntEpisode if entry.get("side") else Episode, entry)


def _worlds_in(path: PathLike, document: dict[str, Any]) -> dict[str, World]:
    entries = validate(f"{path}, scenarios", list[Any], document.get("scenarios"))
    scenarios = [
        to_dataclass(f"{path}, scenarios[{index}]", Scenario, entry, WorldError)
        for index, entry in enumerate(entries)
    ]
    cases = validate(f"{path}, worlds", dict[str, dict[str, Any]], document.get("worlds"))
    worlds = {}
    for key, case in cases.items():
        place = f"{path}, worlds, {short_repr(key)}"
        if not 0 <= (index := validate(place, BoundedInt, case.get("scenario"))) < len(scenarios):
            raise WorldError(f"{place}: there is no scenario {index}")
        worlds[key] = to_dataclass(place, World, case | {"scenario": scenarios[index]}, WorldError)
    return worlds


def saved_episodes(path: PathLike) -> list[Episode]:
    """Read results in JSON or CSV, a journal, or the output of `gridwar evaluate --json`."""
    text = read_text(path, MAX_FILE_BYTES).strip()
    try:
        if is_csv(text):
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
        return episodes_in(path, text)
    if not all(isinstance(entry, dict) and "actions" in entry for entry in entries):
        raise ValueError(f"{path}: it holds no episodes of the vehicle's games")
    return [
        _episode_from(f"{path}, episode {index}", entry | _UNUSED_FIELDS)
        for index, entry in enumerate(entries)
    ]


def _parse_row(row: dict[str, Any]) -> dict[str, Any]:
    numbers = {key: parse(row[key]) for key, parse in _NUMBERS.items() if row.get(key)}
    return row | numbers | {"actions": [*map(_ACTION_LETTERS.find, row.get("actions") or "")]}


def _journal_entries(text: str) -> list[Any]:
    _header, *lines = [line for line in text.split("\n") if line.strip()]
    entries = [json.loads(line) for line in lines[:-1]]
    with suppress(ValueError):  # The last write may have been interrupted.
        entries += [json.loads(line) for line in lines[-1:]]
    return entries
