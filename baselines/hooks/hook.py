"""A hook is a user's function that replaces one step of an algorithm."""

import math
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gym_gridwar.errors import HookError
from gym_gridwar.utils.checks import short_repr, to_array, to_scalar
from gym_gridwar.utils.error_messages import describe_exception


def resolve(place: str, spec: Any) -> Any:
    """Import what a "module:attribute" names. Return any other value unchanged."""
    if not (isinstance(spec, str) and ":" in spec):
        return spec
    try:
        return resolve_name(spec.strip())
    except Exception as error:  # Importing runs the user's code, which may raise anything.
        raise HookError(
            f"{place}: cannot load {short_repr(spec)}: {type(error).__name__}: {error}"
        ) from error


class Hook:
    """A hook that runs in Python. Any failure raises a `HookError` with its role and name."""

    def __init__(self, role: str, spec: Any) -> None:
        self.role, self.function = role, resolve(role, spec)
        if not callable(self.function):
            raise HookError(
                f"{role}: found {short_repr(spec)}; use a function, or 'module:attribute'"
            )
        inner: Callable[..., Any] = getattr(self.function, "func", self.function)
        self.name: str = getattr(inner, "__name__", type(inner).__name__)

    def error(self, problem: str) -> HookError:
        return HookError(f"the {self.role} hook {self.name}: {problem}")

    def __call__(self, *arguments: Any) -> Any:
        try:
            return self.function(*arguments)
        except Exception as cause:
            # Begin the traceback in the user's code.
            cause.__traceback__ = cause.__traceback__ and cause.__traceback__.tb_next
            raise self.error(describe_exception(cause)) from cause

    def number(self, *arguments: Any) -> float:
        value = to_scalar(self(*arguments))
        if not (isinstance(value, int | float) and abs(value) <= 1e100):
            text = "NaN" if isinstance(value, float) and math.isnan(value) else short_repr(value)
            raise self.error(f"it returned {text}; return a finite number")
        return float(value)

    def check_integers(self, value: Any, limits: Any, expected: str) -> NDArray[np.int64]:
        """Return the hook's result as an array, if each entry is an integer below its limit."""
        try:
            numbers = to_array(value).astype(float)
        except (TypeError, ValueError, OverflowError):
            numbers = np.array(math.nan)
        if numbers.shape != limits.shape:
            raise self.error(f"it returned {short_repr(value)}; return {expected}")
        is_valid = (numbers >= 0) & (numbers < limits) & (numbers == numbers.round())
        if not is_valid.all():
            index = is_valid.argmin()
            text = "NaN" if np.isnan(numbers[index]) else f"{numbers[index]:g}"
            advice = f"use a whole number from 0 to {limits[index] - 1}"
            raise self.error(f"it returned {text} at [{index}]; {advice}")
        return numbers.astype(np.int64)
