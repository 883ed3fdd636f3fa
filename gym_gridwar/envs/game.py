"""What the single and the vector env need to know about a game."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, Self

import numpy as np
from gymnasium import spaces

from gym_gridwar.compiled.batch import BatchKernels
from gym_gridwar.compiled.records import Array
from gym_gridwar.layout import Layout
from gym_gridwar.policies.signature import label_space
from gym_gridwar.utils.checks import short_repr

STATE_FORMAT = 1


class Game(ABC):
    """A game with its options settled. All state is in an array of slots, but for its `weights`."""

    name: ClassVar[str]
    render_fps: ClassVar[int]
    reset_options: ClassVar[tuple[str, ...]]
    info_types: ClassVar[Mapping[str, Any]]
    kernels: ClassVar[BatchKernels]
    layout: Layout
    agent_shape: tuple[int, ...] = ()  # What follows the batch's axis, in rewards for example.
    seat_options: Mapping[str, Any] = {}  # Those that a policy takes along when it leaves the env.
    weights: Array | None = None  # Of what each episode draws.

    @property
    @abstractmethod
    def setup(self) -> tuple[Any, ...]:
        """The tables and options that the kernels read."""

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """Equal for two games exactly when a state of one means the same in the other."""

    @abstractmethod
    def observation_space(self) -> spaces.Box: ...

    @abstractmethod
    def action_space(self) -> spaces.Space[Any]: ...

    @abstractmethod
    def checked_actions(self, actions: object, count: int) -> Array:
        """A batch of actions as the kernels take them, or a ValueError."""

    @abstractmethod
    def apply_options(self, slots: Array, chosen: Array, options: Mapping[str, Any]) -> None:
        """Note reset options in the `chosen` slots, or raise and change nothing."""

    @abstractmethod
    def new_slots(self, count: int) -> Array: ...

    def labelled(self, *own: spaces.Space[Any], layout: Layout | None = None) -> list[Any]:
        return [label_space(space, layout or self.layout, self.seat_options) for space in own]

    def blank_infos(self, count: int, new_column: Callable[..., Array]) -> tuple[Array, ...]:
        return tuple([new_column(count, kind) for kind in self.info_types.values()])

    def info_columns(self, infos: tuple[Array, ...]) -> Iterable[Array]:
        """One for each of `info_types`."""
        return infos

    def headers(self, slots: Array) -> Array:
        """The part of each slot that is a `Slot`, and that the kernels get."""
        return slots

    def typical(self, headers: Array) -> Array:
        """An array like these `headers`, of the one type for which the kernels compile."""
        return headers

    def clear_battle(self, slots: Array, seeded: Array) -> None:  # noqa: B027
        """Clear what outlasts an episode in the slots that a reset gives a seed."""

    def weigh(self, weights: object) -> None:
        """Check and take new `weights`, or raise and change nothing. `setup` then has them."""
        raise ValueError("state: it has weights, and this game draws nothing by weights")

    @abstractmethod
    def text(self, slot: Any) -> str: ...

    @abstractmethod
    def frame(self, slot: Any) -> Array: ...

    def save(self, slots: Array) -> dict[str, Any]:
        weights = b"" if self.weights is None else self.weights.tobytes()
        return {
            "format": STATE_FORMAT,
            "game": self.name,
            "setup": self.fingerprint,
            "slots": (data := slots.view(np.uint8).tobytes()),
            "checksum": zlib.crc32(weights, zlib.crc32(data)),
        } | ({"weights": weights} if weights else {})

    def restore(self, slots: Array, state: object) -> None:
        """Overwrite `slots` with what `save` gave, or raise and change nothing."""
        if not isinstance(state, Mapping) or not isinstance(state.get("slots"), bytes):
            raise ValueError(f"state: found {short_repr(state)}; use a value from get_state()")
        if state.get("format") != STATE_FORMAT:
            raise ValueError(
                f"state: format {short_repr(state.get('format'))} is unknown; "
                f"this version reads format {STATE_FORMAT}"
            )
        if (state.get("game"), state.get("setup")) != (self.name, self.fingerprint):
            raise ValueError("state: it comes from an env with other worlds or rules")
        self.check_state(state, slots)
        if len(state["slots"]) != slots.nbytes:
            found = len(state["slots"]) / slots.itemsize
            raise ValueError(f"state: it holds {found:g} envs, and this env has {len(slots)}")
        # Kernels check no bounds, so a changed byte could send them anywhere.
        weights, checksum = state.get("weights", b""), zlib.crc32(state["slots"])
        if not isinstance(weights, bytes) or zlib.crc32(weights, checksum) != state.get("checksum"):
            raise ValueError("state: it is damaged; its checksum does not match")
        if weights != (b"" if self.weights is None else self.weights.tobytes()):
            self.weigh(np.frombuffer(weights) if weights else None)
        # As bytes, since a copy by fields would leave out the padding.
        slots.view(np.uint8)[:] = np.frombuffer(state["slots"], np.uint8)

    def check_state(self, state: Mapping[str, Any], slots: Array) -> None:  # noqa: B027
        """Raise for a state that is not this game's, although its fingerprint is."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """It shares the tables. `weigh` replaces what it changes, so each copy has its own."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin
