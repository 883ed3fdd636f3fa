"""Replays a recording of real Robocode through our engine, and finds the first difference.

docs/reference/formats.md gives the format of a recording.
"""

import gzip
import json
import math
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import pydantic
from pydantic import BaseModel, BeforeValidator, StrictFloat, create_model

from gym_gridwar.compiled.records import Array
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.match import Match
from gym_gridwar.tanks.opponents import SAMPLE_ROBOTS
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.programs import orders
from gym_gridwar.tanks.seats.roster import ExternalSeat, Roster
from gym_gridwar.tanks.state import Tank
from gym_gridwar.utils.checks import check_choice, short_repr
from gym_gridwar.utils.files import PathLike, check_format, decode_text, expand_path
from gym_gridwar.utils.schema import BoundedFloat, validate

FORMAT = 1
TOLERANCE = 1e-6

_TANK = ("x", "y", "body", "gun", "radar", "velocity", "energy", "heat", "alive")
_BULLET = ("owner", "fired", "power", "heading", "x", "y")
_ENDED = ("owner", "fired", "power", "heading", "fate", "victim")
_EVENTS = {
    "scan": ("other", "bearing", "distance", "energy", "heading", "velocity"),
    "hit_by_bullet": ("other", "bearing", "heading", "power"),
    "bullet_hit": ("other", "energy", "power"),
    "bullet_hit_bullet": ("other", "power", "energy"),
    "bullet_missed": ("power",),
    "hit_robot": ("other", "bearing", "energy", "at_fault"),
    "hit_wall": ("bearing",),
    "robot_death": ("other",),
    "win": (),
}
_ANGLES = {"body", "gun", "radar", "heading", "bearing"}
_SETTERS: dict[str, Callable[[Tank, float], None]] = {
    "max_velocity": orders.set_max_velocity,
    "max_turn": orders.set_max_turn,
    "ahead": orders.set_drive,
    "body": orders.set_turn,
    "gun": orders.set_turn_gun,
    "radar": orders.set_turn_radar,
    "fire": orders.set_fire,
}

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
    tanks: list[Annotated[list[BoundedFloat], pydantic.Field(min_length=9, max_length=9)]]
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
    ticks: Annotated[BoundedFloat, pydantic.Field(ge=1)]
    decided: Any
    scores: Any


@dataclass
class Round:
    line: int
    start: dict[str, Any]
    ticks: list[dict[str, Any]] = field(default_factory=list)
    end: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Difference:
    round: int  # Counted from 0.
    tick: int
    what: str
    recorded: Any
    ours: Any

    def __str__(self) -> str:
        return (
            f"round {self.round}, tick {self.tick}, {self.what}: "
            f"recorded {short_repr(self.recorded)}, ours {short_repr(self.ours)}"
        )


@dataclass(frozen=True)
class Replay:
    ticks: int  # The number of ticks that matched, over all rounds.
    difference: Difference | None


def check_trace(path: PathLike) -> Replay:
    """Replay the recording of real Robocode at `path`. See docs/guides/robocode.md.

    It compares tanks, bullets, events and scores at every tick, to within 1e-6.
    """
    rounds = _read_recording(path)
    match, matched = None, 0
    for number, round_ in enumerate(rounds):
        try:
            match = match or _match_for(round_.start, len(rounds))
            match.next_round([tank[:3] for tank in round_.start["tanks"]])
        except ValueError as error:
            raise ValueError(f"{path}, line {round_.line}: {error}") from None
        for tick, recorded, ours in _comparisons(match, round_):
            for key, value in ours.items():
                if difference := _first_difference(key, recorded[key], value):
                    return Replay(matched + max(tick - 1, 0), Difference(number, tick, *difference))
        matched += len(round_.ticks)
    return Replay(matched, None)


def _match_for(start: dict[str, Any], rounds: int) -> Match:
    field = Field(len(start["names"]), start["field"], start["cooling"], start["inactivity"])
    if start["kind"] == "physics":
        players: list[Any] = [ExternalSeat(name) for name in start["names"]]
    else:
        players = [check_choice("sample robot", name, SAMPLE_ROBOTS) for name in start["names"]]
    match = Match(Roster(players), field, rounds, seed=0)
    match.arena["ordering"] = constants.FIXED if start["order"] == "fixed" else constants.RECORDED
    return match


