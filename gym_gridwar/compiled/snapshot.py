"""Copies of a user's functions that keep the values which their constants have now."""

import dis
from collections.abc import Callable, Collection
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher

from gym_gridwar.compiled.code_digest import codes_in, is_library, package_of
from gym_gridwar.compiled.pieces import PIECES

_OURS = ("gym_gridwar", "baselines")


def is_ours(function: Any) -> bool:
    return package_of(function) in _OURS


def is_copy(function: Any) -> bool:
    return hasattr(function, "is_snapshot")


class Snapshot:
    """`copies` of `functions`, and of the user's helpers that they call. Ours stay themselves.

    It `is_complete` unless they read a name that is not defined yet.
    """

    def __init__(self, functions: Collection[Callable[..., Any]]) -> None:
        self.is_complete = True
        self._functions = functions
        self._made: dict[Any, Any] = {}
        self.copies = tuple(self._copy(function, ()) for function in functions)

    def _copy(self, value: Any, names: Collection[str]) -> Any:
        """`names` are those that the reader may look up in a module."""
        if isinstance(value, np.ndarray):
            return value.copy()
        if isinstance(value, tuple):
            return tuple.__new__(type(value), (self._copy(item, names) for item in value))
        is_compiled = isinstance(value, Dispatcher)
        if not (is_compiled or isinstance(value, FunctionType | ModuleType)):
            return value
        if is_ours(value) or is_library(value):
            return value
        if isinstance(value, ModuleType):
            return self._copy_module(value, names)
        if is_compiled or value in PIECES or value in self._functions:
            return self._copy_function(value.py_func if is_compiled else value)
        return value

    def _copy_module(self, module: ModuleType, names: Collection[str]) -> ModuleType:
        # Under its own name, it would be pickled as the real one.
        twin: ModuleType = self._made.setdefault(module, ModuleType(f"{module.__name__} (a copy)"))
        for name in names:
            if name not in vars(twin) and name in vars(module):
                setattr(twin, name, None)  # Modules can import each other.
                setattr(twin, name, self._copy(vars(module)[name], names))
        return twin

    def _copy_function(self, function: Any) -> Any:
        if function in self._made:
            return self._made[function]
        code, own = function.__code__, {"__name__": function.__module__}
        cells = tuple(CellType() for _ in code.co_freevars)
        twin: Any = FunctionType(code, own, function.__name__, None, cells)
        twin.is_snapshot, self._made[function] = True, twin
        lookups = [each for inner in codes_in(code) for each in dis.get_instructions(inner)]
        names = [each.argval for each in lookups if each.opname in ("LOAD_ATTR", "LOAD_METHOD")]
        for name in (each.argval for each in lookups if each.opname == "LOAD_GLOBAL"):
            if name in function.__globals__:
                own[name] = self._copy(function.__globals__[name], names)
            else:
                self.is_complete &= name in function.__builtins__
        twin.__defaults__ = self._copy(function.__defaults__, names)
        twin.__kwdefaults__ = function.__kwdefaults__
        for cell, source in zip(cells, function.__closure__ or (), strict=True):
            if source == CellType():
                self.is_complete = False
            else:
                cell.cell_contents = self._copy(source.cell_contents, names)
        return twin
