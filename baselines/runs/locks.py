"""Keeps two runs from writing to one file, whether they share a process or not."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from baselines.runs.resume import StaleRunError
from gym_gridwar.utils.files import PathLike, expand_path


class InUseError(StaleRunError):
    """Another run holds the lock on a file."""


@contextmanager
def locked(path: PathLike) -> Iterator[None]:
    """Reserve `path`, which need not exist, or raise an InUseError. The system unlocks on a kill.

    The lock is on a hidden file beside `path`, so `path` itself may be replaced meanwhile.
    """
    import filelock  # Its import is slow, and most commands lock nothing.

    target = expand_path(path).resolve()
    lock = filelock.FileLock(target.with_name(f".{target.name}.lock"), blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InUseError(f"{path}: another run is writing to it") from None
    try:
        yield
    finally:
        # On Unix the file must go while it is still locked. On Windows the release removes it.
        with suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()
