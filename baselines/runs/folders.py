"""Chooses where a run writes, so that it replaces no file that the user did not name."""

import hashlib
import itertools
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from baselines.runs.locks import InUseError, locked
from baselines.runs.resume import StaleRunError
from gym_gridwar.utils.files import PathLike, check_writable, expand_path

Result = TypeVar("Result")


class ForeignFileError(StaleRunError):
    """A run would replace a file that the user did not name."""

    def __str__(self) -> str:
        return (
            f"{self.args[0]}: the run would replace this file, which it did not write; "
            "move the file, or name another folder"
        )


def run_name(label: str, settings: object) -> str:
    return f"{label}-{hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:6]}"


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:40]


def numbered_paths(path: Path) -> Iterator[Path]:
    """Yield `duel.npz`, `duel-2.npz`, `duel-3.npz` and so on, without end."""
    yield path
    for number in itertools.count(2):
        yield path.with_stem(f"{path.stem}-{number}")


@contextmanager
def unused_path(path: Path, *siblings: Callable[[Path], Path]) -> Iterator[Path]:
    """Yield the first free one of `numbered_paths`, and keep other runs from it during the block.

    Each of `siblings` maps a candidate to the path of a side file, which must be free too.
    """
    for candidate in numbered_paths(path):
        with _reserved(candidate, *(sibling(candidate) for sibling in siblings)) as is_free:
            if is_free:
                yield candidate
                return


def run_in_folder(
    run: Callable[[Path | None], Result], out: PathLike | None, default: Path | None, report: str
) -> Result:
    """Return `run(folder)`. The folder is `out`, or else a numbered form of `default`, or None.

    A default folder is passed over if it holds a finished run, which the file `report` shows, or if
    `run` raises a StaleRunError there.
    """
    if out is not None:
        (folder := expand_path(out)).mkdir(parents=True, exist_ok=True)
        check_writable(folder / report)
        with locked(folder / report):
            return run(folder)
    if default is None:
        return run(None)
    folders = (path for path in numbered_paths(default) if not path.is_file())
    while True:
        is_new = not (folder := next(folders)).exists()
        folder.mkdir(parents=True, exist_ok=True)
        try:
            with _reserved(folder / report) as is_free:
                if is_free:
                    return run(folder)
        except StaleRunError:
            if is_new:  # The fault is in a journal or checkpoint that the user named.
                with suppress(OSError):
                    folder.rmdir()
                raise


@contextmanager
def _reserved(*paths: Path) -> Iterator[bool]:
    """Yield whether none of `paths` exists and this run has the lock on the first."""
    with ExitStack() as stack:
        is_free = False
        if not any(map(os.path.lexists, paths)):
            with suppress(InUseError):
                stack.enter_context(locked(paths[0]))
                is_free = not any(map(os.path.lexists, paths))  # A run may just have finished.
        yield is_free


def check_replaceable(report: Path, key: str, *others: str) -> dict[str, Any]:
    """Refuse to replace `report` or the `others` beside it, unless an earlier run wrote them.

    A run writes its report first, as a JSON object that has the keys "format" and `key`. Return the
    earlier report, which is empty if there is none.
    """
    with suppress(OSError, ValueError, RecursionError):
        earlier = json.loads(report.read_bytes())
        if isinstance(earlier, dict) and {"format", key} <= earlier.keys():
            return earlier
    for path in (report, *map(report.with_name, others)):
        if os.path.lexists(path):
            raise ForeignFileError(path)
    return {}
