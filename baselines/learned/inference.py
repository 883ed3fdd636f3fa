"""A network's forward pass and its choice of actions, in compiled code."""

import ctypes
import functools
import math
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from baselines.learned.simd import PANEL, TILE, aligned_zeros, dense, pack
from gym_gridwar.compiled.hints import unsigned
from gym_gridwar.compiled.jit import inline, kernel, noinline
from gym_gridwar.compiled.pointers import call_at
from gym_gridwar.compiled.records import Array, Int64, record_dtype

GRU = "gru"  # This takes the place of an activation to mark the recurrent layer.
ACTIVATIONS = "identity", "tanh", "relu", GRU
_TANH, _RELU, _GRU = range(1, len(ACTIVATIONS))
# The scratch array has two tiles that the layers take turns to write, and two for a GRU.
SCRATCH_TILES, _STATE, _FROM_STATE = 4, 2, 3
_NUMERATOR = tuple(map(np.float32, (135_135, 17_325, 378, 1)))
_DENOMINATOR = tuple(map(np.float32, (135_135, 62_370, 3150, 28)))
_ZERO, _HALF, _TANH_LIMIT = np.float32(0), np.float32(0.5), np.float32(9)


class PackedLayer(Protocol):
    weights: Int64  # An address.
    state_weights: Int64  # A GRU's weights for its hidden state.
    inputs: Int64
    units: Int64
    activation: Int64


LAYER = record_dtype(PackedLayer)


class PackedLayers:
    """Copies of a network's `layers`, arranged for the kernels, which get the `records`."""

    def __init__(self, layers: Sequence[Any]) -> None:
        self.records, self._arrays = np.zeros(len(layers), LAYER), []
        for record, layer in zip(self.records, layers, strict=True):
            record.units, record.activation = layer.units, ACTIVATIONS.index(layer.activation)
            record.inputs = inputs = len(layer.weights) - layer.units * (layer.activation == GRU)
            weights = pack(layer.weights[:inputs], layer.biases)
            state_weights = pack(layer.weights[inputs:], 0 * layer.biases)
            record.weights, record.state_weights = weights.ctypes.data, state_weights.ctypes.data
            self._arrays += [weights, state_weights]
        self._inputs, self._outputs = int(self.records["inputs"][0]), layers[-1].units
        self.width = math.ceil(max(max(layer.weights.shape) for layer in layers) / PANEL) * PANEL

    def new_scratch(self) -> Array:
        """Return the working memory of a forward pass, which threads must not share."""
        return aligned_zeros(SCRATCH_TILES * TILE * self.width).reshape(SCRATCH_TILES, TILE, -1)

    def outputs(self, inputs: Array, memory: Array) -> Array:
        """Return the outputs for each row of `inputs`, and update the rows of `memory`."""
        out, rows = np.empty((len(inputs), self._outputs), np.float32), np.arange(len(inputs))
        inputs = np.require(inputs, np.float32, ["C", "W"]).reshape(len(inputs), self._inputs)
        _forward(self.records, inputs, memory, rows, self.new_scratch(), out)
        return out


@noinline
def forward(
    layers: Array, inputs: Array, memory: Array, rows: Array, scratch: Array, out: Array
) -> None:
    """Write the outputs for `inputs`. A GRU's state is at the end of each of `rows` of `memory`."""
    for first in range(0, len(rows), TILE):
        count = min(TILE, len(rows) - first)
        for row in range(count):
            _copy(inputs[first + row], scratch[0, row], layers[0].inputs)
        for depth in range(len(layers)):
            layer, values, results = layers[depth], scratch[depth % 2], scratch[1 - depth % 2]
            if layer.activation == _GRU:
                _gru(layer, values, memory, rows[first : first + count], scratch, results)
                continue
            dense(layer.weights, values, layer.inputs, layer.units, count, results)
            for row in range(count):
                _activate(layer.activation, results[row], layer.units)
        for row in range(count):
            _copy(scratch[len(layers) % 2, row], out[first + row], out.shape[1])


_forward = kernel(forward)


@inline
def _copy(source: Array, target: Array, size: int) -> None:
    for i in range(size):
        target[i] = source[i]


