"""Read-only options: an assignment that would have no effect is refused, and never ignored."""

from collections.abc import Callable
from typing import Any, TypeVar

Class = TypeVar("Class", bound=type)


class _ReadOnlyAttribute:
    """An attribute that only the constructor sets, through `vars(self)`."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, cls: type) -> Any:
        if instance is None or self._name not in vars(instance):
            raise AttributeError(f"{cls.__name__!r} object has no attribute {self._name!r}")
        return vars(instance)[self._name]

    def __set__(self, instance: object, value: object) -> None:
        # A user's subclass may use the name for an attribute of its own.
        if type(instance).__module__.startswith(("gym_gridwar.", "baselines.")):
            class_name = type(instance).__name__
            raise AttributeError(f"{self._name} is fixed when a {class_name} is made; make another")
        vars(instance)[self._name] = value


def read_only_attributes(*names: str) -> Callable[[Class], Class]:
    """Make a class refuse assignments to `names`, except to those that it defines itself."""

    def decorate(cls: Class) -> Class:
        for name in set(names) - set(dir(cls)):
            setattr(cls, name, _ReadOnlyAttribute(name))
        return cls

    return decorate
