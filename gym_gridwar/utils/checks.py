"""Checks of user input. Each error says where, what was found and what would work."""

import difflib
import functools
import inspect
import re
import reprlib
import sys
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from numbers import Number
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
_signature: Any = functools.cache(inspect.signature)  # A world file builds thousands of enemies.

_MAX_LISTED_CHOICES = 12


class _ShortRepr(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxstring = self.maxother = 60

    def repr_int(self, x: int, level: int) -> str:
        return repr(x) if x.bit_length() <= 128 else "a huge number"


def short_repr(value: object) -> str:
    """Return the repr of `value` on one short line, with control characters escaped."""
    return " ".join(_ShortRepr().repr(value).splitlines())


def printable(text: str) -> str:
    """Replace the control characters, line breaks and direction marks in `text` by "?"."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]", "?", text)


def encodable(text: str) -> str:
    """Replace by "?" each character of `text` that the encoding of standard output lacks."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, "replace").decode(encoding)


def to_scalar(value: Any) -> Any:
    """Convert a 0-dimensional array or tensor, or any real number, to a built-in value.

    Any other value is returned unchanged.
    """
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    if not isinstance(value, int | float | complex) and isinstance(value, Number):
        real: Any = value  # Such as a Fraction or a Decimal.
        with suppress(ArithmeticError, ValueError):  # The number has no float.
            return int(real) if float(real).is_integer() and real == int(real) else float(real)
    return value


def as_list(value: Any) -> list[Any] | None:
    """Return the items of a sequence, an array or a tensor, or None for any other value."""
    if hasattr(value, "ndim") and hasattr(value, "tolist"):
        return value.tolist() if value.ndim else None
    return [*value] if isinstance(value, Sequence) and not isinstance(value, str | bytes) else None


def to_array(value: object) -> NDArray[Any]:
    """Like `np.asarray`, but take any library's arrays and any real numbers, in nested lists too.

    A value that is no array, such as a ragged list, gives an array that holds None.
    """
    try:
        array = np.asarray(value)
        if array.dtype.kind not in "OV":  # NumPy keeps a Fraction or a bfloat16 as it is.
            return array
    except (ValueError, TypeError, RuntimeError):  # A tensor may have a gradient, or be on a GPU.
        pass
    try:
        return np.asarray(_to_builtins(value))
    except (ValueError, TypeError, RuntimeError):
        return np.array(None)


def _to_builtins(value: object) -> Any:
    items = as_list(value)
    return to_scalar(value) if items is None else [*map(_to_builtins, items)]


def is_integer(value: Any) -> bool:
    """Return whether `value` is a whole number, which includes a float such as 1e4."""
    return type(value) is int or (_is_number(value := to_scalar(value)) and value % 1 == 0)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def check_int(
    place: str,
    value: object,
    low: int,
    high: int | None = None,
    error: type[ValueError] = ValueError,
) -> int:
    if is_integer(value):
        number = int(to_scalar(value))
        if low <= number and (high is None or number <= high):
            return number
    span = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
    raise error(f"{place}: found {short_repr(value)}; use a whole number {span}")


def check_discrete_action(place: str, action: Any, count: int, hint: str) -> int:
    # A float such as 1.0 is refused, because it comes from a policy for continuous actions.
    number = to_scalar(action)
    if is_integer(number) and 0 <= number < count and isinstance(number, int):
        return int(number)
    raise ValueError(f"{place}: found {short_repr(action)}; {hint}")


def check_int_actions(actions: object, shape: tuple[int, ...]) -> NDArray[np.int64]:
    """Return a checked copy of the actions, which no other thread can change afterwards."""
    batch = to_array(actions)
    if batch.shape != shape or batch.dtype.kind not in "iu":
        raise ValueError(
            f"actions: found {batch.dtype} of shape {batch.shape}; "
            f"use whole numbers of shape {shape}"
        )
    return batch.astype(np.int64, order="C")


def check_float(place: str, value: object, low: float, high: float) -> float:
    if _is_number(number := to_scalar(value)) and low <= number <= high:
        return float(number)
    raise ValueError(f"{place}: found {short_repr(value)}; use a number from {low:g} to {high:g}")


def check_floats(place: str, value: object, length: int, limit: float) -> list[float]:
    items = as_list(value)
    if items is None or len(items) != length:
        description = short_repr(value) if items is None else f"{len(items)} values"
        raise ValueError(f"{place}: found {description}; use {length} numbers")
    return [check_float(f"{place}[{i}]", item, -limit, limit) for i, item in enumerate(items)]


def check_bool(place: str, value: object) -> bool:
    if isinstance(to_scalar(value), bool):
        return bool(value)
    raise ValueError(f"{place}: found {short_repr(value)}; use True or False")


def check_choice(
    what: str, name: object, known: Collection[str], error: type[ValueError] = ValueError
) -> str:
    """Return the member of `known` that equals `name`, ignoring letter case."""
    if isinstance(name := to_scalar(name), str):
        wanted = name.strip().lower()
        for candidate in known:
            if candidate.lower() == wanted:
                return candidate
    raise error(f"unknown {what} {short_repr(name)}; {suggestion(str(name), known)}")


def to_dataclass(place: str, kind: type[T], value: Any, error: type[ValueError] = ValueError) -> T:
    """Convert `value` to the dataclass `kind`, from a mapping or a sequence of its fields."""
    if isinstance(value, kind):
        return value
    parameters = _signature(kind).parameters
    if (items := as_list(value)) and len(items) == len(parameters):
        value = dict(zip(parameters, items, strict=True))
    if not isinstance(value, Mapping):
        hint = f"use {kind.__name__}, or a dict of {', '.join(parameters)}"
        raise error(f"{place}: found {short_repr(value)}; {hint}")
    for key in value.keys() - parameters.keys():
        raise error(f"{place}: unknown key {short_repr(key)}; {suggestion(str(key), parameters)}")
    for key, parameter in parameters.items():
        if parameter.default is parameter.empty and key not in value:
            raise error(f"{place}: the key {key!r} is missing")
    try:
        return kind(**value)
    except ValueError as cause:
        raise error(f"{place}.{cause}") from None


def suggestion(name: str, known: Collection[str]) -> str:
    matches = difflib.get_close_matches(name.lower(), known, n=3)
    choices = f"use one of {', '.join(list(known)[:_MAX_LISTED_CHOICES])}"
    if len(known) > _MAX_LISTED_CHOICES:
        return f"did you mean {' or '.join(matches)}?" if matches else f"{choices}, ..."
    return f"{choices} (nearest: {matches[0]})" if matches else choices
