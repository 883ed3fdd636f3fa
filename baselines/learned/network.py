"""A policy network as NumPy arrays, and its weight file, which is an .npz without pickles."""

import functools
import json
import math
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Annotated, Any, NamedTuple

import gymnasium as gym
import numpy as np
from pydantic import Field, StrictBool

from baselines.learned.inference import ACTIVATIONS, GRU, PackedLayers, scale
from gym_gridwar.compiled.records import Array
from gym_gridwar.layout import Layout
from gym_gridwar.mission.agent.sensors import SENSORS
from gym_gridwar.mission.constants import Action
from gym_gridwar.mission.rules import is_passable
from gym_gridwar.policies.signature import begins_with
from gym_gridwar.utils.checks import check_bool, check_int, short_repr
from gym_gridwar.utils.extras import require
from gym_gridwar.utils.files import PathLike, atomic_write, expand_path, parse_json
from gym_gridwar.utils.schema import BoundedFloat, BoundedInt, validate

FORMAT = 3
_TRAINER_ARRAYS = "value_weights", "value_bias", "reward_scale", "log_std", "shortcut_weights"
_MAX_BYTES = 256 << 20
_LOAD_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError),
    *(LookupError, TypeError, tokenize.TokenError, SyntaxError, AttributeError, MemoryError),
)


class Layer(NamedTuple):
    """A dense layer, or a GRU with rows for its inputs and its state, and columns for 3 gates."""

    weights: Array  # Inputs by outputs.
    biases: Array
    activation: str

    @property
    def units(self) -> int:
        return len(self.biases) // (3 if self.activation == GRU else 1)


