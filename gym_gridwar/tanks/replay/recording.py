"""Reads recordings of real Robocode. docs/fidelity.md gives the format."""

import gzip
import json
import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gym_gridwar._util.checks import one_of, shown
from gym_gridwar._util.files import PathLike, check_format, decoded

FORMAT = 1
SETTERS = ("max_velocity", "max_turn", "ahead", "body", "gun", "radar", "fire")

_MAX_BYTES = 512 << 20
_GZIP_MARK = b"\x1f\x8b"


@dataclass
class Round:
    line: int
    start: dict[str, Any]
    ticks: list[dict[str, Any]] = field(default_factory=list)
    end: dict[str, Any] = field(default_factory=dict)


def read_recording(path: PathLike) -> list[Round]:
    """The rounds of one battle. What a replay feeds to the engine is checked here."""
    rounds: list[Round] = []
    for number, entry in _entries(path):
        try:
            _add(rounds, number, entry)
        except ValueError as error:
            raise ValueError(f"{path}, line {number}: {error}") from None
    if not rounds or not rounds[-1].end:
        raise ValueError(f"{path}: the recording stops before the end line of a round")
    return rounds


def _entries(path: PathLike) -> Iterator[tuple[int, Any]]:
    try:
        with Path(path).open("rb") as file:
            packed = file.peek(2).startswith(_GZIP_MARK)
            data = (gzip.GzipFile(fileobj=file) if packed else file).read(_MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise ValueError(f"{path}: cannot read the recording: {cause}") from None
    if len(data) > _MAX_BYTES:
        raise ValueError(
            f"{path}: the recording is larger than the limit of {_MAX_BYTES >> 20} MiB"
        )
    for number, line in enumerate(decoded(path, data).split("\n"), 1):
        try:
            if line.strip():
                yield number, json.loads(line)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{path}, line {number}: not valid JSON: {error}") from None


def _add(rounds: list[Round], number: int, entry: Any) -> None:
    if not isinstance(entry, dict):
        raise ValueError(f"found {shown(entry)}; expected a JSON object")
    kind = entry.get("type", "tick")
    if not rounds or rounds[-1].end:
        if kind != "start":
            raise ValueError("expected the start line of a round")
        _check_start(entry, rounds)
        rounds.append(Round(number, entry))
    elif kind == "end":
        _need(entry, "ticks", "decided", "scores")
        if entry["ticks"] != len(rounds[-1].ticks) or not rounds[-1].ticks:
            raise ValueError(f"ticks: found {shown(entry['ticks'])} after {len(rounds[-1].ticks)}")
        rounds[-1].end = entry
    else:
        _check_tick(entry, rounds[-1])
        rounds[-1].ticks.append(entry)


def _check_start(start: dict[str, Any], earlier: list[Round]) -> None:
    check_format("", start.get("format", FORMAT), FORMAT)
    settings = "kind", "names", "order", "field", "cooling", "inactivity"
    _need(start, *settings, "tanks")
    start["kind"] = one_of("kind", start["kind"], ("physics", "samples"))
    start["order"] = one_of("order", start["order"], ("fixed", "shuffled"))
    if not _is_list(start["names"]) or not all(isinstance(name, str) for name in start["names"]):
        raise ValueError(f"names: found {shown(start['names'])}; expected a list of names")
    tanks = start["tanks"]
    if not _is_list(tanks, len(start["names"])) or not all(_numbers(tank, 9) for tank in tanks):
        raise ValueError("tanks: expected nine numbers for each name")
    for key in settings:
        if earlier and start[key] != earlier[0].start[key]:
            raise ValueError(f"{key}: it differs from the first round's")


def _check_tick(tick: dict[str, Any], round_: Round) -> None:
    _need(tick, "t", "tanks", "bullets", "ended")
    if tick["t"] != len(round_.ticks) + 1:
        raise ValueError(f"t: found {shown(tick['t'])}; expected tick {len(round_.ticks) + 1}")
    for key in ("bullets", "ended"):
        if not _is_list(tick[key]) or not all(
            _is_list(b, 6) and _numbers(b[:4], 4) for b in tick[key]
        ):
            raise ValueError(f"{key}: found {shown(tick[key])}; expected a list of bullets")
    seats = len(round_.start["names"])
    if round_.start["kind"] == "physics":
        _need(tick, "commands", "events")
        if not _is_list(tick["commands"], seats) or not all(map(_is_command, tick["commands"])):
            raise ValueError(
                f"commands: found {shown(tick['commands'])}; expected one for each tank"
            )
    if round_.start["order"] == "shuffled":
        _need(tick, "move_order", "bullet_order")
        moves, bullets = tick["move_order"], tick["bullet_order"]
        if not _numbers(moves, seats) or sorted(moves) != list(range(seats)):
            raise ValueError(f"move_order: found {shown(moves)}; expected each tank once")
        if not _is_list(bullets) or not all(_numbers(bullet, 2) for bullet in bullets):
            raise ValueError(f"bullet_order: found {shown(bullets)}; expected [owner, tick] pairs")


def _is_command(command: Any) -> bool:
    if not isinstance(command, dict):
        return command is None
    flags = command.get("adjust", [True] * 3)
    return (
        command.keys() <= {*SETTERS, "adjust", "scan"}
        and all(
            type(command[key]) is float or _numbers([command[key]], 1)
            for key in SETTERS
            if key in command
        )
        and _is_list(flags, 3)
        and all(flag in (True, False) for flag in (*flags, command.get("scan", True)))
    )


def _need(entry: dict[str, Any], *keys: str) -> None:
    for key in keys:
        if key not in entry:
            raise ValueError(f"the key {key!r} is missing")


def _is_list(value: Any, count: int | None = None) -> bool:
    return isinstance(value, list) and count in (None, len(value))


def _numbers(value: Any, count: int) -> bool:
    return _is_list(value, count) and all(
        type(item) in (int, float) and abs(item) < 1e300 and math.isfinite(item) for item in value
    )
