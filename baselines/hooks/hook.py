"""A user's function in the place of one of ours."""

import math
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

import numpy as np

from gym_gridwar.errors import HookError
from gym_gridwar.utils.checks import short_repr, to_scalar
from gym_gridwar.utils.error_messages import describe_exception


def loaded(place: str, spec: Any) -> Any:
    """What a "module:attribute" stands for. Anything else is itself."""
    if not (isinstance(spec, str) and ":" in spec):
        return spec
    try:
        return resolve_name(spec.strip())
    except Exception as error:  # The module's own code runs.
        raise HookError(
            f"{place}: cannot load {short_repr(spec)}: {type(error).__name__}: {error}"
        ) from error


class Hook:
    """It runs in Python. Whatever goes wrong in it is a `HookError` with its role and its name."""

    def __init__(self, role: str, spec: Any) -> None:
        self.role, self.function = role, loaded(role, spec)
        if not callable(self.function):
            raise HookError(
                f"{role}: found {short_repr(spec)}; use a function, or 'module:attribute'"
            )
        inner: Callable[..., Any] = getattr(self.function, "func", self.function)
        self.name: str = getattr(inner, "__name__", type(inner).__name__)

    @property
    def identity(self) -> str:
        """For a checkpoint or a journal, which must not go on with another."""
        from baselines.hooks.digest import lasting_digest

        return f"{self.name} {lasting_digest(self.function)}"

    def error(self, what: str) -> HookError:
        return HookError(f"the {self.role} hook {self.name}: {what}")

    def __call__(self, *arguments: Any) -> Any:
        try:
            return self.function(*arguments)
        except Exception as cause:
            cause.__traceback__ = cause.__traceback__ and cause.__traceback__.tb_next
            raise self.error(describe_exception(cause)) from cause

    def number(self, *arguments: Any) -> float:
        value = to_scalar(self(*arguments))
        if not (isinstance(value, int | float) and abs(value) <= 1e100):
            found = "NaN" if isinstance(value, float) and math.isnan(value) else short_repr(value)
            raise self.error(f"it returned {found}; return a finite number")
        return float(value)

    def whole_numbers(self, value: Any, limits: Any, what: str) -> Any:
        """`value`, which it returned, if that has the shape of `limits` and is below them."""
        try:
            numbers = np.array(value, float)
        except (TypeError, ValueError, OverflowError):
            numbers = np.array(math.nan)
        if numbers.shape != limits.shape:
            raise self.error(f"it returned {short_repr(value)}; return {what}")
        fits = (numbers >= 0) & (numbers < limits) & (numbers == numbers.round())
        for place in np.argwhere(~fits):
            at = tuple(place)
            found = "NaN" if np.isnan(numbers[at]) else f"{numbers[at]:g}"
            use = f"use a whole number from 0 to {limits[at] - 1}"
            raise self.error(f"it returned {found} at {place.tolist()}; {use}")
        return numbers.astype(np.int64)
