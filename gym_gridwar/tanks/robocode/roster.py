"""A roster whose battles run in real Robocode."""

import functools
import warnings
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gym_gridwar.compiled.records import Array
from gym_gridwar.tanks.options import ENGINES
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.robocode import relay
from gym_gridwar.tanks.robocode.link import Link
from gym_gridwar.tanks.robocode.robots import real_robot
from gym_gridwar.tanks.seats.roster import Roster
from gym_gridwar.utils.checks import check_choice, check_float, check_int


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
    ) -> None:
        width, height = (check_int("field, in Robocode", side, 400, 5000) for side in field.size)
        cooling = check_float("cooling, in Robocode", field.cooling, 0.1, 10)
        super().__init__(seats)
        self._seats, self._warns = field.tanks, warns
        self._settings: dict[str, float] = {"width": width, "height": height, "cooling": cooling}
        self._settings |= {"inactivity": field.inactivity, "seats": field.tanks}
        self._settings |= {"rounds": rounds, "watched": int(watched)}

    def _player(self, spec: Any) -> tuple[str, Any]:
        is_named = isinstance(spec, Mapping) and len(spec) == 1
        if robot := real_robot(next(iter(spec.values())) if is_named else spec):
            return str(next(iter(spec))) if is_named else robot.name, robot
        return super()._player(spec)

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
