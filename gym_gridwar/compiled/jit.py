"""The compile decorators. Compiled code never allocates: its callers pass in every array.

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
    """Let compiled code call `function`, which is inlined. From Python it runs uncompiled."""
    register_piece(function, {"forceinline": True, **OPTIONS})
    return function


def noinline(function: Function) -> Function:
    """Let compiled code call `function`, which is too large or too rarely run to inline."""
    register_piece(function, {"forceinline": False, **OPTIONS})
    return function


def kernel(function: Function, *, nogil: bool = True) -> Function:
    """Compile `function` for calls from Python, and cache it on disk."""
    if numba.config.DISABLE_JIT:
        return cast(Function, _refuse_to_run)
    compiled = numba.njit(nogil=nogil, **OPTIONS)(function)
    compiled._cache = CodeCache(function, package_of(function))
    return cast(Function, compiled)


def hooked_kernel(function: Function) -> Function:
    """Compile a kernel that calls a user's code. It is not cached, as its guards hold addresses."""
    if numba.config.DISABLE_JIT:
        return cast(Function, _refuse_to_run)
    return cast(Function, numba.njit(nogil=True, **OPTIONS)(function))


def gil_kernel(function: Function) -> Function:
    """Compile a kernel that holds the GIL, because it is too short to be worth releasing it."""
    return kernel(function, nogil=False)


def c_function(function: Callable[..., Any], signature: Any, package: str | None) -> Any:
    """Compile `function` to a C function with an `address`. It is cached if `package` is given."""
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
    """Return the overload of `compiled` for the types of `examples`, which skips type dispatch."""
    if numba.config.DISABLE_JIT:
        _refuse_to_run()
    with _collector_paused():
        return cast(Function, cast(Any, compiled).compile(tuple(map(_type_of, examples))))


def _refuse_to_run(*_: object) -> NoReturn:
    # As plain Python, narrow integers would overflow and raw pointers have no meaning.
    raise RuntimeError("the games run only compiled, and NUMBA_DISABLE_JIT is set; unset it")


def _type_of(example: Any) -> Any:
    numba_type = numba.typeof(example)
    # A field of a one-record array counts as contiguous, so it would be compiled separately from
    # the same field of a longer batch.
    if (
        isinstance(example, np.ndarray)
        and example.ndim == 1
        and example.strides[0] != example.itemsize
    ):
        return numba_type.copy(layout="A")
    return numba_type


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Pause the garbage collector, which would otherwise add about 5% to the time to compile."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
