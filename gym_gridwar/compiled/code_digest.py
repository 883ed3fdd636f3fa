"""Digests a function's code and the values that it reads, and recursively those of its callees.

The compiler bakes all of these in, so the digest tells whether compiled code is still valid.
"""

import functools
import hashlib
import re
import sys
import weakref
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher

_LIBRARIES = frozenset({"numpy", "numba", "llvmlite", *sys.stdlib_module_names})
_ADDRESS = re.compile(r" at 0x\w+")

_first_descriptions = weakref.WeakKeyDictionary[Any, tuple[str, list[int]]]()
patched: set[str] = set()  # Functions whose description has changed in this process.


def digest_of(*functions: Any) -> str:
    digest = hashlib.sha256()
    for function, text, indices in _walk(functions):
        digest.update(f"{function in functions}{text}{indices}".encode(errors="replace"))
    return digest.hexdigest()


def reached_from(*functions: Any) -> list[Any]:
    """Return `functions` and every function and class that they use, except those of libraries."""
    return [function for function, _, _ in _walk(functions)]


def package_of(value: Any) -> str:
    name = value.__name__ if isinstance(value, ModuleType) else value.__module__
    return str(name).partition(".")[0]


def is_library(value: Any) -> bool:
    return package_of(value) in _LIBRARIES


def codes_in(code: CodeType) -> Iterator[CodeType]:
    """Yield `code` and the code objects of the functions nested in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


def _walk(functions: Collection[Any]) -> Iterator[tuple[Any, str, list[int]]]:
    """Yield each reachable function, its description, and the indices of the functions it uses."""
    queue = [*dict.fromkeys(functions)]
    indices = {function: index for index, function in enumerate(queue)}
    for function in queue:
        description = Description(function)
        for used in description.used:
            if indices.setdefault(used, len(queue)) == len(queue):
                queue.append(used)
        current = description.text, [*map(id, description.used)]
        if _first_descriptions.setdefault(function, current) != current:
            patched.add(function.__qualname__)
        yield function, description.text, [indices[used] for used in description.used]


class Description:
    """Describes one function or class in a `text` that is the same in every process.

    The functions and classes that it refers to are not described, but listed in `used`.
    """

    def __init__(self, function: Any) -> None:
        self.used: list[Any] = []
        self._names: list[str] = []
        self._modules: set[ModuleType] = set()
        if isinstance(function, type):
            parts: Any = [
                (name, value)
                for name, value in vars(function).items()
                if name[:2] != "__" or isinstance(value, FunctionType)
            ]
        else:
            code = function.__code__
            self._names = sorted({name for inner in codes_in(code) for name in inner.co_names})
            parts = [code, function.__defaults__, self._named_in(function.__globals__)]
            for cell in function.__closure__ or ():
                with suppress(ValueError):  # The cell is still empty.
                    parts.append(cell.cell_contents)
        self.text = self._of(parts)

    def _named_in(self, namespace: Mapping[str, Any]) -> list[tuple[str, Any]]:
        return [(name, namespace[name]) for name in self._names if name in namespace]

    def _of(self, value: Any) -> str:
        if value is None or isinstance(value, str | bytes | int | float):
            return repr(value)
        if isinstance(value, tuple | list):
            return f"{getattr(value, '_fields', '')}({','.join(map(self._of, value))})"
        if isinstance(value, FunctionType | type):
            if is_library(value):
                return f"{value.__module__}.{value.__qualname__}"
            self.used.append(value)
            return "used"
        if isinstance(value, CodeType):
            location = value.co_name, value.co_firstlineno, value.co_linetable
            return self._of((*location, value.co_code, value.co_names, value.co_consts))
        if isinstance(value, ModuleType):
            return self._of_module(value)
        if isinstance(value, np.ndarray):
            return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
        if isinstance(value, np.dtype):
            return _dtype_text(value)
        if isinstance(value, set | frozenset):
            return str(sorted(map(self._of, value)))
        return self._of(_contents(value))

    def _of_module(self, module: ModuleType) -> str:
        if module in self._modules:
            return module.__name__
        self._modules.add(module)
        parts = self._named_in(vars(module))
        if is_library(module):  # Its submodules appear as they are imported.
            parts = [(name, part) for name, part in parts if not isinstance(part, ModuleType)]
        return module.__name__ + self._of(parts)


def _contents(value: Any) -> Any:
    if isinstance(value, dict):
        return [*value.items()]
    if isinstance(value, Dispatcher):
        return value.py_func
    if isinstance(value, property):
        return value.fget
    if isinstance(value, functools.partial):
        return value.func, value.args, value.keywords
    return getattr(value, "__wrapped__", None) or _ADDRESS.sub("", repr(value))


_dtype_text = functools.cache(repr)
