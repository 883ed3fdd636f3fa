"""Reads recordings of real Robocode. docs/fidelity.md gives the format."""

import gzip
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, StrictFloat, create_model

from gym_gridwar.utils.checks import short_repr
from gym_gridwar.utils.files import PathLike, check_format, decode_text, expand_path
from gym_gridwar.utils.schema import BoundedFloat, validate

FORMAT = 1
_SETTERS = ("max_velocity", "max_turn", "ahead", "body", "gun", "radar", "fire")

_MAX_BYTES = 512 << 20
_GZIP_MARK = b"\x1f\x8b"

_ANY_CASE = BeforeValidator(lambda name: str(name).strip().lower())
_Bullet = tuple[BoundedFloat, BoundedFloat, BoundedFloat, BoundedFloat, Any, Any]
_Flag = Literal[True, False, 0, 1]
_Command: Any = create_model(
    "command",
    __config__={"extra": "forbid"},
    adjust=(tuple[_Flag, _Flag, _Flag], None),
    scan=(_Flag, None),
    **dict.fromkeys(_SETTERS, (StrictFloat, None)),  # type: ignore[call-overload]
)


class _Start(BaseModel):
    kind: Annotated[Literal["physics", "samples"], _ANY_CASE]
    order: Annotated[Literal["fixed", "shuffled"], _ANY_CASE]
    names: list[str]
    tanks: list[Annotated[list[BoundedFloat], Field(min_length=9, max_length=9)]]
    field: Any
    cooling: Any
    inactivity: Any


class _Tick(BaseModel):
    t: BoundedFloat
    tanks: Any
    bullets: list[_Bullet]
    ended: list[_Bullet]


class _Orders(BaseModel):
    commands: list[_Command | None]
    events: Any


class _ShuffleOrder(BaseModel):
    move_order: list[BoundedFloat]
    bullet_order: list[tuple[BoundedFloat, BoundedFloat]]


class _End(BaseModel):
    ticks: Annotated[BoundedFloat, Field(ge=1)]
    decided: Any
    scores: Any


@dataclass
class Round:
    line: int
    start: dict[str, Any]
    ticks: list[dict[str, Any]] = field(default_factory=list)
    end: dict[str, Any] = field(default_factory=dict)


def read_recording(path: PathLike) -> list[Round]:
    """Return the rounds of one battle, after validating all that a replay feeds to the engine."""
    rounds: list[Round] = []
    for number, entry in _entries(path):
        _add(rounds, f"{path}, line {number}", number, entry)
    if not rounds or not rounds[-1].end:
        raise ValueError(f"{path}: the recording stops before the end line of a round")
    return rounds


def _entries(path: PathLike) -> Iterator[tuple[int, Any]]:
    try:
        with expand_path(path).open("rb") as file:
            is_gzipped = file.peek(2).startswith(_GZIP_MARK)
            data = (gzip.GzipFile(fileobj=file) if is_gzipped else file).read(_MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise ValueError(f"{path}: cannot read the recording: {cause}") from None
    if len(data) > _MAX_BYTES:
        raise ValueError(
            f"{path}: the recording is larger than the limit of {_MAX_BYTES >> 20} MiB"
        )
    for number, line in enumerate(decode_text(path, data).split("\n"), 1):
        try:
            if line.strip():
                yield number, json.loads(line)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{path}, line {number}: not valid JSON: {error}") from None


def _add(rounds: list[Round], where: str, number: int, entry: Any) -> None:
    kind = validate(where, dict[str, Any], entry).get("type", "tick")
    if not rounds or rounds[-1].end:
        if kind != "start":
            raise ValueError(f"{where}: expected the start line of a round")
        check_format(f"{where}: ", entry.get("format", FORMAT), FORMAT)
        start = validate(where, _Start, entry)
        entry |= {"kind": start.kind, "order": start.order}
        _expect(where, "tanks", len(start.tanks), len(start.names))
        for key in vars(start).keys() - {"tanks"} if rounds else ():
            _expect(where, key, entry[key], rounds[0].start[key])
        rounds.append(Round(number, entry))
    elif kind == "end":
        _expect(where, "ticks", validate(where, _End, entry).ticks, len(rounds[-1].ticks))
        rounds[-1].end = entry
    else:
        start_line, ticks = rounds[-1].start, rounds[-1].ticks
        seats = [*range(len(start_line["names"]))]
        _expect(where, "t", validate(where, _Tick, entry).t, len(ticks) + 1)
        if start_line["kind"] == "physics":
            _expect(where, "commands", len(validate(where, _Orders, entry).commands), len(seats))
        if start_line["order"] == "shuffled":
            move_order = validate(where, _ShuffleOrder, entry).move_order
            _expect(where, "move_order", sorted(move_order), seats)
        ticks.append(entry)


def _expect(where: str, key: str, actual: object, expected: object) -> None:
    if actual != expected:
        raise ValueError(
            f"{where}: {key}: found {short_repr(actual)}; expected {short_repr(expected)}"
        )
