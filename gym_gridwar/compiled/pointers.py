"""Pointer arithmetic on records, and calls by address. For compiled code only.

A record's dtype is fixed when a kernel compiles. Arrays whose size depends on options therefore
follow a fixed header in memory, so that one compiled engine serves every size.
"""

from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

Record = TypeVar("Record")

_BYTES = ir.IntType(8).as_pointer()
_WORD = ir.IntType(64)


def element(header: object, offset: int, count: int, index: int, dtype: np.dtype[Any]) -> Record:  # type: ignore[type-var]
    """Return record `index` of the `count` that begin `offset` bytes from the start of `header`."""
    raise NotImplementedError("only compiled code can call this")


def copy_record(target: object, source: object) -> None:
    raise NotImplementedError("only compiled code can call this")


def call_at(address: int, first: object, second: object, one: int, other: int) -> int:
    """Call the C function `int64(record *, record *, int64, int64)` at `address`."""
    raise NotImplementedError("only compiled code can call this")


def word_at(address: int, index: int) -> int:
    """Return item `index` of the int32 array that begins at `address`."""
    raise NotImplementedError("only compiled code can call this")


def read_only(array: Record) -> Record:
    """Return the same array with a read-only type, so that a write to it does not compile."""
    raise NotImplementedError("only compiled code can call this")


def stack_words(count: int) -> Any:
    """Return a pointer to `count` uninitialised uint64, which is valid until the caller returns."""
    raise NotImplementedError("only compiled code can call this")


def _words(context: Any, builder: Any, values: Any, numba_types: Any) -> list[Any]:
    pairs = zip(values, numba_types, strict=True)
    return [context.cast(builder, value, numba_type, numba.int64) for value, numba_type in pairs]


def _emit_element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    offset, count, index = _words(context, builder, arguments[1:4], signature.args[1:4])
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, index, count)
    distance = builder.add(offset, builder.mul(index, _WORD(signature.return_type.size)))
    address = builder.gep(builder.bitcast(arguments[0], _BYTES), [distance])
    return builder.bitcast(address, context.get_value_type(signature.return_type))


def _emit_copy(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    target, source = (builder.bitcast(argument, _BYTES) for argument in arguments)
    cgutils.raw_memmove(builder, target, source, _WORD(signature.args[0].size), 1)
    return context.get_dummy_value()


def _emit_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    function_type = ir.FunctionType(_WORD, [_BYTES, _BYTES, _WORD, _WORD])
    records = [builder.bitcast(argument, _BYTES) for argument in arguments[1:3]]
    numbers = _words(context, builder, arguments[3:], signature.args[3:])
    function = builder.inttoptr(arguments[0], function_type.as_pointer())
    return builder.call(function, records + numbers)


def _emit_word(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address, index = _words(context, builder, arguments, signature.args)
    words = builder.inttoptr(address, ir.IntType(32).as_pointer())
    return builder.load(builder.gep(words, [index]), align=1)


def _emit_stack(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.alloca(_WORD, *_words(context, builder, arguments, signature.args))


_INT, _RECORD = numba.types.Integer, numba.types.Record
type_callable(element)(lambda _: lambda header, offset, count, index, dtype: dtype.dtype)
lower_builtin(element, _RECORD, _INT, _INT, _INT, numba.types.DType)(_emit_element)
type_callable(copy_record)(
    lambda _: lambda target, source: numba.none if target == source else None
)
lower_builtin(copy_record, _RECORD, _RECORD)(_emit_copy)
type_callable(call_at)(lambda _: lambda address, first, second, one, other: numba.int64)
lower_builtin(call_at, numba.int64, _RECORD, _RECORD, _INT, _INT)(_emit_call)
type_callable(word_at)(lambda _: lambda address, index: numba.int32)
lower_builtin(word_at, _INT, _INT)(_emit_word)
type_callable(read_only)(lambda _: lambda array: array.copy(readonly=True))
lower_builtin(read_only, numba.types.Array)(lambda context, builder, signature, args: args[0])
type_callable(stack_words)(lambda _: lambda count: numba.types.CPointer(numba.uint64))
lower_builtin(stack_words, _INT)(_emit_stack)
