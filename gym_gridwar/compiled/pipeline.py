"""Numba's compiler, without the work that this project's code does not need.

Everything here only saves time. If Numba renames a pass or a private method, compiling only slows.
"""

import functools
from typing import Any

from numba.core import codegen, compiler, types, utils

_SKIPPED_PASSES = {
    # Our code has no nested functions, `with` blocks, `literal_unroll` or array arithmetic.
    *("InlineClosureLikes", "MakeFunctionToJitFunction", "WithLifting", "NopythonRewrites"),
    *("FindLiterallyCalls", "LiteralUnroll", "LiteralPropagationSubPipelinePass"),
    "IRLegalization",  # It marks where each variable dies, which only reference counting needs.
}


class _KernelLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A library that LLVM optimises as a whole, and not also function by function."""

    def _optimize_functions(self, module: Any) -> None:
        pass


class PieceLibrary(_KernelLibrary):
    """A library that is turned into machine code only as a part of a kernel."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


class InlinedLibrary(PieceLibrary):
    """A library that is optimised only as a part of its callers."""

    def _optimize_final_module(self) -> None:
        pass


class _ArgumentTypes(tuple[Any, ...]):
    def __repr__(self) -> str:
        return "(...)"  # Numba formats them before each pass, with every field of every record.


_Function: Any = types.Function
_call_type = _Function.get_call_type
_operator_type = functools.cache(lambda *call: _call_type(*call, {}))


def _cached_call_type(function: Any, context: Any, args: Any, keywords: Any) -> Any:
    """Type an operator on numbers once. Numba would try all of its templates at every use."""
    on_numbers = all(isinstance(arg, types.Number | types.Boolean) for arg in args)
    if on_numbers and function.typing_key in utils.OPERATORS_TO_BUILTINS:
        return _operator_type(function, context, tuple(args))
    return _call_type(function, context, args, keywords)


class LeanCompiler(compiler.CompilerBase):  # type: ignore[misc]
    """The compiler for this project's own functions. Users' functions get all of Numba's passes."""

    def compile_extra(self, func: Any) -> Any:
        # Numba's compiler lock is held, so no other thread sees the replacement.
        previous, _Function.get_call_type = _Function.get_call_type, _cached_call_type
        try:
            return super().compile_extra(func)
        finally:
            _Function.get_call_type = previous

    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.args = _ArgumentTypes(state.args)
        if state.library is None:
            state.library = _KernelLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
            state.library.enable_object_caching()
        manager = compiler.DefaultPassBuilder.define_nopython_pipeline(state)
        manager.passes = [
            item for item in manager.passes if item[0].__name__ not in _SKIPPED_PASSES
        ]
        manager.finalize()
        return [manager]
