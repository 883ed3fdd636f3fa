"""Named parts of a flat observation."""

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from gym_gridwar.utils.checks import check_int


class Layout(Mapping[str, slice]):
    """Maps each part's name to its slice of the observation, given their `shapes` in order."""

    shapes: dict[str, tuple[int, ...]]
    size: int
    _slices: dict[str, slice]

    def __init__(self, shapes: Mapping[str, tuple[int, ...]]) -> None:
        shapes = {
            str(name): tuple(check_int(f"shapes, {name}", side, 0) for side in shape)
            for name, shape in shapes.items()
        }
        edges = [0, *itertools.accumulate(map(math.prod, shapes.values()))]
        slices = dict(zip(shapes, itertools.starmap(slice, itertools.pairwise(edges)), strict=True))
        vars(self).update(shapes=shapes, size=edges[-1], _slices=slices)

    def __setattr__(self, name: str, value: object) -> None:
        if name in ("shapes", "size"):  # Kernels fill arrays of this size.
            raise AttributeError(f"{name}: a layout cannot change; make another")
        super().__setattr__(name, value)

    def split(self, observation: Any) -> dict[str, Any]:
        """Return each part of the observation in its own shape, keeping any batch dimensions.

        The parts of a tensor are tensors, on its device and with its gradient.
        """
        is_tensor = hasattr(observation, "__torch_function__")
        flat = observation if is_tensor else np.asarray(observation)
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
