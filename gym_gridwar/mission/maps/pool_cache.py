"""Keeps generated pools and their optima on disk, in a folder of bounded size."""

import gc
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.registry import cpu_target

from gym_gridwar.compiled.cache import cache_dir, entry_path, read_entry, write_entry
from gym_gridwar.compiled.jit import collector_paused

MAX_BYTES = 512 << 20


def load(key: object, maker: Callable[..., Any]) -> Any:
    """Return what was saved under `key` while `maker` had the same code, or else None."""
    if not (path := _path(key, maker)) or not (data := read_entry(path)):
        return None
    with suppress(OSError):
        os.utime(path)  # The time of modification is the time of last use.
    # A large pool is half a million objects, which the collector would scan several times over.
    cpu_target.target_context.refresh()  # Starting Numba later would cause such a scan.
    with collector_paused():
        value = pickle.loads(data)
        if not gc.get_freeze_count():  # This moves them straight to the oldest generation.
            gc.freeze()
            gc.unfreeze()
    return value


def save(key: object, maker: Callable[..., Any], value: object) -> None:
    """Save `value`, and delete the least recently used entries that pass `MAX_BYTES`."""
    if not (path := _path(key, maker)) or len(data := pickle.dumps(value)) > MAX_BYTES:
        return
    write_entry(path, data)
    entries, total = [], 0
    for entry in path.parent.glob("*"):
        with suppress(OSError):  # Another process may have deleted it.
            entries.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry))
    for _, size, entry in sorted(entries, reverse=True):
        if (total := total + size) > MAX_BYTES:
            with suppress(OSError):
                entry.unlink()


def _path(key: object, maker: Callable[..., Any]) -> Path | None:
    return entry_path(cache_dir("gridwar_pools"), maker, key)
