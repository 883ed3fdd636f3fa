"""Named parts of a flat observation."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Layout(Mapping[str, slice]):
    """Maps each part's name to its slice of the observation, given their `shapes` in order."""

    def __init__(self, shapes: Mapping[str, tuple[int, ...]]) -> None:
        self.shapes = dict(shapes)
        self.size = 0
        self._slices = {}
        for name, shape in shapes.items():
            self._slices[name] = slice(self.size, self.size + math.prod(shape))
            self.size += math.prod(shape)

    def split(self, observation: ArrayLike) -> dict[str, NDArray[Any]]:
        """Each part in its own shape. Leading batch dimensions are kept."""
        flat = np.asarray(observation)
        if flat.shape[-1:] != (self.size,):
            raise ValueError(f"observation: found shape {flat.shape}; expected (..., {self.size})")
        return {
            name: flat[..., part].reshape(flat.shape[:-1] + self.shapes[name])
            for name, part in self._slices.items()
        }

    def __getitem__(self, name: str) -> slice:
        return self._slices[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._slices)

    def __len__(self) -> int:
        return len(self._slices)

    def __repr__(self) -> str:
        return f"Layout({self.shapes})"
