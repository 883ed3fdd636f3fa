"""Imports that wait until they are needed, so that importing a package imports no Numba."""

import functools
import importlib
from collections.abc import Callable, Mapping, Sequence


def lazy_attributes(package: str, names: Mapping[str, Sequence[str]]) -> Callable[[str], object]:
    """A module `__getattr__` that finds each name in the submodule that `names` lists it under."""
    homes = {name: module for module, members in names.items() for name in members}

    def find(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{package}.{homes[name]}"), name)

    return find


def import_attribute(what: str, name: str) -> object:
    """The object that `"module:attribute"` names."""
    module, _, attribute = name.partition(":")
    try:
        return functools.reduce(getattr, attribute.split("."), importlib.import_module(module))
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise ValueError(f"cannot load the {what} {name!r}: {error}") from error
