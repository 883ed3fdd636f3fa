"""Vector instructions that Numba does not find by itself. For compiled code only."""

from typing import Any

import numba
from llvmlite import ir
from numba.extending import lower_builtin, type_callable

_LANES, _WORD = 8, ir.IntType(32)


def write_nibbles(out: object, at: int, word: int, first: int, stride: int, scale: float) -> None:
    """Write eight floats from `out[at]` on, each of them `scale` times a 4-bit field of `word`.

    The fields start at bits `first`, `first + stride` and so on, modulo 32.
    """
    raise NotImplementedError("only compiled code can call this")


def _emit_nibbles(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    out, at, *numbers, scale = arguments
    words, floats = ir.VectorType(_WORD, _LANES), ir.VectorType(ir.FloatType(), _LANES)

    def broadcast(vector_type: Any, value: Any) -> Any:
        first_lane = builder.insert_element(vector_type(ir.Undefined), value, _WORD(0))
        return builder.shuffle_vector(first_lane, first_lane, words([0] * _LANES))

    word, first, stride = (broadcast(words, builder.trunc(number, _WORD)) for number in numbers)
    shifts = builder.add(first, builder.mul(stride, words([*range(_LANES)])))
    shifted = builder.lshr(word, builder.and_(shifts, words([31] * _LANES)))
    values = builder.sitofp(builder.and_(shifted, words([15] * _LANES)), floats)
    values = builder.fmul(values, broadcast(floats, builder.fptrunc(scale, ir.FloatType())))
    start = builder.gep(context.make_array(signature.args[0])(context, builder, out).data, [at])
    builder.store(values, builder.bitcast(start, floats.as_pointer()), align=4)
    return context.get_dummy_value()


_ARGUMENTS = numba.float32[::1], *[numba.int64] * 4, numba.float64
type_callable(write_nibbles)(
    lambda context: lambda out, at, word, first, stride, scale: numba.none(*_ARGUMENTS)
)
lower_builtin(write_nibbles, *_ARGUMENTS)(_emit_nibbles)
