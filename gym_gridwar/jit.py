"""The compile decorators. Compiled code never allocates: callers hand it every array.

That lets Numba leave out reference counting, which would otherwise cost more than the rules do.
"""

import contextlib
import functools
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def inline(function: Function) -> Function:
    """A piece of a kernel, merged into its callers. From Python it runs uncompiled."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def outline(function: Function) -> Function:
    """A piece of a kernel that is too large or too rarely run to merge into its callers."""
    return cast(Function, register_jitable(forceinline=False, **_OPTIONS)(function))


def kernel(function: Function, *, nogil: bool = True) -> Function:
    """A compiled function for Python to call, cached on disk."""
    _key_on_sources(function, function.__module__.partition(".")[0])
    try:
        return cast(Function, numba.njit(cache=True, nogil=nogil, **_OPTIONS)(function))
    except RuntimeError:  # No folder is writable.
        return cast(Function, numba.njit(nogil=nogil, **_OPTIONS)(function))


def c_function(function: Callable[..., Any], signature: object, package: str | None) -> Any:
    """A compiled function with an `address`. It is cached if its sources are in `package`."""
    options = {"_nrt": False, "error_model": "numpy"}
    with contextlib.suppress(RuntimeError):  # No folder is writable.
        if package:
            _key_on_sources(function, package)
            return numba.cfunc(signature, cache=True, **options)(function)
    return numba.cfunc(signature, **options)(function)


def _key_on_sources(function: Callable[..., Any], package: str) -> None:
    # Numba's cache watches only the function's own file. The name is part of the cache key, so
    # this makes it notice a change in a callee too.
    packages = sorted({"gym_gridwar", package})
    digest = hashlib.sha256("".join(map(_source_digest, packages)).encode()).hexdigest()
    function.__qualname__ += f"_{digest[:10]}{'_checked' if numba.config.BOUNDSCHECK else ''}"


def brief_kernel(function: Function) -> Function:
    """A kernel so short that releasing the GIL would take a good part of its time."""
    return kernel(function, nogil=False)


def specialised(compiled: Function, *examples: object) -> Function:
    """`compiled` for arguments typed exactly as `examples`, without the per-call type lookup."""
    if numba.config.DISABLE_JIT:
        return compiled
    return cast(Function, cast(Any, compiled).compile(tuple(map(_type_of, examples))))


def _type_of(example: Any) -> Any:
    kind = numba.typeof(example)
    # One field of one record counts as contiguous, and would compile apart from a longer batch.
    if (
        isinstance(example, np.ndarray)
        and example.ndim == 1
        and example.strides[0] != example.itemsize
    ):
        return kind.copy(layout="A")
    return kind


@functools.cache
def _source_digest(package: str) -> str:
    location = getattr(sys.modules.get(package), "__file__", None)
    if location is None:
        return ""
    path = Path(location)
    sources = sorted(path.parent.rglob("*.py")) if path.name == "__init__.py" else [path]
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
