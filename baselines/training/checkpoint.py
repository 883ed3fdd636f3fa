"""A run on disk. PyTorch reads it as tensors and plain values only, so it can run no code."""

import io
import json
import pickle
import zipfile
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch

from baselines.runs.journal import check_settings
from gym_gridwar.utils.files import (
    PathLike,
    atomic_write,
    check_format,
    check_resumable,
    expand_path,
)

FORMAT = 1
_STORABLE = (bool, int, float, str, bytes, type(None), np.ndarray, np.generic)
_LOAD_ERRORS = (zipfile.BadZipFile, pickle.UnpicklingError, EOFError, KeyError, RuntimeError)


def save(path: PathLike, settings: Mapping[str, Any], state: Mapping[str, Any]) -> None:
    content = {"format": FORMAT, "settings": json.dumps(settings), "state": _map_tree(_pack, state)}
    with atomic_write(path) as file:
        torch.save(content, file)


def load(path: PathLike, settings: Mapping[str, Any]) -> Any:
    """None if there is no file. One that is damaged, or another run's, is refused."""
    check_resumable(path)
    if not expand_path(path).exists():
        return None
    try:
        file = io.BytesIO(expand_path(path).read_bytes())
        if zipfile.ZipFile(file).testzip():  # PyTorch does not compare the checksums.
            raise zipfile.BadZipFile
        content = torch.load(io.BytesIO(file.getvalue()), "cpu", weights_only=True)
        version, stored, state = (
            content["format"],
            json.loads(content["settings"]),
            content["state"],
        )
    except (*_LOAD_ERRORS, ValueError, TypeError, IndexError, NotImplementedError):
        raise ValueError(
            f"{path}: damaged, or not a checkpoint. It is left as it is; move it to start afresh"
        ) from None
    check_format(f"{path}: ", version, FORMAT)
    check_settings(path, stored, json.loads(json.dumps(settings)))
    return _map_tree(_unpack, state)


def can_hold(value: Any) -> bool:
    if isinstance(value, Mapping | list | tuple):
        return all(map(can_hold, value.values() if isinstance(value, Mapping) else value))
    return isinstance(value, _STORABLE)


def _map_tree(convert: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value := convert(value), Mapping):
        return {key: _map_tree(convert, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_map_tree(convert, item) for item in value]
    return value


def _pack(value: Any) -> Any:
    if isinstance(value, bytes):
        return {"@bytes": torch.from_numpy(np.frombuffer(value, np.uint8).copy())}
    if isinstance(value, np.ndarray):
        return {"@array": torch.tensor(value)}
    return value.item() if isinstance(value, np.generic) else value


def _unpack(value: Any) -> Any:
    if isinstance(value, dict) and "@bytes" in value:
        return value["@bytes"].numpy().tobytes()
    return value["@array"].numpy() if isinstance(value, dict) and "@array" in value else value
