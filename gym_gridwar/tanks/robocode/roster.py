"""A roster whose battles run in real Robocode, and its link from the compiled tick to a referee."""

import ctypes
import functools
import os
import re
import warnings
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from gym_gridwar.compiled.records import Array
from gym_gridwar.errors import EpisodeOverError, JarError
from gym_gridwar.tanks.options import ENGINES
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.robocode import relay
from gym_gridwar.tanks.robocode.referee import Referee
from gym_gridwar.tanks.robocode.robots import PACKING_ADVICE, is_unpacked_robot, real_robot
from gym_gridwar.tanks.seats.roster import Roster
from gym_gridwar.utils.checks import check_choice, check_float, check_int, printable


class Notes:
    """The referees' reports of robots' failures and of their own CPU time."""

    def __init__(self, players: Sequence[Any]) -> None:
        self._players = players
        self.cpu_seconds = 0.0  # The current JVM's CPU time when a round was last decided.
        self.new_warnings: list[str] = []  # One for the first trouble of each kind and player.
        self._rounds = Counter[tuple[int, str]]()
        self._causes: dict[tuple[int, str], str] = {}

    def record(self, note: list[str]) -> None:
        if note[0] == "cpu":
            self.cpu_seconds = float(note[1])
            return
        if note[0] == "unloadable":
            jar, cause = self._players[int(note[1])].name, note[2].removeprefix("Caused by: ")
            raise JarError(
                f"{jar}: Robocode cannot create the robot: {printable(cause[:200])}. Its class "
                "must be public, with a public constructor that has no arguments and does not fail"
            )
        _, player, robot, kind, cause = note
        if cause.startswith((f"{robot}: Exception: ", f"{robot}: Throwable: ")):
            kind, cause = "crashed", cause.removeprefix(robot).split(": ", 2)[2]
        self._rounds[key := (int(player), kind)] += 1
        if key not in self._causes:
            self._causes[key] = printable(f": {cause[:200]}" if cause else "")
            self.new_warnings.append(f"in Robocode, {printable(robot)} {kind}{self._causes[key]}")

    def troubles_of(self, player: int) -> list[str]:
        return [
            f"{kind} in {count} round{'s' if count > 1 else ''}{self._causes[owner, kind]}"
            for (owner, kind), count in self._rounds.items()
            if owner == player
        ]


def breakdown(troubles: Iterable[str], rounds: int) -> str:
    """Return the trouble that stopped a robot in most of its rounds, or "" if there is none.

    Such a robot has not played, so a score against it measures nothing. `troubles` are the messages
    of `Notes.troubles_of`, as results and journals keep them.
    """
    for trouble in troubles:
        count = re.match(r"(?:crashed|hung|was disabled) in (\d+)", trouble)
        if count and 2 * int(count[1]) > rounds:
            return trouble
    return ""


class Link:
    """The connection to a referee. After `close` or an `error`, the next round starts a new one."""

    def __init__(self, players: Sequence[Any], settings: Mapping[str, float]) -> None:
        self.notes = Notes(players)
        self.error: BaseException | None = None
        self._arguments = players, settings, self.notes.record
        self._referee: Referee | None = None

    def attach(self, mailbox: Array, seats: int) -> None:
        request = mailbox["request"][0, : relay.REQUEST_HEAD + seats * relay.REQUEST_SEAT]
        # A generator resumes inside its `try`. Ctrl-C could hit a function before its `try`.
        exchanges = self._exchanges(request.data, mailbox["reply"][0].data.cast("B"))
        next(exchanges)
        self._callback = ctypes.CFUNCTYPE(ctypes.c_int64)(exchanges.__next__)
        mailbox["callback"] = ctypes.cast(self._callback, ctypes.c_void_p).value

    def open(self) -> Referee:
        if not self._is_open:
            self._referee = Referee(*self._arguments)
        return self._referee  # type: ignore[return-value]

    @property
    def _is_open(self) -> bool:
        return self._referee is not None and self._referee.owner == os.getpid()

    def close(self) -> None:
        if referee := self._referee:
            self._referee = None
            referee.close()

    def _exchanges(self, request: memoryview, reply: memoryview) -> Iterator[bool]:
        while True:
            try:
                while True:
                    yield self.error is None
                    if self.error is None:
                        self._exchange(request, reply)
            except GeneratorExit:
                return
            except BaseException as error:  # An exception cannot pass through compiled code.
                self.error = error

    def _exchange(self, request: memoryview, reply: memoryview) -> None:
        if request[0] == relay.CONTINUES_ROUND and not self._is_open:
            raise EpisodeOverError(
                "a round in Robocode cannot go on in a copy, or after close(); call reset()"
            )
        self.open().exchange(request, reply)


