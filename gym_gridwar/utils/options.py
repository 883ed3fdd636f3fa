"""Frozen options classes, which hold each option's type, default, check and description.

Constructors, `help()`, command-line flags and the manual's tables all read these classes, so an
option is described in one place.
"""

import dataclasses
import inspect
import textwrap
from collections.abc import Callable, Collection, Mapping
from dataclasses import Field, dataclass, fields
from typing import Any, TypeVar

from gym_gridwar.utils.checks import check_choice, check_float, check_int, suggestion

T = TypeVar("T")
Class = TypeVar("Class", bound=type)
# A check takes an option's name and value. It returns the normalised value or raises a ValueError.
Check = Callable[[str, Any], Any]


def option(default: Any, description: str, check: Check | None = None) -> Any:
    """Declare a field of an `Options` class.

    An option whose default is None may be None without passing `check`. An option has no `check`
    if it can only be validated by loading what it names, such as a world or a policy.
    """
    metadata = {"description": description, "check": check}
    return dataclasses.field(default=default, metadata=metadata)


def integer(low: int, high: int | None = None) -> Check:
    """Return a check for an integer from `low` to `high`."""
    return lambda name, value: check_int(name, value, low, high)


def number(low: float, high: float) -> Check:
    """Return a check for a real number from `low` to `high`."""
    return lambda name, value: check_float(name, value, low, high)


def choice(names: Collection[str]) -> Check:
    """Return a check for one of `names`, in any letter case."""
    return lambda name, value: check_choice(name, value, names)


@dataclass(frozen=True)
class Options:
    """The base of frozen dataclasses whose fields are declared with `option`.

    Each value is checked on construction, and the descriptions are added to the class's docstring.
    """

    def __init_subclass__(cls) -> None:
        declared: dict[str, Field[Any]] = {}
        for base in reversed(cls.__mro__):
            declared |= vars(base).get("__dataclass_fields__", {})
        declared |= {name: value for name, value in vars(cls).items() if isinstance(value, Field)}
        cls.__doc__ = _with_args(cls.__doc__, declared)

    def __post_init__(self) -> None:
        for field in fields(self):
            check, value = field.metadata["check"], getattr(self, field.name)
            if check and not (value is None and field.default is None):
                object.__setattr__(self, field.name, check(field.name, value))


def split_options(keywords: Mapping[str, Any], *classes: type[Options]) -> list[Any]:
    """Return an instance of each of `classes`, made from the `keywords` that it declares."""
    names = [[field.name for field in fields(options_class)] for options_class in classes]
    known = [name for group in names for name in group]
    for key in keywords:
        if key not in known:
            raise TypeError(f"unexpected keyword argument {key!r}; {suggestion(key, known)}")
    return [
        options_class(**{name: keywords[name] for name in group if name in keywords})
        for options_class, group in zip(classes, names, strict=True)
    ]


def takes_options(*classes: type[Options]) -> Callable[[T], T]:
    """Show the fields of `classes` in place of `**options`, in a signature and its docstring."""
    declared = {field.name: field for options_class in classes for field in fields(options_class)}

    def document(target: Any) -> Any:
        function = vars(target)["__init__"] if isinstance(target, type) else target
        signature = inspect.signature(function)
        *explicit, _ = signature.parameters.values()
        keywords = [
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=field.type
            )
            for name, field in declared.items()
            if name not in signature.parameters
        ]
        function.__signature__ = signature.replace(parameters=[*explicit, *keywords])
        target.__doc__ = _with_args(target.__doc__, declared)
        return target

    return document


def _with_args(docstring: str | None, declared: Mapping[str, Field[Any]]) -> str:
    """Append the options to the docstring's last section, which is `Args:`."""
    text = inspect.cleandoc(docstring or "")
    lines = [text if "\nArgs:" in text else f"{text}\n\nArgs:"]
    for name, field in declared.items():
        entry = f"{name}: {field.metadata['description']}"
        lines.append(textwrap.fill(entry, 96, initial_indent=" " * 4, subsequent_indent=" " * 8))
    return "\n".join(lines)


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
            raise AttributeError(
                f"{self._name} is fixed when the {class_name} is made; make another"
            )
        vars(instance)[self._name] = value


def read_only_attributes(*names: str) -> Callable[[Class], Class]:
    """Refuse assignments to `names`, which would have no effect, unless the class defines them."""

    def decorate(cls: Class) -> Class:
        for name in set(names) - set(dir(cls)):
            setattr(cls, name, _ReadOnlyAttribute(name))
        return cls

    return decorate
