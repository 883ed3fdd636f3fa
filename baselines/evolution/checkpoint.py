"""A search's checkpoint: one JSON file that each generation replaces."""

import json
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from baselines.evaluation.profiles import Profile
from baselines.evolution.population import Generation, Search, Specimen
from baselines.runs.resume import StaleRunError, check_settings
from gym_gridwar.utils.files import PathLike, expand_path, read_json, write_text
from gym_gridwar.utils.schema import validate

_FORMAT = 1
_MAX_BYTES = 256 << 20


@dataclass
class _Checkpoint:
    history: list[Generation]
    population: list[tuple[str, Profile]]
    archive: list[tuple[str, Profile]]
    leaders: list[tuple[str, Profile]]
    seconds: float
    parents: list[tuple[str, Profile]] = field(default_factory=list)
    probe: list[Generation] = field(default_factory=list)
    old_generations: int | None = None


def save_search(path: PathLike, identity: dict[str, Any], search: Search) -> None:
    content = {"settings": identity, **vars(search)}
    document = {"format": _FORMAT, "checksum": _checksum(content), **content}
    write_text(path, json.dumps(document) + "\n")


def load_search(path: PathLike, identity: dict[str, Any], parse: Callable[[str], Any]) -> Search:
    """Return the stored search, or a new one. A damaged file, or another run's, is refused."""
    if not expand_path(path).exists():
        return Search()
    try:
        content = read_json(path, _FORMAT, _MAX_BYTES)
    except ValueError as error:
        raise StaleRunError(f"{error}. The checkpoint is left as it is") from None
    del content["format"]
    with suppress(OverflowError, RecursionError):
        if content.pop("checksum", None) == _checksum(content):
            check_settings(path, content.get("settings"), identity)
            stored = validate(str(path), _Checkpoint, content)
            fields = vars(stored)
            for group in ("population", "archive", "leaders", "parents"):
                fields[group] = [Specimen(parse(text), profile) for text, profile in fields[group]]
            if stored.old_generations is None:
                fields["old_generations"] = len(stored.history)
            return Search(**fields)
    raise StaleRunError(
        f"{path}: damaged, or not a checkpoint. It is left as it is; move it to start afresh"
    )


def _checksum(content: object) -> int:
    """Return a checksum of the values, which survives a change of layout or encoding."""
    values = json.loads(json.dumps(content), parse_int=float)
    return zlib.crc32(json.dumps(values, sort_keys=True).encode())
