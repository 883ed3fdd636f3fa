"""Raw memory access and calls by address, which Numba does not offer. For compiled code only.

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
_INT64 = ir.IntType(64)
_INT32 = ir.IntType(32)
_LANES = 8  # The number of floats that one vector instruction writes.


def element(header: object, offset: int, count: int, index: int, dtype: np.dtype[Any]) -> Record:  # type: ignore[type-var]
    """Return record `index` of the `count` that begin `offset` bytes from the start of `header`."""
    raise NotImplementedError("only compiled code can call this")


def copy_record(target: object, source: object) -> None:
    raise NotImplementedError("only compiled code can call this")


def call_at(address: int, a: object, b: object = None, c: object = None, d: object = None) -> int:
    """Call the C function at `address`. It takes records and integers, and returns an int64."""
    raise NotImplementedError("only compiled code can call this")


def array_at(address: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
    """Return the contiguous array that begins at `address`."""
    raise NotImplementedError("only compiled code can call this")


def read_only(array: Record) -> Record:
    """Return the same array with a read-only type, so that a write to it does not compile."""
    raise NotImplementedError("only compiled code can call this")


def stack_words(count: int) -> Any:
    """Return a pointer to `count` uninitialised uint64, which is valid until the caller returns."""
    raise NotImplementedError("only compiled code can call this")


def write_nibbles(out: object, at: int, word: int, first: int, stride: int, scale: float) -> None:
    """Write eight floats from `out[at]` on, each of them `scale` times a 4-bit field of `word`.

    The fields start at bits `first`, `first + stride` and so on, modulo 32.
    """
    raise NotImplementedError("only compiled code can call this")


def _words(context: Any, builder: Any, values: Any, numba_types: Any) -> list[Any]:
    pairs = zip(values, numba_types, strict=True)
    return [context.cast(builder, value, numba_type, numba.int64) for value, numba_type in pairs]


def _emit_element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    offset, count, index = _words(context, builder, arguments[1:4], signature.args[1:4])
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, index, count)
    distance = builder.add(offset, builder.mul(index, _INT64(signature.return_type.size)))
    address = builder.gep(builder.bitcast(arguments[0], _BYTES), [distance])
    return builder.bitcast(address, context.get_value_type(signature.return_type))


def _emit_copy(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    target, source = (builder.bitcast(argument, _BYTES) for argument in arguments)
    cgutils.raw_memmove(builder, target, source, _INT64(signature.args[0].size), 1)
    return context.get_dummy_value()


def _emit_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address, *values = (
        builder.bitcast(value, _BYTES)
        if isinstance(numba_type, _RECORD)
        else context.cast(builder, value, numba_type, numba.int64)
        for value, numba_type in zip(arguments, signature.args, strict=True)
    )
    function_type = ir.FunctionType(_INT64, [value.type for value in values])
    return builder.call(builder.inttoptr(address, function_type.as_pointer()), values)


def _emit_array(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.return_type)(context, builder)
    shape = _words(context, builder, cgutils.unpack_tuple(builder, arguments[1]), signature.args[1])
    strides = [_INT64(context.get_abi_sizeof(array.data.type.pointee))]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(length, strides[0]))
    data = builder.inttoptr(arguments[0], array.data.type)
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None
    )
    return array._getvalue()


def _emit_stack(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.alloca(_INT64, *_words(context, builder, arguments, signature.args))


def _emit_nibbles(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    out, at, *numbers, scale = arguments
    words, floats = ir.VectorType(_INT32, _LANES), ir.VectorType(ir.FloatType(), _LANES)

    def broadcast(vector_type: Any, value: Any) -> Any:
        first_lane = builder.insert_element(vector_type(ir.Undefined), value, _INT32(0))
        return builder.shuffle_vector(first_lane, first_lane, words([0] * _LANES))

    word, first, stride = (broadcast(words, builder.trunc(number, _INT32)) for number in numbers)
    shifts = builder.add(first, builder.mul(stride, words([*range(_LANES)])))
    shifted = builder.lshr(word, builder.and_(shifts, words([31] * _LANES)))
    values = builder.sitofp(builder.and_(shifted, words([15] * _LANES)), floats)
    values = builder.fmul(values, broadcast(floats, builder.fptrunc(scale, ir.FloatType())))
    start = builder.gep(context.make_array(signature.args[0])(context, builder, out).data, [at])
    builder.store(values, builder.bitcast(start, floats.as_pointer()), align=4)
    return context.get_dummy_value()


_INT, _RECORD = numba.types.Integer, numba.types.Record
type_callable(element)(lambda _: lambda header, offset, count, index, dtype: dtype.dtype)
lower_builtin(element, _RECORD, _INT, _INT, _INT, numba.types.DType)(_emit_element)
type_callable(copy_record)(
    lambda _: lambda target, source: numba.none if target == source else None
)
lower_builtin(copy_record, _RECORD, _RECORD)(_emit_copy)
type_callable(call_at)(lambda _: lambda address, a, b=None, c=None, d=None: numba.int64)
lower_builtin(call_at, numba.int64, numba.types.VarArg(numba.types.Any))(_emit_call)
type_callable(array_at)(
    lambda _: lambda address, shape, dtype: numba.types.Array(dtype.dtype, len(shape), "C")
)
lower_builtin(array_at, _INT, numba.types.BaseTuple, numba.types.DType)(_emit_array)
type_callable(read_only)(lambda _: lambda array: array.copy(readonly=True))
lower_builtin(read_only, numba.types.Array)(lambda context, builder, signature, args: args[0])
type_callable(stack_words)(lambda _: lambda count: numba.types.CPointer(numba.uint64))
lower_builtin(stack_words, _INT)(_emit_stack)
_NIBBLE_TYPES = numba.float32[::1], *[numba.int64] * 4, numba.float64
type_callable(write_nibbles)(
    lambda _: lambda out, at, word, first, stride, scale: numba.none(*_NIBBLE_TYPES)
)
lower_builtin(write_nibbles, *_NIBBLE_TYPES)(_emit_nibbles)
