"""Registers pieces, which are functions that only compiled code calls.

Numba's `register_jitable` emits machine code for each piece, which never runs, and compiles the
piece again for each kind of caller. Doing neither takes a third off the time to compile a game.
"""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from numba import TypingError, types
from numba.core import codegen, compiler
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin


class _ForLinkingOnly(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A library that emits no machine code. If Numba renames the method, compiling only slows."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


# Maps each piece to the function that compiles it for a tuple of argument types.
PIECES: dict[Callable[..., Any], Callable[[tuple[Any, ...]], Any]] = {}


def _call(context: Any, *call: Any) -> Any:
    return context.call_internal(*call)


def register_piece(
    function: Callable[..., Any],
    options: Mapping[str, Any],
    pipeline: type = compiler.Compiler,
    call: Callable[..., Any] = _call,
) -> None:
    """Let compiled code call `function`. `options` are those of `numba.njit`."""

    @functools.cache
    def compiled(arg_types: tuple[Any, ...]) -> Any:
        flags, target = compiler.Flags(), cpu_target.target_context
        cpu_target.options.parse_as_flags(flags, {"nopython": True, **options})
        flags.no_compile = flags.no_cpython_wrapper = True
        library = _ForLinkingOnly(target.codegen(), function.__name__)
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
            return compiled(tuple(all_types)).signature.replace(pysig=signature)

    def emit_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        piece = compiled(signature.args)
        context.add_linking_libs([piece.library])
        return call(context, builder, piece.fndesc, signature, arguments)

    PIECES[function] = compiled
    infer_global(function, types.Function(Typing))
    lower_builtin(function, types.VarArg(types.Any))(emit_call)