@inline
def _activate(activation: int, values: Array, units: int) -> None:
    if activation == _TANH:
        for i in range(units):
            values[i] = _tanh(values[i])
    elif activation == _RELU:
        for i in range(units):
            values[i] = _ZERO if values[i] < 0 else values[i]


@inline
def _tanh(value: Any) -> Any:
    """Unlike the C library's tanh, this lets a loop use vector instructions.

    Seven terms of Lambert's continued fraction give the tanh of half the value, to the precision of
    a float32. The double-angle formula then gives the result.
    """
    value = _TANH_LIMIT if value > _TANH_LIMIT else -_TANH_LIMIT if value < -_TANH_LIMIT else value
    half = _HALF * value
    top, bottom = half * _cubic(_NUMERATOR, half * half), _cubic(_DENOMINATOR, half * half)
    return (top + top) * bottom / (top * top + bottom * bottom)


@inline
def _cubic(coefficients: tuple[Any, ...], x: Any) -> Any:
    return coefficients[0] + x * (coefficients[1] + x * (coefficients[2] + x * coefficients[3]))


@noinline
def _gru(
    layer: PackedLayer, inputs: Array, memory: Array, rows: Array, scratch: Array, out: Array
) -> None:
    """The weights have columns for the reset gate, the update gate and the candidate state."""
    units, start = layer.units, memory.shape[1] - layer.units
    for row in range(len(rows)):
        _copy(memory[rows[row]][start:], scratch[_STATE, row], units)
    dense(layer.weights, inputs, layer.inputs, 3 * units, len(rows), out)
    dense(layer.state_weights, scratch[_STATE], units, 3 * units, len(rows), scratch[_FROM_STATE])
    for row in range(len(rows)):
        gates, from_state, state = out[row], scratch[_FROM_STATE, row], memory[rows[row]][start:]
        for i in range(2 * units):
            gates[i] = _HALF + _HALF * _tanh(_HALF * (gates[i] + from_state[i]))
        for i in range(units):
            update, last = gates[unsigned(units + i)], unsigned(2 * units + i)
            candidate = _tanh(gates[last] + gates[i] * from_state[last])
            state[i] = candidate + update * (state[i] - candidate)
        _copy(state, gates, units)


@inline
def scale(values: Any, means: Any, spreads: Any, clip: float) -> Any:
    return np.minimum(np.maximum((values - means) / spreads, -clip), clip)


@functools.cache
def random_bits_address() -> int:
    """Return the address of NumPy's C function that takes 64 bits from a default generator."""
    function = np.random.default_rng().bit_generator.ctypes.next_uint64
    return int(ctypes.cast(function, ctypes.c_void_p).value or 0)


def choose(outputs: Array, choices: tuple[int, ...], generators: Array, rows: Array) -> Array:
    """Return an action for each row of `outputs`. Empty `choices` mean continuous actions."""
    actions = np.empty((len(outputs), len(choices) or outputs.shape[1]))
    sizes, rows = np.array(choices, np.int64), np.array(rows, np.int64)
    _write_actions(outputs, sizes, random_bits_address(), generators, rows, actions)
    return actions.astype(np.int64 if choices else np.float32)


@noinline
def write_actions(
    outputs: Array, choices: Array, random_bits: int, generators: Array, rows: Array, out: Array
) -> None:
    """`generators` has the address of each env's generator, or is empty for a greedy policy."""
    for row in range(len(rows)):
        values, first = outputs[row], 0
        for i in range(0 if len(choices) else len(values)):
            out[row, i] = -1 if values[i] < -1 else 1 if values[i] > 1 else values[i]
        for head in range(len(choices)):
            best, out[row, head] = -math.inf, 0
            for choice in range(choices[head]):
                logit = np.float64(values[first + choice])
                if len(generators):  # The argmax under Gumbel noise samples the softmax.
                    bits = unsigned(call_at(random_bits, generators[rows[row]]))
                    logit -= math.log(-math.log(1 - np.int64(bits >> unsigned(11)) * 2.0**-53))
                if logit > best:
                    best, out[row, head] = logit, choice
            first += choices[head]


_write_actions = kernel(write_actions)
