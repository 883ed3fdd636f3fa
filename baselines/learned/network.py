"""A policy network as NumPy arrays, and its weight file, which is an .npz without pickles."""

import functools
import json
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, fields
from typing import Annotated, Any, NamedTuple

import gymnasium as gym
import numpy as np
from pydantic import Field, StrictBool
from threadpoolctl import ThreadpoolController

from gym_gridwar.compiled.records import Array
from gym_gridwar.layout import Layout
from gym_gridwar.mission.agent.sensors import SENSORS
from gym_gridwar.mission.constants import Action
from gym_gridwar.mission.rules import is_passable
from gym_gridwar.policies.signature import begins_with
from gym_gridwar.utils.checks import check_bool, check_int, short_repr
from gym_gridwar.utils.files import PathLike, atomic_write, expand_path, parse_json
from gym_gridwar.utils.schema import BoundedFloat, BoundedInt, validate

FORMAT = 2
GRU = "gru"  # This takes the place of an activation to mark the recurrent layer.
ACTIVATIONS: Mapping[str, Callable[[Array], Array]] = {
    "identity": lambda values: values,
    "tanh": np.tanh,
    "relu": lambda values: np.maximum(values, 0),
}
_MAX_BYTES = 256 << 20
_SINGLE_THREAD_PRODUCTS = 2**16  # No BLAS uses threads for so few multiplications.
_LOAD_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError),
    *(KeyError, TypeError, tokenize.TokenError, SyntaxError, AttributeError, MemoryError),
)


class Layer(NamedTuple):
    """A dense layer, or a GRU with rows for its inputs and its state, and columns for 3 gates."""

    weights: Array  # Inputs by outputs.
    biases: Array
    activation: str

    @property
    def units(self) -> int:
        return len(self.biases) // (3 if self.activation == GRU else 1)


class InputScaling(NamedTuple):
    """VecNormalize's scaling: `(observation - means) / spreads`, clipped to within `clip` of 0."""

    means: list[BoundedFloat]
    spreads: list[Annotated[BoundedFloat, Field(gt=0)]]
    clip: Annotated[float, Field(gt=0)]


@dataclass
class _Header:
    layout: list[tuple[str, tuple[Annotated[BoundedInt, Field(ge=0)], ...]]]
    activations: list[str]
    choices: tuple[Annotated[BoundedInt, Field(ge=1)], ...]
    lock_radar: StrictBool
    frame_skip: BoundedInt
    training: dict[str, Any]
    # Format 1 lacks the remaining keys.
    scaling: InputScaling | None = None
    masked: StrictBool = False
    samples: StrictBool = False


@dataclass(frozen=True, eq=False)
class Network:
    """A policy's layers, with what is needed to feed them observations and read their outputs."""

    layers: tuple[Layer, ...]
    layout: Layout
    choices: tuple[int, ...] = ()  # The size of each discrete action; empty for continuous ones.
    lock_radar: bool = False  # This and `frame_skip` are the tank env's options in training.
    frame_skip: int = 1
    training: Mapping[str, Any] = field(default_factory=dict)
    scaling: InputScaling | None = None
    masked: bool = False  # Whether the vehicle's action masks apply.
    samples: bool = False  # Whether the policy samples its actions, rather than acting greedily.

    def __post_init__(self) -> None:
        check_bool("lock_radar", self.lock_radar)
        check_int("frame_skip", self.frame_skip, 1, 10**9)
        size = self.layout.size
        if self.scaling and not len(self.scaling.means) == len(self.scaling.spreads) == size:
            raise ValueError(f"scaling: the means and spreads are not for {size} inputs")
        if self.masked and not (begins_with(self.layout, SENSORS) and len(self.choices) == 1):
            raise ValueError("cannot store action masks other than the vehicle's")
        if self.samples and not self.choices:
            raise ValueError("samples: only discrete actions can be sampled")
        if sum(layer.activation == GRU for layer in self.layers) > 1:
            raise ValueError(f"layers: only one may be a {GRU}")
        for index, (weights, biases, activation) in enumerate(self.layers):
            if activation not in (*ACTIVATIONS, GRU):
                names = ", ".join([*ACTIVATIONS, GRU])
                raise ValueError(
                    f"layer {index}: unknown activation {short_repr(activation)}; use {names}"
                )
            units = self.layers[index].units if biases.ndim else 0
            shape = (size + units, 3 * units) if activation == GRU else (size, units)
            if weights.shape != shape or biases.shape != shape[1:]:
                raise ValueError(
                    f"layer {index}: weights {weights.shape} and biases {biases.shape} "
                    f"do not fit {size} inputs"
                )
            if not (np.isfinite(weights).all() and np.isfinite(biases).all()):
                raise ValueError(f"layer {index}: it holds NaN or infinity")
            size = units
        expected = sum(self.choices) or size
        if not self.layers or expected != size:
            raise ValueError(f"layers: they give {size} outputs for {expected} choices")

    @functools.cached_property
    def _max_weights(self) -> int:
        return max(layer.weights.size for layer in self.layers)

    @functools.cached_property
    def memory_size(self) -> int:
        return sum(layer.units for layer in self.layers if layer.activation == GRU)

    def outputs(
        self, observations: Array, batch_invariant: bool = False, memory: Any = None
    ) -> Array:
        """Return the last layer's outputs for a batch of observations.

        BLAS rounds by the size of the batch. `batch_invariant` multiplies row by row, which is
        slower, so that a row's result is the same in any batch. A recurrent network needs `memory`,
        with a row for each observation, and updates it in place.
        """

        def product(rows: Array, weights: Array) -> Any:
            return (rows[:, None] @ weights)[:, 0] if batch_invariant else rows @ weights

        values = observations
        if self.scaling:
            means, spreads, clip = self.scaling
            values = np.clip((values - means) / spreads, -clip, clip).astype(np.float32)
        with _single_blas_thread(len(values) * self._max_weights):
            for weights, biases, activation in self.layers:
                inputs = values.shape[1]
                values = product(values, weights[:inputs])
                values += biases
                if activation == GRU:
                    from_state = product(memory, weights[inputs:])
                    memory[:] = values = _gru_step(values, from_state, memory)
                else:
                    values = ACTIVATIONS[activation](values)
        if self.masked:  # The mask follows from the sensors alone.
            ahead = self.layout.split(observations)["terrain"][:, 1].argmax(axis=1)
            values[~is_passable(ahead), Action.FORWARD] = -np.inf
        return values

    def save(self, path: PathLike) -> None:
        header = {member.name: getattr(self, member.name) for member in fields(self)}
        header["format"] = FORMAT
        header["layout"] = [*self.layout.shapes.items()]
        header["activations"] = [layer.activation for layer in header.pop("layers")]
        arrays: dict[str, Any] = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
        for index, layer in enumerate(self.layers):
            arrays |= {f"weights_{index}": layer.weights, f"biases_{index}": layer.biases}
        with atomic_write(path) as file:
            np.savez_compressed(file, **arrays)


