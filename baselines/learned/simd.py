"""A dense layer in vector instructions, for a few observations at once.

Each output is its bias plus the products of its inputs, added in the order of the inputs. It is
therefore the same whichever observations are computed with it. Inputs of zero are skipped, and most
inputs are zero in a one-hot observation or after a ReLU.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from gym_gridwar.compiled.jit import noinline
from gym_gridwar.compiled.records import Array

TILE = 4  # The number of observations that share each load of the weights.
PANEL = 64  # The number of outputs in a panel of weights, and of inputs that are tested at once.
_WIDE, _NARROW = 32, 16  # The numbers of outputs that a whole tile computes at once.
_PANEL_BYTES, _CACHE_LINE = 4 * PANEL, 64
_FLOAT, _INT32, _INT64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)


def pack(weights: Array, biases: Array) -> Array:
    """Return aligned panels, each with a row of biases and then a row for each input."""
    matrix = np.pad(np.vstack([biases, weights]), ((0, 0), (0, -len(biases) % PANEL)))
    packed = aligned_zeros(matrix.size)
    packed[:] = matrix.reshape(len(matrix), -1, PANEL).swapaxes(0, 1).ravel()
    return packed


def aligned_zeros(size: int) -> Array:
    memory = np.zeros(size + _CACHE_LINE, np.float32)
    return memory[-memory.ctypes.data % _CACHE_LINE // memory.itemsize :][:size]


def _load(builder: Any, kind: Any, address: Any, index: Any, stride: int) -> Any:
    address = builder.add(address, builder.mul(index, _INT64(stride)))
    return builder.load(builder.inttoptr(address, kind.as_pointer()), align=4)


@contextmanager
def _nonzero_inputs(builder: Any, starts: list[Any], size: Any) -> Iterator[Any]:
    """Emit a loop over the indices at which any of the arrays at `starts` is not zero."""
    vector, all_bits = ir.VectorType(_FLOAT, PANEL), _INT64(-1)
    with cgutils.for_range_slice(builder, _INT64(0), size, _INT64(PANEL)) as (first, _):
        nonzero, left = _INT64(0), builder.sub(size, first)
        for start in starts:
            flags = builder.fcmp_unordered(
                "!=", _load(builder, vector, start, first, 4), vector(None)
            )
            nonzero = builder.or_(nonzero, builder.bitcast(flags, _INT64))
        is_last = builder.icmp_signed("<", left, _INT64(PANEL))
        in_layer = builder.select(is_last, builder.not_(builder.shl(all_bits, left)), all_bits)
        mask = cgutils.alloca_once_value(builder, builder.and_(nonzero, in_layer))
        with cgutils.for_range(builder, builder.ctpop(builder.load(mask))):
            bits = builder.load(mask)
            builder.store(builder.and_(bits, builder.sub(bits, _INT64(1))), mask)
            yield builder.add(first, builder.cttz(bits, cgutils.true_bit))


def _emit_sums(builder: Any, rows: int, lanes: int, *arguments: Any) -> None:
    weights, inputs, outputs, size, stride = arguments
    vector = ir.VectorType(_FLOAT, lanes)
    name, kind = f"llvm.fmuladd.v{lanes}f32", ir.FunctionType(vector, [vector] * 3)
    multiply_add = cgutils.get_or_insert_function(builder.module, kind, name)
    biases = _load(builder, vector, weights, _INT64(0), _PANEL_BYTES)
    sums = [cgutils.alloca_once_value(builder, biases) for _ in range(rows)]
    offsets = [builder.mul(stride, _INT64(row)) for row in range(rows)]
    starts = [builder.add(inputs, offset) for offset in offsets]
    with _nonzero_inputs(builder, starts, size) as index:
        row = _load(builder, vector, weights, builder.add(index, _INT64(1)), _PANEL_BYTES)
        for start, total in zip(starts, sums, strict=True):
            value = _load(builder, _FLOAT, start, index, 4)
            lane = builder.insert_element(vector(ir.Undefined), value, _INT32(0))
            values = builder.shuffle_vector(lane, lane, ir.VectorType(_INT32, lanes)(None))
            builder.store(builder.call(multiply_add, [values, row, builder.load(total)]), total)
    for offset, total in zip(offsets, sums, strict=True):
        target = builder.inttoptr(builder.add(outputs, offset), vector.as_pointer())
        builder.store(builder.load(total), target, align=4)


def _products(rows: int, units: int) -> Any:
    """Return a function that computes `units` outputs for each of `rows` observations.

    It takes the addresses of the weights, the inputs and the outputs, the number of inputs, and the
    bytes from one observation to the next.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        # The sums must fit in the registers, and those of AVX-512 hold the most.
        fits = rows == 1 or "+avx512f" in context.codegen().magic_tuple()[2]
        lanes, (weights, inputs, outputs, *sizes) = units if fits else _NARROW, arguments
        for first in range(0, units, lanes):
            part, target = (builder.add(at, _INT64(4 * first)) for at in (weights, outputs))
            _emit_sums(builder, rows, lanes, part, inputs, target, *sizes)

    signature = numba.none(*[numba.int64] * 5)
    return intrinsic(lambda context, weights, inputs, outputs, size, stride: (signature, emit))


_one_row, _wide, _narrow = _products(1, PANEL), _products(TILE, _WIDE), _products(TILE, _NARROW)


@noinline
def dense(weights: int, inputs: Array, size: int, units: int, count: int, outputs: Array) -> None:
    """Compute the first `count` rows of a tile, from the packed `weights` at that address.

    The rows of `inputs` and `outputs` have one length, which is a multiple of `PANEL`.
    """
    source, stride = inputs.ctypes.data, inputs.strides[0]
    for first in range(0, units, PANEL if count == 1 else _WIDE):
        panel = weights + first // PANEL * (1 + size) * _PANEL_BYTES + first % PANEL * 4
        arguments = panel, source, outputs.ctypes.data + 4 * first, size, stride
        if count == 1:
            _one_row(*arguments)
        elif units - first > _NARROW:
            _wide(*arguments)
        else:
            _narrow(*arguments)
