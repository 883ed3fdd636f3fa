"""A policy as plain arrays, and its file: an .npz with no pickle in it."""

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

FORMAT = 2  # A network that needs nothing of it is written in format 1.
GRU = "gru"  # In place of an activation, it marks the layer that is the memory.
ACTIVATIONS: Mapping[str, Callable[[Array], Array]] = {
    "identity": lambda values: values,
    "tanh": np.tanh,
    "relu": lambda values: np.maximum(values, 0),
}
_MAX_BYTES = 256 << 20
_SINGLE_THREAD_PRODUCTS = 2**16  # Multiplications, which no BLAS shares between threads.


class Layer(NamedTuple):
    """A GRU has rows for its inputs and then its state, and columns for its three gates."""

    weights: Array  # Inputs by outputs.
    biases: Array
    activation: str

    @property
    def units(self) -> int:
        return len(self.biases) // (3 if self.activation == GRU else 1)


class InputScaling(NamedTuple):
    """VecNormalize's: a value less its mean, over its spread, held within `clip` of 0."""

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
    scaling: InputScaling | None = None
    masked: StrictBool = False
    samples: StrictBool = False


@dataclass(frozen=True, eq=False)
class Network:
    """`choices` is how many values each discrete action has; empty for continuous actions."""

    layers: tuple[Layer, ...]
    layout: Layout
    choices: tuple[int, ...] = ()
    lock_radar: bool = False  # The options of the tank env in which it learned.
    frame_skip: int = 1
    training: Mapping[str, Any] = field(default_factory=dict)
    scaling: InputScaling | None = None
    masked: bool = False  # Whether the vehicle's action masks apply.
    samples: bool = False  # Whether it draws its choices, rather than taking the best.

    def __post_init__(self) -> None:
        check_bool("lock_radar", self.lock_radar)
        check_int("frame_skip", self.frame_skip, 1, 10**9)
        size = self.layout.size
        if self.scaling and not len(self.scaling.means) == len(self.scaling.spreads) == size:
            raise ValueError(f"scaling: it is not for {size} inputs")
        if self.masked and not (begins_with(self.layout, SENSORS) and len(self.choices) == 1):
            raise ValueError("cannot store action masks other than the vehicle's")
        if self.samples and not self.choices:
            raise ValueError("samples: only discrete actions can be drawn")
        if sum(layer.activation == GRU for layer in self.layers) > 1:
            raise ValueError(f"layers: only one may be a {GRU}")
        for index, (weights, biases, activation) in enumerate(self.layers):
            if activation not in (*ACTIVATIONS, GRU):
                names = ", ".join([*ACTIVATIONS, GRU])
                raise ValueError(
                    f"layer {index}: unknown activation {short_repr(activation)}; use {names}"
                )
            units = biases.ndim and self.layers[index].units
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

    def outputs(self, observations: Array, apart: bool = False, memory: Any = None) -> Array:
        """BLAS rounds a row by the size of its batch. `apart` is slower, and gives each its own.

        A recurrent net needs `memory`, with a row for each observation, and changes it.
        """

        def product(rows: Array, weights: Array) -> Any:
            return (rows[:, None] @ weights)[:, 0] if apart else rows @ weights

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
                    memory[:] = values = _gru_step(
                        values, product(memory, weights[inputs:]), memory
                    )
                else:
                    values = ACTIVATIONS[activation](values)
        if self.masked:  # The sensors show all that the mask depends on.
            ahead = self.layout.split(observations)["terrain"][:, 1].argmax(axis=1)
            values[:, Action.FORWARD] = np.where(
                is_passable(ahead), values[:, Action.FORWARD], -np.inf
            )
        return values

    def save(self, path: PathLike) -> None:
        header: dict[str, Any] = {"format": FORMAT} | {
            each.name: getattr(self, each.name) for each in fields(self)
        }
        header["layout"] = [*self.layout.shapes.items()]
        header["activations"] = [layer.activation for layer in header.pop("layers")]
        if not (self.scaling or self.masked or self.samples or self.memory_size):
            del header["scaling"], header["masked"], header["samples"]
            header["format"] = 1
        arrays: dict[str, Any] = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
        for index, layer in enumerate(self.layers):
            arrays |= {f"weights_{index}": layer.weights, f"biases_{index}": layer.biases}
        with atomic_write(path) as file:
            np.savez_compressed(file, **arrays)


def _gru_step(from_input: Array, from_state: Array, memory: Array) -> Array:
    """A GRU's next state, from what its inputs and its state give the gates."""
    units = memory.shape[1]
    gates = 0.5 + 0.5 * np.tanh(0.5 * (from_input[:, : 2 * units] + from_state[:, : 2 * units]))
    candidate = np.tanh(from_input[:, 2 * units :] + gates[:, :units] * from_state[:, 2 * units :])
    state: Array = candidate + gates[:, units:] * (memory - candidate)
    return state


def _single_blas_thread(products: int) -> AbstractContextManager[object]:
    """One thread. Others would spin while the game steps, and stall it on a busy machine."""
    return nullcontext() if products <= _SINGLE_THREAD_PRODUCTS else _blas().limit(limits=1)


@functools.cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def choices_in(space: gym.Space[Any]) -> tuple[int, ...]:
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


_LOAD_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError),
    *(KeyError, TypeError, tokenize.TokenError, SyntaxError, AttributeError, MemoryError),
)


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
