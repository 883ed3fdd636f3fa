"""A setting has its effect or is refused: it is never taken in silence and then ignored."""

import difflib
import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from gym_gridwar.utils.docstrings import with_options_of

Class = TypeVar("Class", bound=type)

_NOT_OPTIONS = {"self", "game", "worlds", "count", "options"}  # Arguments of our own plumbing.


class Fixed:
    """An attribute that only the constructor sets, through `vars(self)` if it is to be read."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, owner: object, kind: type) -> Any:
        if owner is None or self._name not in vars(owner):
            raise AttributeError(f"{kind.__name__!r} object has no attribute {self._name!r}")
        return vars(owner)[self._name]

    def __set__(self, owner: object, value: object) -> None:
        # A user's subclass may have a use of its own for the name.
        if type(owner).__module__.startswith(("gym_gridwar.", "baselines.")):
            kind = type(owner).__name__
            raise AttributeError(f"{self._name} is fixed when a {kind} is made; make another")
        vars(owner)[self._name] = value


def read_only_attributes(*names: str) -> Callable[[Class], Class]:
    """Refuse an assignment to any of these that the class has no property for."""

    def fix(kind: Class) -> Class:
        for name in set(names) - set(dir(kind)):
            setattr(kind, name, Fixed(name))
        return kind

    return fix


def with_fixed_options(*owners: Any) -> Callable[[Class], Class]:
    """As `with_options_of`. It fixes those and the class's own, and lists them as `_options`."""

    def fix(kind: Any) -> Any:
        names = {
            name
            for each in (kind, *owners)
            for name in (*inspect.signature(each).parameters, *getattr(each, "_options", ()))
        }
        kind._options = frozenset(names - _NOT_OPTIONS)
        return read_only_attributes(*kind._options)(with_options_of(*owners)(kind))

    return fix


@functools.lru_cache(maxsize=256)
def closest_name(key: object, names: frozenset[str]) -> str | None:
    """The one of `names` that `key` is, or is a slip for."""
    near = difflib.get_close_matches(key.lower(), names, 1, 0.8) if isinstance(key, str) else []
    return near[0] if near else None


def refuse_slip(owner: Any, name: str) -> None:
    """For a trainer's `set_attr`, which would make a new attribute that nothing reads."""
    if (meant := closest_name(name, owner._options)) and not hasattr(owner, name):
        hint = "it is" if meant == name else f"if you mean {meant}, that is"
        raise AttributeError(f"{name}: {hint} an option of the constructor; make another env")


def forwarded(name: str, inner: str = "env") -> Any:
    """A property that reads and sets `name` on the attribute `inner`."""
    return property(
        lambda self: getattr(getattr(self, inner), name),
        lambda self, value: setattr(getattr(self, inner), name, value),
        doc=f"The `{name}` of the env inside.",
    )
