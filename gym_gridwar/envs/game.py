"""What the single, the vector and the multi-agent envs need to know about a game."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from gymnasium import spaces

from gym_gridwar.compiled.batch import BatchKernels
from gym_gridwar.compiled.records import Array, bytes_of
from gym_gridwar.layout import Layout
from gym_gridwar.policies.policy import Policy
from gym_gridwar.policies.signature import label_space
from gym_gridwar.utils.checks import short_repr

STATE_FORMAT = 1


def state_checksum(slots: bytes, weights: bytes) -> int:
    return zlib.crc32(weights, zlib.crc32(slots))


def is_intact(state: Mapping[str, Any]) -> bool:
    """Kernels check no bounds, so a changed byte could make them write anywhere."""
    parts: Any = state.get("slots"), state.get("weights", b"")
    is_bytes = all(isinstance(part, bytes) for part in parts)
    return is_bytes and state_checksum(*parts) == state.get("checksum")


class Opponents(Protocol):
    """The Python policies that act inside each step of an env."""

    def act(self, slots: Array, actions: Array) -> Array:
        """Given the caller's `actions`, return the actions of all agents for the step kernel."""

    def get_state(self) -> dict[str, Any]:
        """Return the entries that the policies add to the env's saved state."""

    def set_state(self, state: Mapping[str, Any]) -> None: ...

    def gather(self, indices: Array) -> None:
        """Give each env `i` a copy of the policies' state in env `indices[i]`."""


class Game(ABC):
    """A game with its options applied: read-only tables, spaces and kernels.

    Apart from its sampling `weights`, all that changes is in an array of slots, one for each env.
    """

    name: ClassVar[str]  # Saved states hold it.
    render_fps: ClassVar[int]
    reset_options: ClassVar[tuple[str, ...]]
    info_types: Mapping[str, Any]
    kernels: ClassVar[BatchKernels]

    layout: Layout
    agent_shape: tuple[int, ...] = ()  # The axes that follow the batch axis, as in the rewards.
    reward_dtype: np.dtype[Any] = np.dtype(np.float64)  # That of a vector reward has a shape.
    step_infos: tuple[str, ...] = ()  # The infos that describe a step. A reset gives them 0.
    seat_options: Mapping[str, Any] = {}  # The options that a policy trained here takes along.
    unused_options: frozenset[str] = frozenset()  # Wrappers may use these names.
    weights: Array | None = None  # The weights of the worlds or opponents that episodes sample.

    @property
    @abstractmethod
    def setup(self) -> tuple[Any, ...]:
        """The tables and options that the kernels read."""

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """A text that two games share exactly if a state of one means the same in the other."""

    @abstractmethod
    def observation_space(self) -> spaces.Box: ...

    @abstractmethod
    def action_space(self) -> spaces.Space[Any]: ...

    @abstractmethod
    def check_actions(self, actions: object, num_envs: int) -> Array:
        """Return a batch of actions as the kernels take them, or raise a ValueError."""

    @abstractmethod
    def apply_reset_options(self, slots: Array, mask: Array, options: Mapping[str, Any]) -> None:
        """Write reset options into the slots that `mask` selects, or raise and change nothing."""

    @abstractmethod
    def set_weights(self, weights: object) -> None:
        """Check and adopt new `weights`, or raise and change nothing. This replaces `setup`."""

    @abstractmethod
    def new_slots(self, num_envs: int) -> Array: ...

    @abstractmethod
    def render_text(self, slot: Any) -> str: ...

    @abstractmethod
    def render_frame(self, slot: Any) -> Array: ...

    def labelled_spaces(self) -> list[Any]:
        """Return the observation and action space, labelled with the layout and seat options."""
        both = self.observation_space(), self.action_space()
        return [label_space(space, self.layout, self.seat_options) for space in both]

    def new_infos(self, num_envs: int, allocate: Callable[..., Array]) -> tuple[Array, ...]:
        """Return the arrays into which the kernels write infos."""
        return tuple([allocate(num_envs, dtype) for dtype in self.info_types.values()])

    def info_columns(self, infos: tuple[Array, ...]) -> Iterable[Array]:
        """Return one array for each of `info_types`."""
        return infos

    def headers(self, slots: Array) -> Array:
        """Return the `Slot` record at the start of each slot, which is what the kernels get."""
        return slots

    def example_headers(self, headers: Array) -> Array:
        """Return an array like `headers`, of the one type for which the kernels are compiled."""
        return headers

    def on_seed(self, slots: Array, mask: Array) -> None:  # noqa: B027
        """Clear whatever outlasts an episode, in the slots that were just seeded."""

    def new_opponents(self, env: Any) -> Opponents | None:
        """Return the policies that play inside `env`, if the game has any."""
        return None

    def seat_for(self, policy: Policy, seat: Any) -> Any:
        """Return the seat in which `policy` plays in place of `seat`, or raise a ValueError."""
        policy.check_env(seat)
        return seat

    def guard(self, kernel: Any, on_failure: Callable[[], None]) -> Any:
        """Return `kernel`, made to call `on_failure` and raise if a user's compiled code fails."""
        return kernel

    def close(self) -> None:  # noqa: B027
        """End any other process that plays the game."""

    def save(self, slots: Array) -> dict[str, Any]:
        data, weights = slots.view(np.uint8).tobytes(), self._weight_bytes()
        state = {
            "format": STATE_FORMAT,
            "game": self.name,
            "setup": self.fingerprint,
            "slots": data,
            "checksum": state_checksum(data, weights),
        }
        return state | {"weights": weights} if weights else state

    def restore(self, slots: Array, state: object) -> None:
        """Overwrite `slots` with a saved state of as many envs or of one, or raise."""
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
        if len(state["slots"]) not in (slots.nbytes, slots.itemsize):
            num_envs = len(state["slots"]) / slots.itemsize
            raise ValueError(f"state: it holds {num_envs:g} envs, and this env has {len(slots)}")
        weights = state.get("weights", b"")
        if not is_intact(state):
            raise ValueError("state: it is damaged; its checksum does not match")
        if weights != self._weight_bytes():
            self.set_weights(np.frombuffer(weights) if weights else None)
        bytes_of(slots)[:] = bytes_of(np.frombuffer(state["slots"], slots.dtype))

    def check_state(self, state: Mapping[str, Any], slots: Array) -> None:  # noqa: B027
        """Raise if `state` does not fit this game although its fingerprint does."""

    def _weight_bytes(self) -> bytes:
        return b"" if self.weights is None else self.weights.tobytes()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Share the tables. `set_weights` replaces what it changes, so copies stay independent."""
        clone = type(self).__new__(type(self))
        vars(clone).update(vars(self))
        return clone
