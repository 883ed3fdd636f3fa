"""A feed-forward policy as plain arrays, and its file: an .npz with no pickle in it."""

import json
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from gym_gridwar._util.checks import flag, shown, whole_number
from gym_gridwar._util.files import PathLike, parse_json, replacing
from gym_gridwar.compiled.records import Array
from gym_gridwar.layout import Layout

FORMAT = 1
ACTIVATIONS: Mapping[str, Callable[[Array], Array]] = {
    "identity": lambda values: values,
    "tanh": np.tanh,
    "relu": lambda values: np.maximum(values, 0),
}
_MAX_BYTES = 256 << 20


class Layer(NamedTuple):
    weights: Array  # Inputs by outputs.
    biases: Array
    activation: str


@dataclass(frozen=True, eq=False)
class Network:
    """`choices` is how many values each discrete action has; empty for continuous actions."""

    layers: tuple[Layer, ...]
    layout: Layout
    choices: tuple[int, ...] = ()
    lock_radar: bool = False  # The options of the tank env in which it learned.
    frame_skip: int = 1
    training: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        flag("lock_radar", self.lock_radar)
        whole_number("frame_skip", self.frame_skip, 1, 10**9)
        size = self.layout.size
        for index, (weights, biases, activation) in enumerate(self.layers):
            if activation not in ACTIVATIONS:
                known = ", ".join(ACTIVATIONS)
                raise ValueError(
                    f"layer {index}: unknown activation {shown(activation)}; use {known}"
                )
            if biases.ndim != 1 or weights.shape != (size, len(biases)):
                raise ValueError(
                    f"layer {index}: weights {weights.shape} and biases {biases.shape} "
                    f"do not fit {size} inputs"
                )
            if not (np.isfinite(weights).all() and np.isfinite(biases).all()):
                raise ValueError(f"layer {index}: it holds NaN or infinity")
            size = len(biases)
        wanted = sum(whole_number("choices", count, 1) for count in self.choices) or size
        if not self.layers or wanted != size:
            raise ValueError(f"layers: they give {size} outputs for {wanted} choices")

    def outputs(self, observations: Array) -> Array:
        for weights, biases, activation in self.layers:
            observations = ACTIVATIONS[activation](observations @ weights + biases)
        return observations

    def save(self, path: PathLike) -> None:
        header = {
            "format": FORMAT,
            "layout": [*self.layout.shapes.items()],
            "activations": [layer.activation for layer in self.layers],
            **{
                key: getattr(self, key)
                for key in ("choices", "lock_radar", "frame_skip", "training")
            },
        }
        arrays: dict[str, Any] = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
        for index, layer in enumerate(self.layers):
            arrays |= {f"weights_{index}": layer.weights, f"biases_{index}": layer.biases}
        with replacing(path) as file:
            np.savez_compressed(file, **arrays)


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
        with Path(path).open("rb") as file:
            if sum(entry.file_size for entry in zipfile.ZipFile(file).infolist()) > _MAX_BYTES:
                raise ValueError(f"it unpacks to more than {_MAX_BYTES >> 20} MiB")
            file.seek(0)
            return _network_of(np.load(file, allow_pickle=False))
    except OSError as error:
        raise ValueError(f"{path}: cannot read the file: {error.strerror or error}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    except _DAMAGE as error:
        raise ValueError(f"{path}: damaged, or not a weight file ({shown(error)})") from None


_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError),
    *(KeyError, TypeError, tokenize.TokenError, SyntaxError, AttributeError, MemoryError),
)


def _network_of(arrays: Any) -> Network:
    header = parse_json("header", arrays["header"].tobytes().decode(), FORMAT)

    def floats(name: str) -> Array:
        values: Array = arrays[name].astype(np.float32, casting="same_kind")
        return values

    layers = (
        Layer(floats(f"weights_{index}"), floats(f"biases_{index}"), activation)
        for index, activation in enumerate(header["activations"])
    )
    names = {
        f"{part}_{index}"
        for index in range(len(header["activations"]))
        for part in ("weights", "biases")
    }
    if spare := set(arrays) - names - {"header"}:
        raise ValueError(f"no layer in the header accounts for the array {shown(max(spare))}")
    shapes = {
        str(name): tuple(whole_number("layout", side, 0) for side in shape)
        for name, shape in header["layout"]
    }
    options = header["lock_radar"], header["frame_skip"], dict(header["training"])
    return Network(tuple(layers), Layout(shapes), tuple(header["choices"]), *options)
