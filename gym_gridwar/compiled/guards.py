"""Compiles a user's function so that a mistake in it is an exception, and not a crash or a hang."""

import ctypes
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import numba
import numpy as np
from llvmlite import ir as llvm
from numba import types
from numba.core import callconv, cgutils, compiler, ir, typed_passes, untyped_passes
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import build_definitions
from numba.extending import lower_builtin, type_callable

from gym_gridwar.compiled.code_digest import reached_from
from gym_gridwar.compiled.hints import rarely
from gym_gridwar.compiled.interrupts import check_signals
from gym_gridwar.compiled.jit import OPTIONS, PIECES, inline, register_piece
from gym_gridwar.compiled.snapshot import is_copy

_ITERATIONS_PER_CHECK, _MAX_CHECKS = 2**18, 2**9
_ITERATIONS, _CHECKS = range(2)
# Threads share the counters, which only makes the loop limit approximate.
_COUNTS = np.zeros(2, np.int64)


class RefusedError(Exception):
    """A user's function makes a forbidden access. Numba lets this class pass unwrapped."""


def guard_copies(copies: Collection[Any], read_only: Collection[np.dtype[Any]]) -> None:
    """Let compiled code call a `Snapshot`'s copies and their helpers, with checks added.

    Indices, loops and integer divisions are checked. Compiling fails if a function writes to a
    record whose dtype is in `read_only`.
    """

    class Pipeline(compiler.CompilerBase):  # type: ignore[misc]
        def define_pipelines(self) -> list[Any]:
            self.state.read_only = {*map(numba.from_dtype, read_only)}
            passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
            passes.add_pass_after(_CountIterations, untyped_passes.InlineInlinables)
            passes.add_pass_after(_RefuseWrites, typed_passes.NopythonTypeInference)
            passes.finalize()
            return [passes]

    checks = {"boundscheck": True, "error_model": "as_in_java", "forceinline": False}
    for function in filter(is_copy, reached_from(*copies)):
        if function not in PIECES:
            register_piece(function, OPTIONS | checks, Pipeline)


def blaming(
    function: Callable[..., Any], blame: Callable[[BaseException], NoReturn]
) -> Callable[..., Any]:
    """Pass an exception that `function` raises in compiled code to `blame`, which raises anew."""

    def call(context: Any, builder: Any, *call: Any) -> Any:
        status, returned = context.call_internal_no_propagate(builder, *call)
        with _on_error(context, builder, status) as (python, error):
            python.call_function_objargs(llvm.IntType(64)(id(blame)).inttoptr(error.type), [error])
        with builder.if_then(status.is_error, likely=False):
            context.call_conv.return_exc(builder)
        return returned

    register_piece(function, OPTIONS, call=call)
    return function


def catching(function: Callable[..., int]) -> Callable[..., int]:
    """Make `function` return a large negative number to compiled callers instead of raising."""
    register_piece(function, OPTIONS, call=_call_and_catch)
    return function


def caught_exception(returned: int) -> BaseException:
    """Return the exception that a `catching` function encoded as `returned`."""
    error: BaseException = ctypes.cast(-returned, ctypes.py_object).value
    return error


@inline
def reset_loop_limit() -> None:
    """Reset the count of loop iterations, so that the limit applies to each call separately."""
    if rarely(_counts()[_CHECKS] != 0):
        _counts()[_CHECKS] = 0


@inline
def _count_iteration() -> None:
    counts = _counts()
    counts[_ITERATIONS] += 1
    if rarely(counts[_ITERATIONS] >= _ITERATIONS_PER_CHECK):
        counts[_ITERATIONS] = 0
        counts[_CHECKS] += 1
        check_signals()
        if counts[_CHECKS] > _MAX_CHECKS:
            raise RuntimeError("a loop has not ended after 130 million rounds")


def _counts() -> Any:
    raise NotImplementedError("only compiled code can call this")


type_callable(_counts)(lambda _: lambda: types.CPointer(numba.int64))
lower_builtin(_counts)(
    lambda *_: llvm.IntType(64)(_COUNTS.ctypes.data).inttoptr(llvm.IntType(64).as_pointer())
)


