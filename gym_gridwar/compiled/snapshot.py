"""Copies a user's functions, so that they keep the values that their constants have now."""

import dis
from collections.abc import Callable, Collection
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher

from gym_gridwar.compiled.code_digest import codes_in, is_library, package_of
from gym_gridwar.compiled.jit import PIECES

_OURS = ("gym_gridwar", "baselines")


def is_ours(function: Any) -> bool:
    return package_of(function) in _OURS


def is_copy(function: Any) -> bool:
    return hasattr(function, "is_snapshot")


class Snapshot:
    """Holds `copies` of `functions`, which call copies of the user's helpers.

    This project's functions are not copied. `is_complete` is false if a function reads a name that
    is not defined yet.
    """

    def __init__(self, functions: Collection[Callable[..., Any]]) -> None:
        self.is_complete = True
        self._functions = functions
        self._memo: dict[Any, Any] = {}
        self.copies = tuple(self._copy(function, ()) for function in functions)

    def _copy(self, value: Any, names: Collection[str]) -> Any:
        """Copy `value`. If it is a module, only its attributes in `names` are copied."""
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
        # With the module's own name, the copy would be pickled as the real module.
        clone: ModuleType = self._memo.setdefault(module, ModuleType(f"{module.__name__} (a copy)"))
        for name in names:
            if name not in vars(clone) and name in vars(module):
                setattr(clone, name, None)  # Modules can import each other.
                setattr(clone, name, self._copy(vars(module)[name], names))
        return clone

    def _copy_function(self, function: Any) -> Any:
        if function in self._memo:
            return self._memo[function]
        code, namespace = function.__code__, {"__name__": function.__module__}
        cells = tuple(CellType() for _ in code.co_freevars)
        clone: Any = FunctionType(code, namespace, function.__name__, None, cells)
        clone.is_snapshot, self._memo[function] = True, clone
        instructions = [op for inner in codes_in(code) for op in dis.get_instructions(inner)]
        names = [op.argval for op in instructions if op.opname in ("LOAD_ATTR", "LOAD_METHOD")]
        for name in (op.argval for op in instructions if op.opname == "LOAD_GLOBAL"):
            if name in function.__globals__:
                namespace[name] = self._copy(function.__globals__[name], names)
            else:
                self.is_complete &= name in function.__builtins__
        clone.__defaults__ = self._copy(function.__defaults__, names)
        clone.__kwdefaults__ = function.__kwdefaults__
        for cell, source in zip(cells, function.__closure__ or (), strict=True):
            if source == CellType():
                self.is_complete = False
            else:
                cell.cell_contents = self._copy(source.cell_contents, names)
        return clone
