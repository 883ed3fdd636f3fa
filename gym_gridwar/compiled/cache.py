"""The disk cache of what is slow to make: compiled code, generated pools and their optima.

The cache only saves time. A read-only, full or damaged cache never causes an error.
"""

import functools
import hashlib
import multiprocessing
import pickle
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import FunctionCache, NullCache
from numba.core.compiler import CompileResult
from numba.core.sigutils import normalize_signature

from gym_gridwar.compiled import code_digest
from gym_gridwar.utils.files import write_bytes

# An entry has a variant for each version of Numba and each set of constants that it was made with.
_VARIANTS_KEPT = 3
_NOTICE = "gym_gridwar: compiling for this machine, up to a minute; later runs start at once."


class CodeCache(NullCache):  # type: ignore[misc]
    """Replaces Numba's own cache, which misses a change in a callee or in a constant."""

    def __init__(self, function: Callable[..., Any], package: str) -> None:
        self._function, self._directory = function, cache_dir(package)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        if data := read_entry(self._path(sig, target_context)):
            return CompileResult._rebuild(target_context, *pickle.loads(data))
        _announce_compiling()
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if not cres.library.has_dynamic_globals:  # Dynamic globals are addresses in this process.
            write_entry(self._path(sig, cres.target_context), serialize.dumps(cres._reduce()))

    def _path(self, signature: Any, context: Any) -> Path | None:
        machine = context.codegen().magic_tuple(), numba.config.BOUNDSCHECK
        key = self._function.__module__, self._function.__qualname__, machine
        types = [*map(str, normalize_signature(signature)[0])]
        return entry_path(self._directory, self._function, (key, types))


@functools.cache
def _announce_compiling() -> None:
    """Print the notice once, if a person is waiting. Logs and worker processes get none."""
    is_interactive = "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())
    if is_interactive and multiprocessing.parent_process() is None:
        print(_NOTICE, file=sys.stderr, flush=True)


def entry_path(directory: Path | None, function: Callable[..., Any], key: object) -> Path | None:
    entry = _digest(repr((key, sys.implementation.cache_tag)).encode())
    variant = code_digest.digest_of(function), numba.__version__, np.__version__
    return directory / f"{entry}-{_digest(repr(variant).encode())}" if directory else None


def read_entry(path: Path | None) -> bytes | None:
    with suppress(OSError):
        checksum, _, data = (path.read_bytes() if path else b"").partition(b"\n")
        if checksum == _digest(data).encode():
            return data
    return None


def write_entry(path: Path | None, data: bytes) -> None:
    # After a patch, a callee that was compiled earlier may no longer match its digest.
    if path is None or code_digest.patched:
        return
    with suppress(OSError, ValueError):
        for stale_directory in _other_variants(path.parent):
            shutil.rmtree(stale_directory, ignore_errors=True)
        newest_first = sorted(_other_variants(path), key=lambda other: -other.stat().st_mtime)
        for stale_variant in newest_first[_VARIANTS_KEPT - 1 :]:
            stale_variant.unlink()
        path.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(path, _digest(data).encode() + b"\n" + data)


def _other_variants(path: Path) -> set[Path]:
    """Return the siblings of `path` whose names differ from its name only in the final digest."""
    return {*path.parent.glob(path.name.rpartition("-")[0] + "-*")} - {path}


@functools.cache
def cache_dir(package: str) -> Path | None:
    """Return the directory for the current sources of `package`, or None if none is writable."""
    try:
        root = Path(FunctionCache(_digest).cache_path, "gridwar")
    except RuntimeError:
        return None
    sources = (source for name in sorted({"gym_gridwar", package}) for source in _sources(name))
    return root / f"{package}-{_digest(b''.join(map(Path.read_bytes, sources)))}"


def _sources(package: str) -> list[Path]:
    if (location := getattr(sys.modules.get(package), "__file__", None)) is None:
        return []
    path = Path(location)
    return sorted(path.parent.rglob("[!.]*.py")) if path.name == "__init__.py" else [path]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]
