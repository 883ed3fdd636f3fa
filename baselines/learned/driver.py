"""Plays a weight file's network in a batch of envs, from Python or from inside a kernel."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numba
import numpy as np
from gymnasium import spaces

from baselines.learned import inference
from baselines.learned.network import Network
from baselines.learned.simd import TILE
from baselines.policy import policy_generator
from gym_gridwar.compiled.jit import c_function
from gym_gridwar.compiled.pointers import array_at
from gym_gridwar.compiled.records import Array, Float64, Int64, record_dtype
from gym_gridwar.policies.compiled_driver import (
    MAX_REQUEST,
    REQUEST,
    CompiledDriver,
    CompiledForm,
    Request,
)
from gym_gridwar.policies.signature import signature_of
from gym_gridwar.policies.wrappers import normalizer_of
from gym_gridwar.utils.checks import to_array

_FLOAT32, _FLOAT64, _INT64 = map(np.dtype, (np.float32, np.float64, np.int64))


class NetworkDriver(CompiledDriver):
    """Holds each row's hidden state, and its random generator if the policy is stochastic."""

    _normalizer: Any = None

    def __init__(self, policy: Any, env: Any, num_rows: int) -> None:
        self._policy, network, signature = policy, policy.network, signature_of(env)
        env_layout = signature.layout or network.layout
        self._shapes = {network.input_shape, network.wrapped_shape or (env_layout.size,)}
        self._env_size, self._env_action_space = env_layout.size, signature.action_space
        if "NormalizeObservation" in network.wrappers:
            self._normalizer = normalizer_of(env)
        self._hidden = np.zeros((num_rows, network.memory_size), np.float32)
        self._generators: dict[int, np.random.Generator] = {}
        self._addresses = np.zeros(num_rows, np.int64)  # Those of the generators, or 0.
        self._compiled: tuple[Any, ...] = None, None  # A network, its form, and the form's arrays.
        self.needs_begin = policy.has_memory or network.samples

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_addresses": 0 * self._addresses, "_compiled": (None, None)}

    def begin(self, rows: Array, seeds: Sequence[int]) -> None:
        self._hidden[rows] = 0
        if self._policy.network.samples:
            for row, seed in zip(rows.tolist(), seeds, strict=True):
                self._set_generator(row, policy_generator(seed))

    def act(self, rows: Array, observations: Any) -> Array:
        if not self._policy.has_memory:
            return self.choose(rows, to_array(observations), None)
        hidden = self._hidden[rows]
        actions = self.choose(rows, to_array(observations), hidden)
        self._hidden[rows] = hidden
        return actions

    def choose(self, rows: Array, observations: Array, hidden: Any, greedy: bool = False) -> Array:
        """Return the actions for `observations`, and update the `hidden` state in place."""
        network, size = self._policy.network, math.prod(observations.shape[1:])
        if observations.shape[1:] not in self._shapes:
            raise ValueError(
                f"observation: found shape {observations.shape[1:]}; "
                f"{self._policy.name} reads a layout of {network.input_size} values"
            )
        if wrapper := self._normalizer:  # The network scales by the statistics of its training.
            statistics = wrapper.obs_rms
            observations = (
                observations * np.sqrt(statistics.var + wrapper.epsilon) + statistics.mean
            )
        inputs = observations.reshape(len(rows), size)[:, : network.input_size]
        outputs = network.outputs(inputs, self.batch_invariant, hidden)
        samples = network.samples and not greedy
        generators = self._addresses_for(rows) if samples else self._addresses[:0]
        actions = inference.choose(outputs, network.choices, generators, rows)
        return actions[:, 0] if len(network.choices) == 1 else actions

    def compiled_form(self) -> CompiledForm | None:
        if self._compiled[0] is not (network := self._policy.network):
            fits = (
                action_space_of(network) == self._env_action_space
                and network.input_size <= self._env_size
                and network.memory_size == self._hidden.shape[1]
            )
            needs_python = network.encoder or network.masked or network.wrappers
            form = self._compile(network) if fits and not needs_python else (None,)
            self._compiled = network, *form
        return self._compiled[1]  # type: ignore[no-any-return]

    def _compile(self, network: Network) -> tuple[Any, ...]:
        """Return the form, followed by the arrays that it points to."""
        packed, context = network.packed_layers, np.zeros(1, _CONTEXT)
        arrays = {
            "layers": packed.records,
            "scratch": packed.new_scratch(),
            "outputs": np.zeros((MAX_REQUEST, network.layers[-1].units), np.float32),
            "choices": np.array(network.choices, np.int64),
            "hidden": self._hidden,
        }
        if network.samples:
            arrays["generators"] = self._addresses_for(np.arange(len(self._hidden)))
        if network.scaling:
            arrays["scaling"], context["clip"] = np.array(network.scaling[:2]), network.scaling.clip
        for name, array in arrays.items():
            context[name] = array.ctypes.data
        context["depth"], context["width"] = len(packed.records), packed.width
        context["num_rows"], context["memory_size"] = self._hidden.shape
        context["heads"] = len(network.choices)
        context["random_bits"] = inference.random_bits_address()
        return CompiledForm(_entry_point().address, context.ctypes.data), context, arrays

    def get_state(self) -> dict[int, Any]:
        """A row's state is its hidden state as a batch of one, and the state of its generator."""
        is_recurrent, samples = self._policy.has_memory, self._policy.network.samples
        return {
            row: (
                self._hidden[[row]].tolist() if is_recurrent else None,
                self._generator(row).bit_generator.state if samples else None,
            )
            for row in range(len(self._hidden))
            if is_recurrent or samples
        }

    def set_state(self, states: Mapping[int, Any]) -> None:
        if self._policy.has_memory or self._policy.network.samples:
            for row, (hidden, generator_state) in states.items():
                self._hidden[row] = 0 if hidden is None else hidden[0]
                if generator_state:
                    self._generator(row).bit_generator.state = generator_state

    def _generator(self, row: int) -> np.random.Generator:
        if not self._addresses[row]:  # No episode has begun in this row yet, or this is a copy.
            self._set_generator(row, self._generators.get(row) or policy_generator(row))
        return self._generators[row]

    def _set_generator(self, row: int, generator: np.random.Generator) -> None:
        self._generators[row] = generator
        self._addresses[row] = generator.bit_generator.ctypes.state_address

    def _addresses_for(self, rows: Array) -> Array:
        """Return the addresses of all generators, among which are those of `rows`."""
        for row in rows[self._addresses[rows] == 0].tolist():
            self._generator(row)
        return self._addresses