class Encoder(NamedTuple):
    """A user's PyTorch module, as the graph of `graph.trace` and the arrays that it reads."""

    graph: dict[str, Any]
    arrays: tuple[Array, ...]

    @property
    def state_size(self) -> int:
        return check_int("encoder, state_size", self.graph["state_size"], 0, 2**20)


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
    # Format 2 lacks the remaining keys.
    encoder: dict[str, Any] | None = None
    wrappers: tuple[str, ...] = ()
    wrapped_shape: tuple[Annotated[BoundedInt, Field(ge=1)], ...] | None = None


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
    encoder: Encoder | None = None  # It comes before the layers.
    wrappers: tuple[str, ...] = ()  # The names of the wrapper classes that it cannot play without.
    wrapped_shape: tuple[int, ...] | None = None  # The shape of an observation through them.
    # What only training needs: the value head, its reward scale, and a Gaussian policy's log_std.
    trainer_arrays: Mapping[str, Array] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_bool("lock_radar", self.lock_radar)
        check_int("frame_skip", self.frame_skip, 1, 10**9)
        size = self.input_size
        if self.scaling and not len(self.scaling.means) == len(self.scaling.spreads) == size:
            raise ValueError(f"scaling: the means and spreads are not for {size} inputs")
        if self.masked and not (begins_with(self.layout, SENSORS) and len(self.choices) == 1):
            raise ValueError("cannot store action masks other than the vehicle's")
        if self.samples and not self.choices:
            raise ValueError("samples: only discrete actions can be sampled")
        if sum(layer.activation == GRU for layer in self.layers) > 1:
            raise ValueError(f"layers: only one may be a {GRU}")
        if self.encoder:
            size = self.encoder.graph["features"]
            if any(np.isnan(array).any() for array in self.encoder.arrays):
                raise ValueError("encoder: it holds NaN")
        for index, (weights, biases, activation) in enumerate(self.layers):
            if activation not in ACTIVATIONS:
                names = ", ".join(ACTIVATIONS)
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
        shapes = {"value_weights": self.layers[-1].weights.shape[:1], "log_std": (size,)}
        for name, array in self.trainer_arrays.items():
            shapes["shortcut_weights"] = (array.size,)  # The trainer knows how many there are.
            if array.shape != shapes.get(name, (1,)) or not np.isfinite(array).all():
                raise ValueError(f"{name}: it does not fit the layers, or holds NaN or infinity")

    @property
    def input_shape(self) -> tuple[int, ...]:
        return self.wrapped_shape or (self.layout.size,)

    @property
    def input_size(self) -> int:
        return math.prod(self.input_shape)

    @functools.cached_property
    def _encoder_module(self) -> Any:
        require("train", "torch")
        from baselines.learned.graph import GraphModule

        return self.encoder and GraphModule(*self.encoder)

    def __getstate__(self) -> dict[str, Any]:
        return {member.name: getattr(self, member.name) for member in fields(self)}  # No caches.

    @functools.cached_property
    def packed_layers(self) -> PackedLayers:
        return PackedLayers(self.layers)

    @functools.cached_property
    def memory_size(self) -> int:
        """The size of the hidden state, which is the encoder's followed by the GRU's."""
        gru_size = sum(layer.units for layer in self.layers if layer.activation == GRU)
        return gru_size + (self.encoder.state_size if self.encoder else 0)

    def outputs(
        self, observations: Array, batch_invariant: bool = False, memory: Any = None
    ) -> Array:
        """Return the last layer's outputs for a batch of flat observations.

        A recurrent network needs `memory`, with a row for each observation, and updates it in
        place. `batch_invariant` asks that an encoder, like the layers, give a row the same result
        in any batch.
        """
        values, size = observations.astype(np.float32, copy=False), self.memory_size
        if not size:
            memory = np.empty((len(values), 0), np.float32)
        elif (memory.shape, memory.dtype) != ((len(values), size), np.float32):
            raise ValueError(f"state: use a float32 array of shape ({len(values)}, {size})")
        if self.scaling:
            values = scale(values, *self.scaling).astype(np.float32)
        if self.encoder:
            state = memory[:, : self.encoder.state_size] if self.encoder.state_size else None
            shaped = values.reshape(-1, *self.input_shape)
            values = self._encoder_module.features(shaped, state, batch_invariant)
        values = self.packed_layers.outputs(values, memory)
        if self.masked:
            values[self.masked_actions(observations)] = -np.inf
        return values

    def masked_actions(self, observations: Array) -> Array:
        """Return which of the vehicle's actions are not allowed. The sensors alone show it."""
        ahead = self.layout.split(observations)["terrain"][:, 1].argmax(axis=1)
        masked = np.zeros((len(observations), self.choices[0]), np.bool_)
        masked[:, Action.FORWARD] = np.logical_not(is_passable(ahead))
        return masked

    def save(self, path: PathLike) -> None:
        header = {member.name: getattr(self, member.name) for member in fields(self)}
        header["format"] = FORMAT
        header["layout"] = [*self.layout.shapes.items()]
        header["activations"] = [layer.activation for layer in header.pop("layers")]
        arrays: dict[str, Any] = {**header.pop("trainer_arrays")}
        if self.encoder:
            header["encoder"] = self.encoder.graph
            arrays |= {f"encoder_{index}": array for index, array in enumerate(self.encoder.arrays)}
        arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
        for index, layer in enumerate(self.layers):
            arrays |= {f"weights_{index}": layer.weights, f"biases_{index}": layer.biases}
        with atomic_write(path) as file:
            np.savez_compressed(file, **arrays)


def choices_in(space: gym.Space[Any]) -> tuple[int, ...]:
    """Return the size of each discrete action in `space`, or () for continuous actions."""
    if isinstance(space, gym.spaces.Discrete):
        return (int(space.n),)
    if isinstance(space, gym.spaces.MultiDiscrete):
        return tuple(space.nvec.tolist())
    bounds = {*space.low.flat, *space.high.flat} if isinstance(space, gym.spaces.Box) else set()
    if bounds in ({-1, 1}, {-np.inf, np.inf}):  # `ClipAction` has no bounds.
        return ()
    raise ValueError(
        f"cannot translate the action space {space}; use discrete actions, or a Box from -1 to 1"
    )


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
    header["trainer_arrays"] = {name: floats(name) for name in _TRAINER_ARRAYS if name in unread}
    if graph := header["encoder"]:
        indices = range(len(graph["trainable"]))
        header["encoder"] = Encoder(graph, tuple(unread.pop(f"encoder_{i}") for i in indices))
    if unused := unread.keys() - {"header"}:
        raise ValueError(f"no layer in the header accounts for the array {short_repr(max(unused))}")
    network = Network(layers, Layout(dict(header.pop("layout"))), **header)
    if network.encoder:  # Only running a graph shows that it is sound.
        observations = np.zeros((1, network.input_size), np.float32)
        network.outputs(observations, memory=np.zeros((1, network.memory_size), np.float32))
    return network