class _JavaErrorModel(callconv.NumpyErrorModel):  # type: ignore[misc]
    """As in Java, a float divided by zero is infinite, and an integer divided by zero raises."""

    def fp_zero_division(self, builder: Any, exc_args: Any = None, loc: Any = None) -> bool:
        is_integer = bool(exc_args) and exc_args[0].startswith("integer")
        if is_integer:
            self.call_conv.return_user_exc(builder, ZeroDivisionError, exc_args, loc)
        return is_integer


callconv.error_models["as_in_java"] = _JavaErrorModel


@register_pass(mutates_CFG=False, analysis_only=False)
class _CountIterations(FunctionPass):  # type: ignore[misc]
    _name = "count_iterations"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        blocks = state.func_ir.blocks
        for head in map(blocks.get, compute_cfg_from_blocks(blocks).loops()):
            loc = head.loc
            counter, result = (head.scope.redefine("$iteration", loc) for _ in range(2))
            head.prepend(ir.Assign(ir.Expr.call(counter, (), (), loc), result, loc))
            head.prepend(ir.Assign(ir.Global("count", _count_iteration, loc), counter, loc))
        state.func_ir._definitions = build_definitions(blocks)
        return True


@register_pass(mutates_CFG=False, analysis_only=True)
class _RefuseWrites(FunctionPass):  # type: ignore[misc]
    _name = "refuse_writes"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for statement in block.body:
                if problem := _forbidden_access(statement, state):
                    location = statement.loc
                    raise RefusedError(f"{problem} ({location.filename}, line {location.line})")
        return False


def _forbidden_access(statement: Any, state: Any) -> str | None:
    def type_of(variable: Any) -> Any:
        numba_type = state.typemap[variable.name]
        return numba_type.type if isinstance(numba_type, types.Optional) else numba_type

    writes = isinstance(statement, ir.SetAttr | ir.SetItem | ir.StaticSetItem)
    access: Any = statement if writes else getattr(statement, "value", None)
    if not (writes or getattr(access, "op", None) in ("getattr", "getitem", "static_getitem")):
        return None
    by_name = isinstance(access, ir.SetAttr) or getattr(access, "op", None) == "getattr"
    owner = type_of(access.target if writes else access.value)
    field = access.attr if by_name else access.index
    if isinstance(owner, types.NumpyFlatType) and not by_name:
        return "an index into .flat cannot be checked; index the array itself"
    if owner in state.read_only and writes:
        return f"it writes to {field}, which is only for reading"
    if owner in state.read_only and isinstance(type_of(statement.target), types.Array):
        return f"it uses {field}, which is private"  # An array could be written through any alias.
    return None


def _call_and_catch(context: Any, builder: Any, *call: Any) -> Any:
    status, returned = context.call_internal_no_propagate(builder, *call)
    result = cgutils.alloca_once_value(builder, returned)
    with _on_error(context, builder, status) as (_, error):
        builder.store(builder.neg(builder.ptrtoint(error, returned.type)), result)
    return builder.load(result)


@contextmanager
def _on_error(context: Any, builder: Any, status: Any) -> Iterator[tuple[Any, Any]]:
    """Emit the block as code that runs, with the GIL and the exception, if a call has failed."""
    with builder.if_then(status.is_error, likely=False):
        python = context.get_python_api(builder)
        gil_state = python.gil_ensure()
        context.call_conv.raise_error(builder, python, status)
        parts = [cgutils.alloca_once(builder, python.pyobj) for _ in ("type", "value", "traceback")]
        function_type = llvm.FunctionType(llvm.VoidType(), [part.type for part in parts])
        for name in ("PyErr_Fetch", "PyErr_NormalizeException"):
            builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), parts)
        error, traceback = map(builder.load, parts[1:])
        with builder.if_then(cgutils.is_not_null(builder, traceback)):
            python.object_setattr_string(error, "__traceback__", traceback)
        yield python, error
        python.gil_release(gil_state)
