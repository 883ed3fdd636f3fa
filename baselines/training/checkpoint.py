"""A run's checkpoint file. It holds only tensors and plain values, so loading it runs no code."""

import io
import json
import pickle
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from baselines.runs.journal import check_settings
from gym_gridwar.utils.files import atomic_write, check_format, check_resumable

FORMAT = 1
_STORABLE = (bool, int, float, str, bytes, type(None), np.ndarray, np.generic)
_LOAD_ERRORS = (zipfile.BadZipFile, pickle.UnpicklingError, EOFError, LookupError, RuntimeError)


def save(path: Path, settings: Mapping[str, Any], state: Mapping[str, Any]) -> None:
    content = {"format": FORMAT, "settings": json.dumps(settings), "state": _pack(state)}
    with atomic_write(path) as file:
        torch.save(content, file)


def load(path: Path, settings: Mapping[str, Any]) -> Any:
    """Return the stored state, or None if there is no file. Refuse a damaged or different run."""
    check_resumable(path)
    if not path.exists():
        return None
    try:
        data = path.read_bytes()
        if zipfile.ZipFile(io.BytesIO(data)).testzip():  # PyTorch does not verify the checksums.
            raise zipfile.BadZipFile
        content = torch.load(io.BytesIO(data), "cpu", weights_only=True)
        version, state = content["format"], content["state"]
        stored_settings = json.loads(content["settings"])
    except (*_LOAD_ERRORS, ValueError, TypeError):
        raise ValueError(
            f"{path}: damaged, or not a checkpoint. It is left as it is; move it to start afresh"
        ) from None
    check_format(f"{path}: ", version, FORMAT)
    check_settings(path, stored_settings, json.loads(json.dumps(settings)))
    return _unpack(state)


def can_store(value: Any) -> bool:
    if isinstance(value, Mapping | list | tuple):
        return all(map(can_store, value.values() if isinstance(value, Mapping) else value))
    return isinstance(value, _STORABLE)


def _pack(value: Any) -> Any:
    """Replace the bytes and the NumPy values within `value`, which PyTorch would refuse to load."""
    if isinstance(value, Mapping):
        return {key: _pack(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_pack(item) for item in value]
    if isinstance(value, bytes):
        return {"@bytes": torch.from_numpy(np.frombuffer(value, np.uint8).copy())}
    if isinstance(value, np.ndarray):
        return {"@array": torch.tensor(value)}
    return value.item() if isinstance(value, np.generic) else value


def _unpack(value: Any) -> Any:
    match value:
        case {"@bytes": tensor}:
            return tensor.numpy().tobytes()
        case {"@array": tensor}:
            return tensor.numpy()
        case dict():
            return {key: _unpack(item) for key, item in value.items()}
    return [_unpack(item) for item in value] if isinstance(value, list) else value
