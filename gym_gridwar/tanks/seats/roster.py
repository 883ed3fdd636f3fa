"""Who plays in which seat: compiled robots, Python policies, and seats that the caller drives."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from gym_gridwar._util.checks import shown
from gym_gridwar._util.lazy import import_attribute
from gym_gridwar.compiled.records import Array
from gym_gridwar.tanks.opponents import source_of
from gym_gridwar.tanks.physics import engine, entry_points, rounds
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.physics.lineup import LINEUP, PLAYER
from gym_gridwar.tanks.robot import Robot


class ExternalSeat:
    """A seat whose orders the caller gives."""

    def __init__(self, name: str) -> None:
        self.name = name


class Roster:
    """Each entry of `seats` is a player, or a list from which each battle draws one."""

    def __init__(self, seats: Sequence[Any]) -> None:
        self.players: list[Any] = []
        self.names: list[str] = []
        self.first_player = [0]
        for entry in seats:
            candidates = entry if isinstance(entry, list | tuple) else [entry]
            if not candidates:
                raise ValueError("opponent: the list is empty; give at least one")
            for spec in candidates:
                self.players.append(_player(spec))
                self.names.append(_name(spec, self.players[-1]))
            self.first_player.append(len(self.players))

    def state_dtype(self, field: Field) -> np.dtype[Any]:
        robots = [player for player in self.players if isinstance(player, Robot)]
        frames = max((robot._handles.bit_count() for robot in robots), default=0)
        return field.state_dtype(frames, max((robot._memory_bytes for robot in robots), default=0))

    @functools.cached_property
    def lineup(self) -> Array:
        lineup = np.zeros(1, [("head", LINEUP), ("players", PLAYER, (len(self.players),))])
        head = lineup["head"]
        head["tick"] = entry_points.compiled(engine.tick).address
        head["next_round"] = entry_points.compiled(rounds.next_round).address
        head["player_count"] = len(self.players)
        head["first_player"][0, : len(self.first_player)] = self.first_player
        lineup["players"][0] = [
            (player._address, player._setting, player._handles, player.advanced)
            if isinstance(player, Robot)
            else (0, 0, 0, True)
            for player in self.players
        ]
        return lineup

    def __getstate__(self) -> dict[str, Any]:
        # The addresses in `lineup` hold in this process only.
        return {name: value for name, value in vars(self).items() if name != "lineup"}


def _player(spec: Any) -> Any:
    if isinstance(spec, str):
        spec = import_attribute("opponent", spec if ":" in spec else source_of(spec))
        spec = spec() if isinstance(spec, type) else spec
    spec = getattr(spec, "_as_robot", spec)  # A policy that has a compiled twin.
    acts = callable(spec) or hasattr(spec, "act") or hasattr(spec, "predict")
    if isinstance(spec, type) or not (acts or isinstance(spec, Robot | ExternalSeat)):
        raise ValueError(
            f"opponent: found {shown(spec)}; use a name, 'module:attribute', a Robot, "
            "a function of the observation, or an object with act() or predict()"
        )
    return spec


def _name(spec: Any, player: Any) -> str:
    if isinstance(spec, str) and ":" in spec:
        return spec
    return str(getattr(player, "name", getattr(player, "__name__", type(player).__name__)))
