"""A run's checkpoint file. It holds only tensors and plain values, and no code."""

import copy
import glob
import io
import json
import pickle
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from baselines.runs.folders import unused_path
from baselines.runs.locks import locked
from baselines.runs.resume import StaleRunError, check_replay, check_settings
from baselines.training.games import running_statistics
from gym_gridwar.policies.signature import wrappers_of
from gym_gridwar.utils.files import atomic_write, check_format, check_resumable

FORMAT = 2  # Format 1 has no replay.
_STORABLE = (bool, int, float, str, bytes, type(None), np.ndarray, np.generic)
_LOAD_ERRORS = (zipfile.BadZipFile, pickle.UnpicklingError, EOFError, LookupError, RuntimeError)


@dataclass
class Checkpoint:
    """The file of the run that has these `settings`, and whose envs give this `replay`."""

    path: Path
    settings: Mapping[str, Any]
    replay: object

    def save(self, state: Mapping[str, Any]) -> None:
        content = {"format": FORMAT, "settings": json.dumps(self.settings), "replay": self.replay}
        with atomic_write(self.path) as file:
            torch.save(content | {"state": _pack(state)}, file)

    @contextmanager
    def opened(
        self, is_named: bool, restore: Callable[[Any], None], report: Callable[[str], None]
    ) -> Iterator[None]:
        """Lock the file for the block, and `restore` the state that it holds.

        A stale or locked file is refused if the user named it. Otherwise `path` moves on to a
        numbered form of the name, at which an earlier attempt may have left a checkpoint too.
        """
        check_resumable(first := self.path)
        numbered = first.parent.glob(f"{glob.escape(first.stem)}*{first.suffix}")
        for path in [first] if is_named else sorted(numbered):
            with ExitStack() as stack:
                try:
                    stack.enter_context(locked(path))
                    if path.exists():
                        self._resume(path, restore)
                        report(f"Resuming from {path}")
                except StaleRunError:
                    if is_named:
                        raise
                    report(f"Leaving {path} alone, since it is stale, damaged or in use")
                    continue
                self.path = path
                yield
                return
        with unused_path(first) as self.path:
            yield

    def _resume(self, path: Path, restore: Callable[[Any], None]) -> None:
        content = read_checkpoint(path)
        version, state, stored = content["format"], content["state"], content["settings"]
        with suppress(LookupError, TypeError):  # The comparison below reports such a file.
            steps = state["ppo"]["counters"][0] * stored["envs"] * stored["rollout"]
            if stored["steps"] <= min(steps, self.settings["steps"]):  # A finished run goes on.
                stored |= {key: self.settings[key] for key in stored if key.endswith("steps")}
        check_settings(path, stored, self.settings)
        if version > 1:
            check_replay(path, "a few seeded episodes", content.get("replay"), self.replay)
        try:
            restore(_unpack(state))
        except ValueError as error:  # The envs check that their worlds and opponents fit the state.
            raise StaleRunError(f"{path}: its envs have changed ({error})") from None


def read_checkpoint(path: Path) -> dict[str, Any]:
    try:
        data = path.read_bytes()
        if zipfile.ZipFile(io.BytesIO(data)).testzip():  # PyTorch does not verify checksums.
            raise zipfile.BadZipFile
        content = torch.load(io.BytesIO(data), "cpu", weights_only=True)
        version, state = content["format"], content["state"]
        settings = {**json.loads(content["settings"])}
    except (*_LOAD_ERRORS, ValueError, TypeError):
        raise StaleRunError(
            f"{path}: damaged, or not a checkpoint. It is left as it is; move it to start afresh"
        ) from None
    check_format(f"{path}: ", version, FORMAT)
    return {
        "format": version,
        "state": state,
        "settings": settings,
        "replay": content.get("replay"),
    }


def wrapper_states(envs: Any) -> list[dict[str, Any]]:
    """Return the numbers, arrays and random generators among the attributes of the wrappers."""
    return [
        {
            name: value.bit_generator.state if _is_generator(value) else copy.deepcopy(value)
            for name, value in attributes.items()
            if _is_generator(value) or _is_numeric(value)
        }
        for attributes in _wrapper_attributes(envs)
    ]


def restore_wrappers(envs: Any, states: list[dict[str, Any]]) -> None:
    for attributes, state in zip(_wrapper_attributes(envs), states, strict=True):
        for name, value in state.items():
            if not isinstance(value, dict):
                attributes[name] = value
            elif _is_generator(attributes.get(name)):
                attributes[name].bit_generator.state = value


def restore_statistics(envs: Any, states: list[dict[str, Any]], scale: float) -> None:
    """Restore only the running statistics, which suit any number of envs. Scale their counts."""
    for statistics, state in zip(running_statistics(envs)[::-1], states[::-1], strict=False):
        vars(statistics).update(state, count=state["count"] * scale)


def _wrapper_attributes(envs: Any) -> list[dict[str, Any]]:
    return [
        {"np_random": envs.np_random},
        *map(vars, [*wrappers_of(envs), *running_statistics(envs)]),
    ]


def _is_generator(value: object) -> bool:
    return isinstance(value, np.random.Generator)


def _is_numeric(value: Any) -> bool:
    kinds = int | float | np.ndarray | np.generic
    return isinstance(value, kinds) and np.asarray(value).dtype.kind in "biuf"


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
