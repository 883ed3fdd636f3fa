"""What is slow to make is kept on disk: compiled code, and the default pools of worlds.

The cache only saves time. One that is read-only, full or damaged never causes an error.
"""

import functools
import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.core.sigutils import normalize_signature

from gym_gridwar._util.files import write_bytes

Value = TypeVar("Value")


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            found = super().load_overload(sig, target_context)
        except Exception:  # Unpickling a damaged file can raise anything.
            with suppress(OSError):
                self.flush()
            return None
        # Two processes that save different signatures at once can swap their files.
        fits = found is not None and found.signature.args == normalize_signature(sig)[0]
        return found if fits else None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # It reads the index too.
            super().save_overload(sig, data)


def keep_on_disk(compiler: Any, function: Callable[..., Any], package: str) -> None:
    """Let Numba's `compiler` of `function` cache it, until a source of `package` changes."""
    # Numba watches only the function's own file. The name is part of its key, so this makes it
    # notice a change in a callee too.
    packages = sorted({"gym_gridwar", package})
    digest = _digest("".join(map(_source_digest, packages)).encode())
    function.__qualname__ += f"_{digest[:10]}{'_checked' if numba.config.BOUNDSCHECK else ''}"
    with suppress(RuntimeError):  # No folder is writable.
        compiler._cache = _ForgivingCache(function)


def remembered(name: str, make: Callable[[], Value]) -> Value:
    """`make()`, which depends on this package's sources alone. It lies beside the compiled code."""
    try:
        path = Path(FunctionCache(remembered).cache_path, f"{name}.pickle")
    except RuntimeError:
        return make()
    stamp = _source_digest("gym_gridwar").encode()
    with suppress(OSError):
        seal, _, data = path.read_bytes().partition(b"\n")
        if seal == _digest(stamp + data).encode():
            return pickle.loads(data)  # type: ignore[no-any-return]
    value = make()
    data = pickle.dumps(value)
    with suppress(OSError, ValueError):
        write_bytes(path, _digest(stamp + data).encode() + b"\n" + data)
    return value


@functools.cache
def _source_digest(package: str) -> str:
    location = getattr(sys.modules.get(package), "__file__", None)
    if location is None:
        return ""
    path = Path(location)
    sources = sorted(path.parent.rglob("*.py")) if path.name == "__init__.py" else [path]
    return _digest(b"".join(source.read_bytes() for source in sources))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
