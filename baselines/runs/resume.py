"""The check that every journal and checkpoint passes before a run resumes from it.

The run compares its settings, which include the contents of its data files. It then repeats a small
seeded part of the stored work with the current code, and compares the results.
"""

import io
import itertools
import json
import math
import pickle
from collections.abc import Mapping
from concurrent.futures import Executor
from typing import Any, TypeVar

import cloudpickle

from baselines.runs.old_formats import upgrade_settings
from gym_gridwar.utils.checks import printable
from gym_gridwar.utils.files import PathLike

Value = TypeVar("Value")


class StaleRunError(ValueError):
    """A run cannot resume from the stored work, which is left as it is."""


def check_settings(path: PathLike, stored: object, current: Mapping[str, Any]) -> None:
    """Raise a StaleRunError unless the file at `path` was begun with the `current` settings."""
    if not isinstance(stored, dict):
        raise StaleRunError(f"{path}: this file is not a journal; name another")
    current = _as_json(current)
    stored = upgrade_settings(stored, current)
    for key in {**current, **stored}:
        if (old := stored.get(key)) != (new := current.get(key)):
            if isinstance(old, list) and isinstance(new, list):
                old, new = next(
                    pair for pair in itertools.zip_longest(old, new) if pair[0] != pair[1]
                )
            raise StaleRunError(
                f"{path}: it was begun with other {key} ({_shorten(old)}, "
                f"and now {_shorten(new)}); repeat its settings, or name another file"
            )


def check_replay(path: PathLike, what: str, stored: object, replayed: object) -> None:
    """Raise a StaleRunError unless repeating `what`, such as "generation 1", gave `stored`."""
    if difference := _first_difference(_as_json(stored), _as_json(replayed), "result"):
        raise StaleRunError(
            f"{path}: repeating {printable(what)} gave another result than is stored "
            f"({difference}). Either a policy, hook, wrapper or opponent has changed, or it "
            "cannot be verified because it ignores its seed or depends on earlier calls. "
            "The file is left as it is; to start afresh, move it or name another"
        )


def copy_for_replay(value: Value) -> Value:
    """Return a deep copy of `value`, so that a replay leaves the state of users' objects alone.

    Unlike `copy.deepcopy`, this copies closures too. Classes and executors are shared, and a value
    that cannot be copied is returned as it is.
    """
    shared: dict[int, object] = {}

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, part: object) -> int | None:
            # Unpickling a script's class in the same process would replace that class's methods.
            if not isinstance(part, type | Executor):
                return None
            shared[id(part)] = part
            return id(part)

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, key: int) -> object:
            return shared[key]

    try:
        Pickler(buffer := io.BytesIO()).dump(value)
        return Unpickler(io.BytesIO(buffer.getvalue())).load()  # type: ignore[no-any-return]
    except Exception:  # Pickling runs users' code, which may raise anything.
        return value


def _first_difference(old: Any, new: Any, place: str) -> str | None:
    if old == new:
        return None
    if isinstance(old, dict) and isinstance(new, dict):
        parts = [(old.get(key), new.get(key), key) for key in old | new]
    elif isinstance(old, list) and isinstance(new, list):
        pairs = enumerate(itertools.zip_longest(old, new))
        parts = [(*pair, f"{place}[{index}]") for index, pair in pairs]
    elif isinstance(old, float) and isinstance(new, float) and _is_close(old, new):
        return None
    else:
        return f"{place} was {_shorten(old)}, and is now {_shorten(new)}"
    return next(filter(None, itertools.starmap(_first_difference, parts)), None)


def _is_close(old: float, new: float) -> bool:
    """Another machine may round the last digits of a sum differently."""
    return math.isclose(old, new, rel_tol=1e-12) or (math.isnan(old) and math.isnan(new))


def _as_json(value: object) -> Any:
    return json.loads(json.dumps(value, default=vars))


def _shorten(value: object) -> str:
    return printable(str(value))[:200]