class TroubleWarning(UserWarning):
    """A robot in Robocode has skipped a turn, hung, crashed or been disabled."""


def uses_robocode(engine: str) -> bool:
    return check_choice("engine", engine, ENGINES) == "robocode"


def roster_in(
    engine: str, seats: Sequence[Any], field: Field, rounds: int, **flags: bool
) -> Roster:
    return RobocodeRoster(seats, field, rounds, **flags) if uses_robocode(engine) else Roster(seats)


class RobocodeRoster(Roster):
    """A roster in which jars and sample robots run in Java, and every other tank is relayed.

    Unless `watched` is true, a round with no relayed tank is played to its end in one tick's call.
    With `time_limit`, a robot's turn lasts as long as Robocode itself allows, instead of 50 ms.
    """

    can_fail = True

    def __init__(
        self,
        seats: Sequence[Any],
        field: Field,
        rounds: int,
        *,
        watched: bool = True,
        warns: bool = True,
        time_limit: bool = False,
    ) -> None:
        width, height = (check_int("field, in Robocode", side, 400, 5000) for side in field.size)
        cooling = check_float("cooling, in Robocode", field.cooling, 0.1, 10)
        super().__init__(seats)
        self._seats, self._warns = field.tanks, warns
        self._settings: dict[str, float] = {"width": width, "height": height, "cooling": cooling}
        self._settings |= {"inactivity": field.inactivity, "seats": field.tanks}
        self._settings |= {"rounds": rounds, "watched": int(watched), "limited": int(time_limit)}

    def _player(self, spec: Any) -> tuple[str, Any]:
        is_named = isinstance(spec, Mapping) and len(spec) == 1
        source = next(iter(spec.values())) if is_named else spec
        if robot := real_robot(source):
            return str(next(iter(spec))) if is_named else robot.name, robot
        try:
            return super()._player(spec)
        except ValueError:
            if is_unpacked_robot(source):
                raise JarError(f"{source}: {PACKING_ADVICE}") from None
            raise

    @functools.cached_property
    def _link(self) -> Link:
        link = Link(self.players, self._settings)
        weakref.finalize(self, link.close)  # The link is in a cycle, and would be collected late.
        return link

    @functools.cached_property
    def lineup(self) -> Array:
        lineup = self._new_lineup(relay.tick, ("mailbox", relay.MAILBOX))
        self._link.attach(lineup["mailbox"], self._seats)
        return lineup

    def checking_faults(
        self, kernel: Callable[..., Any], stop: Callable[[], object] = lambda: None
    ) -> Any:
        link, inner = self._link, super().checking_faults(kernel, stop)

        def checked_kernel(*arguments: Any) -> Any:
            try:
                return inner(*arguments)
            finally:
                if (error := link.error) is not None:
                    link.error = None
                    link.close()
                    stop()
                    raise error
                while self._warns and link.notes.new_warnings:
                    warnings.warn(link.notes.new_warnings.pop(0), TroubleWarning, stacklevel=2)

        return checked_kernel

    def open(self) -> None:
        self._link.open()

    def close(self) -> None:
        self._link.close()

    @property
    def engine_seconds(self) -> float:
        return self._link.notes.cpu_seconds

    def troubles_in(self, seat: int) -> list[str]:
        players = range(*self.first_player[seat : seat + 2])
        return [trouble for player in players for trouble in self._link.notes.troubles_of(player)]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_link"}
