"""Passes the compiled tick's requests to a referee, and records errors and robots' failures."""

import ctypes
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gym_gridwar.compiled.records import Array
from gym_gridwar.errors import EpisodeOverError
from gym_gridwar.tanks.robocode import relay
from gym_gridwar.tanks.robocode.referee import Referee
from gym_gridwar.utils.checks import printable


class Notes:
    """The referees' reports of robots' failures and of their own CPU time."""

    def __init__(self) -> None:
        self.cpu_seconds = 0.0  # The current JVM's CPU time when a round was last decided.
        self.new_warnings: list[str] = []  # One for the first trouble of each kind and player.
        self._rounds = Counter[tuple[int, str]]()
        self._causes: dict[tuple[int, str], str] = {}

    def record(self, note: list[str]) -> None:
        if note[0] == "cpu":
            self.cpu_seconds = float(note[1])
            return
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


class Link:
    """The connection to a referee. After `close` or an `error`, the next round starts a new one."""

    def __init__(self, players: Sequence[Any], settings: Mapping[str, float]) -> None:
        self.notes = Notes()
        self.error: BaseException | None = None
        self._arguments = players, settings, self.notes.record
        self._referee: Referee | None = None

    def attach(self, mailbox: Array, seats: int) -> None:
        request = mailbox["request"][0, : relay.REQUEST_HEAD + seats * relay.REQUEST_SEAT]
        # A generator resumes inside its `try`, whereas Ctrl-C could hit a function before its
        # `try`.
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
