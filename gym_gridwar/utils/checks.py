"""Checks of user input. Each error says where, what was found and what would work."""

import difflib
import inspect
import re
import reprlib
from collections.abc import Collection, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")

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


def plain(value: Any) -> Any:
    """Python's own form of a NumPy scalar, or of an array or a tensor that has no axis."""
    return value.item() if getattr(value, "ndim", None) == 0 else value


def as_list(value: object) -> list[Any] | None:
    """The items of any sequence or array. None for anything else, text included."""
    if isinstance(value, np.ndarray):
        return value.tolist() if value.ndim else None
    return [*value] if isinstance(value, Sequence) and not isinstance(value, str | bytes) else None


def is_whole(value: Any) -> bool:
    """Also true of 1e4."""
    return type(value) is int or (_is_number(value := plain(value)) and value % 1 == 0)


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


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
    # Not 1.0: that comes from a policy for continuous actions.
    number = plain(action)
    if is_whole(number) and 0 <= number < count and isinstance(number, Integral):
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
    if _is_number(number := plain(value)) and low <= number <= high:
        return float(number)
    raise ValueError(f"{place}: found {shown(value)}; use a number from {low:g} to {high:g}")


def real_vector(place: str, value: object, length: int, limit: float) -> list[float]:
    items = as_list(value)
    if items is None or len(items) != length:
        found = shown(value) if items is None else f"{len(items)} values"
        raise ValueError(f"{place}: found {found}; use {length} numbers")
    return [real_number(f"{place}[{at}]", item, -limit, limit) for at, item in enumerate(items)]


def flag(place: str, value: object) -> bool:
    if isinstance(plain(value), bool):
        return bool(value)
    raise ValueError(f"{place}: found {shown(value)}; use True or False")


def one_of(
    what: str, name: object, known: Collection[str], error: type[ValueError] = ValueError
) -> str:
    """The member of `known` that `name` spells, in any letter case."""
    if isinstance(name := plain(name), str):
        wanted = name.strip().lower()
        for candidate in known:
            if candidate.lower() == wanted:
                return candidate
    raise error(f"unknown {what} {shown(name)}; {suggestion(str(name), known)}")


def made_from(place: str, kind: type[T], value: Any, error: type[ValueError] = ValueError) -> T:
    """The dataclass `kind`, from itself, from its fields by name, or from all of them in order."""
    if isinstance(value, kind):
        return value
    parameters = inspect.signature(kind).parameters
    if (items := as_list(value)) and len(items) == len(parameters):
        value = dict(zip(parameters, items, strict=True))
    if not isinstance(value, Mapping):
        use = f"use {kind.__name__}, or a dict of {', '.join(parameters)}"
        raise error(f"{place}: found {shown(value)}; {use}")
    for key in value.keys() - parameters.keys():
        raise error(f"{place}: unknown key {shown(key)}; {suggestion(str(key), parameters)}")
    for key, parameter in parameters.items():
        if parameter.default is parameter.empty and key not in value:
            raise error(f"{place}: the key {key!r} is missing")
    try:
        return kind(**value)
    except ValueError as fault:
        raise error(f"{place}.{fault}") from None


def suggestion(name: str, known: Collection[str]) -> str:
    near = difflib.get_close_matches(name.lower(), known, n=3)
    if len(known) > _FEW_ENOUGH_TO_LIST:
        some = ", ".join(list(known)[:_FEW_ENOUGH_TO_LIST])
        return f"did you mean {' or '.join(near)}?" if near else f"use one of {some}, ..."
    choices = f"use one of {', '.join(known)}"
    return f"{choices} (nearest: {near[0]})" if near else choices
