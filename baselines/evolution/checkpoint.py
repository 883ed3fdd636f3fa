"""A search on disk, as one JSON file that each generation replaces."""

import json
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from baselines.evaluation.matchups import Matchups
from baselines.evaluation.profiles import Profile
from baselines.evolution.population import Generation, Search, Specimen
from baselines.evolution.settings import GeneticSettings
from baselines.runs.journal import check_settings
from gym_gridwar.utils.files import PathLike, check_resumable, expand_path, read_json, write_text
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


def run_identity(
    matchups: Matchups, method: str, settings: GeneticSettings, seed: int
) -> dict[str, Any]:
    """Return the settings that a checkpoint must share with a run that resumes it."""
    identity: dict[str, Any] = {"opponents": matchups.opponents, "melee": matchups.melee}
    identity |= {"field": matchups.field.size, "cooling": matchups.field.cooling}
    if matchups.uses_robocode:  # A jar may change under the same name.
        robots = [player for roster in matchups.rosters for player in roster.players[1:]]
        identity |= {"engine": "robocode", "robots": [r.identity_for_resume() for r in robots]}
    identity |= {"method": method, "seed": seed, **settings.identity_for_resume()}
    del identity["generations"]
    return identity


def save_search(path: PathLike, identity: Mapping[str, Any], search: Search) -> None:
    content = {"settings": identity, **vars(search)}
    document = {"format": FORMAT, "checksum": _checksum(content), **content}
    write_text(path, json.dumps(document) + "\n")


def load_search(path: PathLike, identity: Mapping[str, Any], parse: Callable[[str], Any]) -> Search:
    """Return the stored search, or a new one. A damaged file, or another run's, is refused."""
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
            check_settings(path, content.get("settings"), json.loads(json.dumps(identity)))
            stored = validate(str(path), _Stored, content)
            population, archive, leaders = (
                [Specimen(parse(text), profile) for text, profile in group]
                for group in (stored.population, stored.archive, stored.leaders)
            )
            return Search(stored.history, population, archive, leaders, stored.seconds)
    raise ValueError(
        f"{path}: damaged, or not a checkpoint. It is left as it is; move it to start afresh"
    )


def _checksum(content: object) -> int:
    """Return a checksum of the values, which survives a change of layout or encoding."""
    values = json.loads(json.dumps(content), parse_int=float)
    return zlib.crc32(json.dumps(values, sort_keys=True).encode())