def _comparisons(match: Match, round_: Round) -> Iterator[tuple[int, Any, dict[str, Any]]]:
    """Play the round, and yield each tick's number, its recorded line and our engine's values."""
    physics, state = round_.start["kind"] == "physics", match.states[0]
    yield 0, round_.start, {"tanks": _tanks(state)}
    for tick in round_.ticks:
        for seat, command in enumerate(tick["commands"] if physics else ()):
            command = _last_shot(tick, seat) if command is None else command
            if command:
                _give_orders(state["tanks"][seat], command)
        if round_.start["order"] == "shuffled":
            _set_order(match, tick)
        match.tick()
        ours = {"tanks": _tanks(state), **_bullets(state)}
        yield tick["t"], tick, {**ours, "events": _events(state)} if physics else ours
    scores = [
        dict(zip(constants.SCORE_PARTS, value, strict=True))
        for value in state["tanks"]["scores"].tolist()
    ]
    yield len(round_.ticks), round_.end, {"decided": match.is_decided, "scores": scores}


def _last_shot(tick: dict[str, Any], seat: int) -> dict[str, Any]:
    """Return a dead tank's shot. It can fire a tick after its death, but no order is recorded."""
    shots = [b for b in tick["bullets"] + tick["ended"] if b[:2] == [seat, tick["t"]]]
    return {"fire": shots[0][2]} if shots else {}


def _give_orders(tank: Tank, command: dict[str, Any]) -> None:
    if "adjust" in command:
        orders.set_adjust(tank, *command["adjust"])
    tank.wants_scan = command.get("scan", False)
    for key, setter in _SETTERS.items():
        if not math.isnan(value := float(command.get(key, math.nan))):
            setter(tank, value)


def _set_order(match: Match, tick: dict[str, Any]) -> None:
    match.arena["move_order"][0, : len(tick["move_order"])] = tick["move_order"]
    # The engine keeps bullets oldest first, and by owner within a tick.
    keys = [(fired, owner) for owner, fired in tick["bullet_order"]]
    order = match.states["order"]["value"][0]
    match.arena["recorded_bullets"] = len(keys)
    if len(keys) <= len(order):
        order[sorted(range(len(keys)), key=keys.__getitem__)] = range(len(keys))


def _rows(records: Array, names: tuple[str, ...]) -> list[dict[str, Any]]:
    columns = (records[name].tolist() for name in names)
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _tanks(state: Any) -> list[dict[str, Any]]:
    return [row if row["alive"] else {**row, "energy": 0} for row in _rows(state["tanks"], _TANK)]


def _bullets(state: Any) -> dict[str, Any]:
    bullets = state["bullets"][: state["arena"]["bullet_count"]]
    flying = bullets["fate"] == constants.FLYING
    ended = [] if flying.all() else _rows(bullets[~flying], _ENDED)
    return {
        "bullets": _rows(bullets[flying] if ended else bullets, _BULLET),
        "ended": [{**row, "fate": constants.FATES[row["fate"]]} for row in ended],
    }


def _events(state: Any) -> list[Any]:
    def named(event: Any) -> dict[str, Any]:
        kind = constants.ROUTINES[event["kind"]]
        return {"kind": kind, **{name: event[name].item() for name in _EVENTS[kind]}}

    tanks = state["tanks"]
    return [
        [named(event) for event in queue[:length]] if alive else None
        for queue, length, alive in zip(
            state["queues"], tanks["queue_length"], tanks["alive"], strict=True
        )
    ]


def _first_difference(what: str, recorded: Any, ours: Any) -> tuple[str, Any, Any] | None:
    """Return the first difference. `ours` has dicts for a recording's lists, to name the values."""
    if not isinstance(ours, list | dict):
        return None if _is_same(what, recorded, ours) else (what, recorded, ours)
    values = list(ours.values()) if isinstance(ours, dict) else ours
    if recorded == values:
        return None
    if not isinstance(recorded, list) or len(recorded) != len(ours):
        return what, recorded, values
    keys = ours if isinstance(ours, dict) else range(len(ours))
    for key, recorded_value, value in zip(keys, recorded, values, strict=True):
        suffix = f".{key}" if isinstance(key, str) else f"[{key}]"
        if difference := _first_difference(what + suffix, recorded_value, value):
            return difference
    return None


def _is_same(what: str, recorded: Any, ours: Any) -> bool:
    if not (isinstance(recorded, int | float) and isinstance(ours, int | float)):
        return bool(recorded == ours)
    error = abs(recorded - ours) if abs(recorded) < 1e300 else math.inf
    # 0 and 2 pi are the same angle.
    is_angle = what.rpartition(".")[2] in _ANGLES
    return error <= TOLERANCE or (is_angle and abs(error - math.tau) <= TOLERANCE)


def _read_recording(path: PathLike) -> list[Round]:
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
