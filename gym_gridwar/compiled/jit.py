"""The compile decorators. Compiled code never allocates: its callers pass in every array.

That lets Numba leave out reference counting, which would otherwise cost more than the rules do.
"""

import contextlib
import functools
import gc
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NoReturn, TypeVar, cast

import numba
import numpy as np
from numba import TypingError, types
from numba.core import compiler
from numba.core.ccallback import CFunc
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from gym_gridwar.compiled.cache import CodeCache
from gym_gridwar.compiled.code_digest import package_of
from gym_gridwar.compiled.pipeline import InlinedLibrary, LeanCompiler, PieceLibrary

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
# A piece is a function that only compiled code calls. This maps each piece to the function that
# compiles it for a tuple of argument types.
PIECES: dict[Callable[..., Any], Callable[[tuple[Any, ...]], Any]] = {}
# A piece receives these as int64, so that a record's field does not compile the piece once more.
_NARROW_INTEGERS = numba.int8, numba.int16, numba.int32


def inline(function: Function) -> Function:
    """Let compiled code call `function`, which is inlined. From Python it runs uncompiled."""
    register_piece(function, {"forceinline": True, **OPTIONS})
    return function


def noinline(function: Function) -> Function:
    """Let compiled code call `function`, which is too large or too rarely run to inline."""
    register_piece(function, {"forceinline": False, **OPTIONS})
    return function


def kernel(function: Function, *, nogil: bool = True, cache: bool = True) -> Function:
    """Compile `function` for calls from Python. By default the code is cached on disk."""
    if numba.config.DISABLE_JIT:
        return cast(Function, _refuse_to_run)
    compiled = numba.njit(nogil=nogil, pipeline_class=LeanCompiler, **OPTIONS)(function)
    compiled.compile = collector_paused()(compiled.compile)
    if cache:
        compiled._cache = CodeCache(function, package_of(function))
    return cast(Function, compiled)


def hooked_kernel(function: Function) -> Function:
    """Compile a kernel that calls a user's code. It is not cached, as its guards hold addresses."""
    return kernel(function, cache=False)


def gil_kernel(function: Function) -> Function:
    """Compile a kernel that holds the GIL, because it is too short to be worth releasing it."""
    return kernel(function, nogil=False)


def c_function(function: Callable[..., Any], signature: Any, package: str | None) -> Any:
    """Compile `function` to a C function with an `address`. It is cached if `package` is given."""
    if numba.config.DISABLE_JIT:
        _refuse_to_run()
    options = {"_nrt": False, "error_model": "numpy"}
    compiled: Any = CFunc(
        function, (signature.args, signature.return_type), {}, options, LeanCompiler
    )
    if package:
        compiled._cache = CodeCache(function, package)
    with collector_paused():
        compiled.compile()
    return compiled


def specialised(compiled: Function, *examples: object) -> Function:
    """Return the overload of `compiled` for the types of `examples`, which skips type dispatch."""
    if numba.config.DISABLE_JIT:
        _refuse_to_run()
    return cast(Function, cast(Any, compiled).compile(tuple(map(_type_of, examples))))


def _call(context: Any, *call: Any) -> Any:
    return context.call_internal(*call)


def register_piece(
    function: Callable[..., Any],
    options: Mapping[str, Any],
    pipeline: type = LeanCompiler,
    call: Callable[..., Any] = _call,
) -> None:
    """Let compiled code call `function`. `options` are those of `numba.njit`.

    Numba's `register_jitable` emits machine code for each piece, which never runs, and compiles the
    piece again for each kind of caller. Doing neither takes a third off the time to compile a game.
    """

    @functools.cache
    def compiled(arg_types: tuple[Any, ...]) -> Any:
        flags, target = compiler.Flags(), cpu_target.target_context
        cpu_target.options.parse_as_flags(flags, {"nopython": True, **options})
        flags.no_compile = flags.no_cpython_wrapper = True
        library_class = InlinedLibrary if flags.forceinline else PieceLibrary
        library = library_class(target.codegen(), function.__name__)
        contexts = cpu_target.typing_context, target
        return compiler.compile_extra(
            *contexts, function, arg_types, None, flags, {}, library, pipeline
        )

    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arg_types: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            signature = inspect.signature(function)
            try:
                arguments = signature.bind(*arg_types, **keywords).arguments
            except TypeError as error:
                raise TypingError(str(error)) from None
            all_types = (
                arguments.get(parameter.name, types.Omitted(parameter.default))
                for parameter in signature.parameters.values()
            )
            widened = (numba.int64 if each in _NARROW_INTEGERS else each for each in all_types)
            return compiled(tuple(widened)).signature.replace(pysig=signature)

    def emit_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        piece = compiled(signature.args)
        context.add_linking_libs([piece.library])
        return call(context, builder, piece.fndesc, signature, arguments)

    PIECES[function] = compiled
    infer_global(function, types.Function(Typing))
    lower_builtin(function, types.VarArg(types.Any))(emit_call)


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
def collector_paused() -> Iterator[None]:
    """Pause the garbage collector, which would otherwise add about 5% to the time to compile."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
