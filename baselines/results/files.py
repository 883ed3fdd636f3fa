"""Writes episodes as JSON, and reads them from every file that an evaluation writes."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from baselines.results.csv_file import csv_entries
from baselines.results.episode import Episode, HuntEpisode
from baselines.results.old_formats import upgrade_results
from gym_gridwar.errors import WorldError
from gym_gridwar.mission import Scenario, World
from gym_gridwar.utils.checks import short_repr, to_dataclass
from gym_gridwar.utils.files import PathLike, check_writable, parse_json, read_text
from gym_gridwar.utils.schema import BoundedInt, validate

FORMAT = 2
MAX_FILE_BYTES = 1 << 30
_JOURNAL_HEADER = re.compile(r'\{.*"settings": *\{')
_UNUSED_FIELDS = {"seconds": 0, "size": 0, "optimal_time": None, "regret": None, "milestones": ()}


def check_results_path(path: PathLike) -> None:
    if Path(path).suffix.lower() not in (".json", ".csv"):
        raise ValueError(f"{path}: cannot tell the kind of file; end the name in .json or .csv")
    check_writable(path)


def _is_json(text: str) -> bool:
    """Return whether `text` begins as JSON results, a journal or a list of episodes does."""
    return bool(re.match(r"\s*(\{|\[\s*[{\]])", text))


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


def loaded_episodes(path: PathLike) -> list[Episode]:
    """Read results in JSON, which alone hold every field of an episode and its world."""
    text = read_text(path, MAX_FILE_BYTES)
    if not _is_json(text) or _JOURNAL_HEADER.match(text):
        raise ValueError(
            f"{path}: not valid JSON results. If this is a CSV file or a journal, it lacks the "
            "worlds; save the results as .json"
        )
    return _episodes_in(path, text)


def _episodes_in(path: PathLike, text: str) -> list[Episode]:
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
    text = read_text(path, MAX_FILE_BYTES)
    if not _is_json(text):
        entries = csv_entries(path, text)
    elif (entries := _listed_entries(path, text.lstrip())) is None:
        return _episodes_in(path, text)
    if not all(isinstance(entry, dict) and "actions" in entry for entry in entries):
        raise ValueError(f"{path}: it holds no episodes of the vehicle's games")
    return [
        _episode_from(f"{path}, episode {index}", entry | _UNUSED_FIELDS)
        for index, entry in enumerate(entries)
    ]


def _listed_entries(path: PathLike, text: str) -> Any:
    """Return the entries of a JSON list or of a journal, or None if `text` is neither."""
    try:
        if text.startswith("["):
            return json.loads(text)
        return _journal_entries(text) if _JOURNAL_HEADER.match(text) else None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path}: damaged: {error}") from None


def _journal_entries(text: str) -> list[Any]:
    from gym_gridwar.mission.world_set import unique_labels  # This imports Numba.

    *lines, unterminated = text.split("\n")
    records = [json.loads(line) for line in lines if line.strip()]
    with suppress(ValueError):  # The last write may have been interrupted.
        records.append(json.loads(unterminated))
    # A journal has each world's name and index. Results call the second of one name `name#2`.
    header, *entries = records or [{}]
    names = validate("its worlds", list[str], header.get("settings", {}).get("worlds", []))
    labels = dict(zip(enumerate(names), unique_labels(names), strict=True))
    for entry in entries:
        with suppress(KeyError, TypeError):  # The caller reports an entry that is no episode.
            entry["world"] = labels[entry["index"], entry["world"]]
    return entries