def _gru_step(from_input: Array, from_state: Array, memory: Array) -> Array:
    """Return a GRU's next state, given the projections of its input and its current state."""
    units = memory.shape[1]
    gates = 0.5 + 0.5 * np.tanh(0.5 * (from_input[:, : 2 * units] + from_state[:, : 2 * units]))
    candidate = np.tanh(from_input[:, 2 * units :] + gates[:, :units] * from_state[:, 2 * units :])
    state: Array = candidate + gates[:, units:] * (memory - candidate)
    return state


def _single_blas_thread(products: int) -> AbstractContextManager[object]:
    """Limit BLAS to one thread. Idle threads spin, which stalls the envs on a busy machine."""
    return nullcontext() if products <= _SINGLE_THREAD_PRODUCTS else _blas().limit(limits=1)


@functools.cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def choices_in(space: gym.Space[Any]) -> tuple[int, ...]:
    """Return the size of each discrete action in `space`, or () for continuous actions."""
    if isinstance(space, gym.spaces.Discrete):
        return (int(space.n),)
    if isinstance(space, gym.spaces.MultiDiscrete):
        return tuple(space.nvec.tolist())
    if isinstance(space, gym.spaces.Box) and (space.low == -1).all() and (space.high == 1).all():
        return ()
    raise ValueError(f"cannot translate the action space {space}")


def load_network(path: PathLike) -> Network:
    try:
        with expand_path(path).open("rb") as file:
            if sum(entry.file_size for entry in zipfile.ZipFile(file).infolist()) > _MAX_BYTES:
                raise ValueError(f"it unpacks to more than {_MAX_BYTES >> 20} MiB")
            file.seek(0)
            return _from_arrays(np.load(file, allow_pickle=False))
    except OSError as error:
        raise ValueError(f"{path}: cannot read the file: {error.strerror or error}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    except _LOAD_ERRORS as error:
        raise ValueError(f"{path}: damaged, or not a weight file ({short_repr(error)})") from None


def _from_arrays(arrays: Any) -> Network:
    stored = parse_json("header", arrays["header"].tobytes().decode(), FORMAT)
    header, unread = vars(validate("header", _Header, stored)), {**arrays}

    def floats(name: str) -> Any:
        return unread.pop(name).astype(np.float32, casting="same_kind")

    layers = tuple(
        Layer(floats(f"weights_{index}"), floats(f"biases_{index}"), activation)
        for index, activation in enumerate(header.pop("activations"))
    )
    if unused := unread.keys() - {"header"}:
        raise ValueError(f"no layer in the header accounts for the array {short_repr(max(unused))}")
    return Network(layers, Layout(dict(header.pop("layout"))), **header)
