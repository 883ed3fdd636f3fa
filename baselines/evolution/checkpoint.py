"""A search on disk, as one JSON file that each generation replaces."""

import json
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from baselines.evaluation.profiles import Profile
from baselines.evolution.population import Individual, Specimen
from baselines.evolution.search import Generation, Search
from baselines.runs.journal import check_settings
from gym_gridwar.utils.files import (
    PathLike,
    check_resumable,
    expand_path,
    read_json,
    write_text,
)
from gym_gridwar.utils.schema import validate

FORMAT = 1
_MAX_BYTES = 256 << 20


@dataclass
class _Stored:
    history: list[Generation]
    population: list[tuple[str, Profile]]
    archive: list[tuple[str, Profile]]
    leaders: list[tuple[str, Profile]]
    seconds: float


def save(path: PathLike, settings: Mapping[str, Any], search: Search) -> None:
    content = {"settings": settings, **vars(search)}
    document = {"format": FORMAT, "checksum": _checksum(content), **content}
    write_text(path, json.dumps(document) + "\n")


def load(path: PathLike, settings: Mapping[str, Any], read: Callable[[str], Individual]) -> Search:
    """A new search if there is no file. One that is damaged, or another run's, is refused."""
    check_resumable(path)
    if not expand_path(path).exists():
        return Search()
    try:
        content = read_json(path, FORMAT, _MAX_BYTES)
    except ValueError as error:
        raise ValueError(f"{error}. The checkpoint is left as it is") from None
    del content["format"]
    with suppress(OverflowError, RecursionError):
        if content.pop("checksum", None) == _checksum(content):
            check_settings(path, content.get("settings"), json.loads(json.dumps(settings)))
            stored = validate(str(path), _Stored, content)
            population, archive, leaders = (
                [Specimen(read(text), profile) for text, profile in group]
                for group in (stored.population, stored.archive, stored.leaders)
            )
            return Search(stored.history, population, archive, leaders, stored.seconds)
    raise ValueError(
        f"{path}: damaged, or not a checkpoint. It is left as it is; move it to start afresh"
    )


def _checksum(content: object) -> int:
    """Of the values, so that it outlasts a change of layout or encoding."""
    values = json.loads(json.dumps(content), parse_int=float)
    return zlib.crc32(json.dumps(values, sort_keys=True).encode())
