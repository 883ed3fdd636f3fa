"""Hints to the compiler. They change how fast code runs, never what it does."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

_CACHE_LINE = 64
_BYTES = ir.IntType(8).as_pointer()

# Casts an index that is never negative, which spares Numba's test for indexing from the end.
unsigned = cast(Callable[[int], int], np.uint64)
# Converts as `int` does, but always to 64 bits, and without a function for Numba to compile.
as_int64 = cast(Callable[[Any], int], np.int64)


def rarely(condition: bool) -> bool:
    """Return `condition`, and tell the compiler that it is usually false."""
    return condition


def prefetch(record: object, size: int | None = None) -> None:
    """Start loading a record that will be read soon, or only its first `size` bytes."""


def prefetch_item(array: object, index: int) -> None:
    """Start loading the first bytes of an item of a contiguous array."""


def _emit_rarely(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    bit = ir.IntType(1)
    expect = builder.module.declare_intrinsic("llvm.expect", [bit], ir.FunctionType(bit, [bit] * 2))
    return builder.call(expect, [arguments[0], bit(0)])


def _emit_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    start, long = builder.bitcast(arguments[0], _BYTES), ir.IntType(64)
    size = arguments[1] if len(arguments) > 1 else long(signature.args[0].size)
    with cgutils.for_range_slice(builder, long(0), size, long(_CACHE_LINE)) as (offset, _):
        _fetch(builder, builder.gep(start, [offset]))
    _fetch(builder, builder.gep(start, [builder.sub(size, long(1))]))
    return context.get_dummy_value()


def _emit_prefetch_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    items = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    _fetch(builder, builder.bitcast(builder.gep(items, [arguments[1]]), _BYTES))
    return context.get_dummy_value()


def _fetch(builder: Any, address: Any) -> None:
    word = ir.IntType(32)
    function_type = ir.FunctionType(ir.VoidType(), [_BYTES, word, word, word])
    fetch = builder.module.declare_intrinsic("llvm.prefetch", [_BYTES], function_type)
    builder.call(fetch, [address, word(0), word(3), word(1)])  # A read, into the nearest cache.


type_callable(rarely)(lambda context: lambda condition: numba.boolean)
lower_builtin(rarely, numba.types.Boolean)(_emit_rarely)
type_callable(prefetch)(lambda context: lambda record, size=None: numba.none)
lower_builtin(prefetch, numba.types.Record)(_emit_prefetch)
lower_builtin(prefetch, numba.types.Record, numba.int64)(_emit_prefetch)
type_callable(prefetch_item)(lambda context: lambda array, index: numba.none)
lower_builtin(prefetch_item, numba.types.Array, numba.types.Integer)(_emit_prefetch_item)
