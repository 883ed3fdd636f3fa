"""Checks of user input. Each error says where, what was found and what would work."""

import difflib
import re
import reprlib
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

_FEW_ENOUGH_TO_LIST = 12


class _Brief(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxstring = self.maxother = 60

    def repr_int(self, x: int, level: int) -> str:
        return repr(x) if x.bit_length() <= 128 else "a huge number"


def shown(value: object) -> str:
    """`value` on one short line, with control characters escaped."""
    return " ".join(_Brief().repr(value).splitlines())


def printable(text: str) -> str:
    """`text` with nothing in it that a terminal would take for a command, a line or a direction."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]", "?", text)


def is_whole(value: object) -> bool:
    return type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))


def whole_number(
    place: str,
    value: object,
    low: int,
    high: int | None = None,
    error: type[ValueError] = ValueError,
) -> int:
    if is_whole(value):
        number: int = int(value)  # type: ignore[call-overload]
        if low <= number and (high is None or number <= high):
            return number
    span = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
    raise error(f"{place}: found {shown(value)}; use a whole number {span}")


def discrete_action(place: str, action: Any, count: int, hint: str) -> int:
    # Trainers send 0-d arrays and tensors.
    number = action.item() if getattr(action, "ndim", None) == 0 else action
    if is_whole(number) and 0 <= number < count:
        return int(number)
    raise ValueError(f"{place}: found {shown(action)}; {hint}")


def whole_actions(actions: object, shape: tuple[int, ...]) -> NDArray[np.int64]:
    """Always a copy, so that no other thread can change it after its values are checked."""
    batch = np.asarray(actions)
    if batch.shape != shape or batch.dtype.kind not in "iu":
        raise ValueError(
            f"actions: found {batch.dtype} of shape {batch.shape}; "
            f"use whole numbers of shape {shape}"
        )
    return batch.astype(np.int64, order="C")


def real_number(place: str, value: object, low: float, high: float) -> float:
    number: Any = value
    if isinstance(value, Real) and not isinstance(value, bool) and low <= number <= high:
        return float(value)
    raise ValueError(f"{place}: found {shown(value)}; use a number from {low:g} to {high:g}")


def flag(place: str, value: object) -> bool:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    raise ValueError(f"{place}: found {shown(value)}; use True or False")


def one_of(
    what: str, name: object, known: Collection[str], error: type[ValueError] = ValueError
) -> str:
    """The member of `known` that `name` spells, in any letter case."""
    if isinstance(name, str):
        wanted = name.strip().lower()
        for candidate in known:
            if candidate.lower() == wanted:
                return candidate
    raise error(f"unknown {what} {shown(name)}; {suggestion(str(name), known)}")


def suggestion(name: str, known: Collection[str]) -> str:
    near = difflib.get_close_matches(name.lower(), known, n=3)
    if len(known) > _FEW_ENOUGH_TO_LIST:
        some = ", ".join(list(known)[:_FEW_ENOUGH_TO_LIST])
        return f"did you mean {' or '.join(near)}?" if near else f"use one of {some}, ..."
    choices = f"use one of {', '.join(known)}"
    return f"{choices} (nearest: {near[0]})" if near else choices
