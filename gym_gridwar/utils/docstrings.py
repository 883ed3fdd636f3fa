"""An option that several classes take is described once, and `help()` shows it for each."""

import inspect
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def with_options_of(*owners: object) -> Callable[[T], T]:
    """Extend the docstring's last section, `Args:`, by those of `owners`."""

    def extend(target: T) -> T:
        own, *others = (inspect.cleandoc(each.__doc__ or "") for each in (target, *owners))
        own += "\n\nArgs:" * ("Args:" not in own)
        target.__doc__ = own + "".join(other.partition("Args:")[2] for other in others)
        return target

    return extend
