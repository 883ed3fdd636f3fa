"""Who plays in which seat: compiled robots, Python policies, and seats that the caller drives."""

import functools
import hashlib
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gym_gridwar.compiled.alias_sampling import ALIAS_ENTRY, alias_table
from gym_gridwar.compiled.records import Array
from gym_gridwar.policies.registry import as_policy_list, named_policy
from gym_gridwar.tanks.physics import engine
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.physics.lineup import LINEUP, PLAYER, entry_point
from gym_gridwar.tanks.programs.compiling import failure
from gym_gridwar.tanks.programs.events import Player, decode_fault
from gym_gridwar.tanks.robot import Robot

_STORES = ["queue_at", "frames_at", "contacts_at", "memory_at", "frame_capacity", "memory_words"]


class ExternalSeat:
    """A seat whose orders come from outside: from the caller, or from a robot in Java."""

    def __init__(self, name: str) -> None:
        self.name = name


class Roster:
    """The players. Each of `seats` is a player, or a list or dict from which a battle samples."""

    def __init__(self, seats: Sequence[Any]) -> None:
        self.players: list[Any] = []
        self.names: list[str] = []
        self.first_player = [0]
        for entry in seats:
            if not (candidates := as_policy_list(entry)):
                raise ValueError("opponent: the list is empty; give at least one")
            for spec in candidates:
                name, player = self._player(spec)
                self.players.append(player)
                self.names.append(name)
            self.first_player.append(len(self.players))
        self._aliases = np.zeros(len(self.players), ALIAS_ENTRY)

    def weigh(self, weights: Array | None) -> None:
        """Set the sampling weights, with one weight for each player after the first seat's."""
        weights = np.ones(len(self.players) - 1) if weights is None else weights
        aliases = np.zeros(len(self.players), ALIAS_ENTRY)
        for first, stop in itertools.pairwise(self.first_player[1:]):
            seat_weights = weights[first - 1 : stop - 1]
            if not seat_weights.any():
                seat = ", ".join(self.names[first:stop])
                raise ValueError(f"opponent_weights: all are 0 for the seat of {seat}")
            aliases[first:stop] = alias_table(seat_weights)
        self._aliases = self.lineup["players"]["alias"][0] = aliases

    def _player(self, spec: Any) -> tuple[str, Any]:
        if isinstance(spec, ExternalSeat):
            return spec.name, spec
        name, policy = named_policy(spec, "opponent")
        return name, policy.as_robot()

    @property
    def seat_names(self) -> list[str]:
        seat_ranges = itertools.pairwise(self.first_player)
        return ["|".join(self.names[first:stop]) for first, stop in seat_ranges]

    def names_in(self, state: Any) -> list[str]:
        """Return the name of the player in each seat of the battle in `state`."""
        names = []
        for index, memory in zip(state["tanks"]["player"], state["memory"], strict=True):
            player = self.players[index]
            member_name = player.sampled_member_name(memory) if isinstance(player, Robot) else None
            names.append(member_name or self.names[index])
        return names

    def state_dtype(
        self, field: Field, min_memory_bytes: int, has_tallies: bool = False
    ) -> np.dtype[Any]:
        robots = [player for player in self.players if isinstance(player, Robot)]
        frames = max((robot.handler_mask.bit_count() for robot in robots), default=0)
        memory_bytes = max((robot.memory_bytes for robot in robots), default=0)
        return field.state_dtype(frames, max(memory_bytes, min_memory_bytes), has_tallies)

    @functools.cached_property
    def lineup(self) -> Array:
        return self._new_lineup(engine.tick)

    def _new_lineup(self, tick: Callable[..., int], *extra: tuple[str, np.dtype[Any]]) -> Array:
        lineup = np.zeros(1, [("head", LINEUP), ("players", PLAYER, (len(self.players),)), *extra])
        head = lineup["head"]
        head["tick"] = entry_point(tick).address
        head["next_round"] = entry_point(engine.next_round).address
        head["player_count"] = len(self.players)
        head["first_player"][0, : len(self.first_player)] = self.first_player
        for record, player in zip(lineup["players"][0], self.players, strict=True):
            record.advanced = player.advanced if isinstance(player, Robot) else True
            if isinstance(player, Robot):
                record.program, record.handler_mask = player.program_address, player.handler_mask
                _load(record, player.program_setting, player.initial_memory)
        lineup["players"]["alias"][0] = self._aliases
        return lineup

    def set_first_player(self, setting: int, initial_memory: bytes) -> None:
        """Make the first player another member of its family, from the next battle on."""
        self._loaded_memory = initial_memory  # The lineup holds only its address.
        _load(self.lineup["players"][0, 0], setting, initial_memory)

    @functools.cached_property
    def fingerprint(self) -> str:
        """Return a hash that is equal for rosters whose players have compatible state."""
        forms = [
            player.state_signature if isinstance(player, Robot) else None for player in self.players
        ]
        return hashlib.sha256(repr(forms).encode()).hexdigest()[:16]

    def fits(self, saved: bytes, template: Array) -> bool:
        """Return whether states saved by version 0.1.0 match `template` and these players."""
        if len(saved) % template.itemsize:
            return False
        states = np.frombuffer(saved, template.dtype)
        if (states["tanks"][_STORES] != template["tanks"][_STORES]).any():
            return False
        indices = states["tanks"]["player"]
        players = self.lineup["players"][0].take(indices, mode="clip")
        is_same = states["tanks"]["setting"] == players["setting"]
        is_same |= np.take(self.calls_user_code, indices, mode="clip")  # It hashed the user's code.
        return bool((is_same & (states["tanks"]["handler_mask"] == players["handler_mask"])).all())

    @property
    def calls_user_code(self) -> list[bool]:
        """Return for each player whether it is a built-in program that calls users' functions."""
        return [isinstance(player, Robot) and player.calls_user_code for player in self.players]

    @property
    def can_fail(self) -> bool:
        robots = (player for player in self.players if isinstance(player, Robot))
        return any(robot.is_guarded or robot.calls_user_code for robot in robots)

    def checking_faults(
        self, kernel: Callable[..., Any], stop: Callable[[], object] = lambda: None
    ) -> Any:
        """Wrap `kernel` so that it calls `stop` and raises an error if a user's robot fails."""
        if not self.can_fail:
            return kernel
        faults = self.lineup["players"]["fault"][0].data

        def checked_kernel(*arguments: Any) -> Any:
            result = kernel(*arguments)
            for player, fault in enumerate(faults):
                if fault:
                    self.lineup["players"]["fault"] = 0
                    stop()
                    returned, kind = decode_fault(fault)
                    raise failure(self.names[player], kind, returned)
            return result

        return checked_kernel

    def open(self) -> None:
        """Start the engine, if it is another process, so that its errors are raised early."""

    def close(self) -> None:
        """End the engine's process, if it has one. The next round starts another."""

    @property
    def engine_seconds(self) -> float:
        """Return the CPU time of the engine's process, if it has one."""
        return 0.0

    def troubles_in(self, seat: int) -> list[str]:
        """Return a description of each way in which the seat's robots have failed in Robocode."""
        return []

    def __getstate__(self) -> dict[str, Any]:
        # The addresses in `lineup` are valid only in this process.
        return {name: value for name, value in vars(self).items() if name != "lineup"}


def _load(player: Player, setting: int, initial_memory: bytes) -> None:
    words = np.frombuffer(initial_memory, np.int32)
    player.setting = setting
    player.initial_memory, player.initial_words = words.ctypes.data, len(words)