def action_space_of(network: Network) -> spaces.Space[Any]:
    if len(network.choices) == 1:
        return spaces.Discrete(network.choices[0])
    if network.choices:
        return spaces.MultiDiscrete(list(network.choices))
    return spaces.Box(-1, 1, (network.layers[-1].units,))


class _Context(Protocol):
    """The addresses of a driver's arrays, and then their sizes. An absent array has address 0."""

    layers: Int64
    scratch: Int64
    outputs: Int64
    choices: Int64
    hidden: Int64
    generators: Int64
    scaling: Int64
    random_bits: Int64
    depth: Int64
    width: Int64
    heads: Int64
    num_rows: Int64
    memory_size: Int64
    clip: Float64


_CONTEXT = record_dtype(_Context)


@functools.cache  # The cache also keeps the compiled code alive.
def _entry_point() -> Any:
    records = map(numba.from_dtype, (_CONTEXT, REQUEST))
    return c_function(_act, numba.int64(*records), "baselines")


def _act(context: _Context, request: Request) -> int:
    count, layers = request.count, array_at(context.layers, (context.depth,), inference.LAYER)
    rows = array_at(request.rows, (count,), _INT64)
    inputs = array_at(request.observations, (count, request.observation_size), _FLOAT32)
    scaling = array_at(context.scaling, (2, layers[0].inputs), _FLOAT64)
    for row in range(count if context.scaling else 0):
        for i in range(scaling.shape[1]):
            inputs[row, i] = inference.scale(
                inputs[row, i], scaling[0, i], scaling[1, i], context.clip
            )
    hidden = array_at(context.hidden, (context.num_rows, context.memory_size), _FLOAT32)
    scratch = array_at(context.scratch, (inference.SCRATCH_TILES, TILE, context.width), _FLOAT32)
    outputs = array_at(context.outputs, (count, layers[-1].units), _FLOAT32)
    inference.forward(layers, inputs, hidden, rows, scratch, outputs)
    generators = array_at(
        context.generators, (context.num_rows * (context.generators != 0),), _INT64
    )
    choices = array_at(context.choices, (context.heads,), _INT64)
    actions = array_at(request.actions, (count, request.action_size), _FLOAT64)
    inference.write_actions(outputs, choices, context.random_bits, generators, rows, actions)
    return 0
