"""The compile decorators. Compiled code never allocates: callers hand it every array.

That lets Numba leave out reference counting, which would otherwise cost more than the rules do.
"""

import contextlib
import gc
from collections.abc import Callable, Iterator
from typing import Any, NoReturn, TypeVar, cast

import numba
import numpy as np
from numba.core.ccallback import CFunc

from gym_gridwar.compiled.cache import CodeCache
from gym_gridwar.compiled.code_digest import package_of
from gym_gridwar.compiled.pieces import register_piece

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def inline(function: Function) -> Function:
    """A piece of a kernel, merged into its callers. From Python it runs uncompiled."""
    register_piece(function, {"forceinline": True, **OPTIONS})
    return function


def noinline(function: Function) -> Function:
    """Let compiled code call `function`, which is too large or too rarely run to merge into it."""
    register_piece(function, {"forceinline": False, **OPTIONS})
    return function


def kernel(function: Function, *, nogil: bool = True) -> Function:
    """A compiled function for Python to call, cached on disk."""
    if numba.config.DISABLE_JIT:
        return cast(Function, _refuse_to_run)
    compiled = numba.njit(nogil=nogil, **OPTIONS)(function)
    compiled._cache = CodeCache(function, package_of(function))
    return cast(Function, compiled)


def hooked_kernel(function: Function) -> Function:
    """A kernel around a user's code. It is not cached: its guards hold addresses."""
    if numba.config.DISABLE_JIT:
        return cast(Function, _refuse_to_run)
    return cast(Function, numba.njit(nogil=True, **OPTIONS)(function))


def gil_kernel(function: Function) -> Function:
    """A kernel so short that releasing the GIL would take a good part of its time."""
    return kernel(function, nogil=False)


def c_function(function: Callable[..., Any], signature: Any, package: str | None) -> Any:
    """A compiled function with an `address`. It is cached if its sources are in `package`."""
    if numba.config.DISABLE_JIT:
        _refuse_to_run()
    options = {"_nrt": False, "error_model": "numpy"}
    compiled: Any = CFunc(function, (signature.args, signature.return_type), {}, options)
    if package:
        compiled._cache = CodeCache(function, package)
    with _collector_paused():
        compiled.compile()
    return compiled


def specialised(compiled: Function, *examples: object) -> Function:
    """`compiled` for arguments typed exactly as `examples`, without the per-call type lookup."""
    if numba.config.DISABLE_JIT:
        _refuse_to_run()
    with _collector_paused():
        return cast(Function, cast(Any, compiled).compile(tuple(map(_type_of, examples))))


def _refuse_to_run(*_: object) -> NoReturn:
    # As plain Python, narrow integers would overflow and raw pointers have no meaning.
    raise RuntimeError("the games run only compiled, and NUMBA_DISABLE_JIT is set; unset it")


def _type_of(example: Any) -> Any:
    numba_type = numba.typeof(example)
    # One field of one record counts as contiguous, and would compile apart from a longer batch.
    if (
        isinstance(example, np.ndarray)
        and example.ndim == 1
        and example.strides[0] != example.itemsize
    ):
        return numba_type.copy(layout="A")
    return numba_type


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Looking for garbage among the compiler's many objects would add a twentieth to its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
