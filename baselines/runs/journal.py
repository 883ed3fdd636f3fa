"""A file of finished work, one JSON line each, from which an interrupted run resumes."""

import itertools
import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, BinaryIO

from gym_gridwar.utils.checks import printable
from gym_gridwar.utils.files import (
    PathLike,
    check_resumable,
    decode_text,
    expand_path,
    parse_json,
    write_text,
)
from gym_gridwar.utils.schema import validate

FORMAT = 1


@dataclass(frozen=True)
class Journal:
    """Stores results of the dataclass `entry`, whose `job` attribute identifies the job.

    A stored entry that fails `is_valid` counts as damage. A result that fails `should_store` is
    left out, so its job runs again when the run resumes.
    """

    path: PathLike
    settings: Mapping[str, Any]
    entry: type[Any]
    is_valid: Callable[[Any], bool] = bool
    should_store: Callable[[Any], bool] = bool

    @contextmanager
    def opened(self, done: dict[Any, Any]) -> Iterator[Callable[..., None]]:
        """Put the stored entries into `done`, by job, then yield a function that stores more.

        A file that is damaged, or was begun under other settings, is refused and left as it is.
        """
        check_resumable(path := self.path)
        header = json.loads(json.dumps({"format": FORMAT, "settings": self.settings}))
        with _locked(path) as file:
            file.seek(0)
            lines = _read(path, data := file.read(), header)
            for place, line in lines:
                entry = validate(place, self.entry, line)
                if not self.is_valid(entry):
                    raise ValueError(f"{place}: its policy or seed is not this run's, or damaged")
                done[entry.job] = entry
            normalised = "".join(map(_line, [header, *(line for _, line in lines)]))
            if normalised.encode() == data:
                yield partial(_append, path, file)
                return
        # The file is new, ends in mid-line, or was saved by an editor, so rewrite it first.
        write_text(path, normalised)
        with _locked(path) as file:
            yield partial(_append, path, file)


def _line(entry: object) -> str:
    return json.dumps(entry, default=vars) + "\n"


def _append(path: PathLike, file: BinaryIO, *entries: object) -> None:
    data, start, written = "".join(map(_line, entries)).encode(), file.seek(0, os.SEEK_END), 0
    try:
        while written < len(data):
            written += file.write(data[written:])
        os.fsync(file.fileno())
    except OSError as cause:
        with suppress(OSError):
            file.truncate(start + data.rfind(b"\n", 0, written) + 1)  # Keep complete lines.
        raise OSError(cause.errno, cause.strerror, str(path)) from None


@contextmanager
def _locked(path: PathLike) -> Iterator[BinaryIO]:
    with expand_path(path).open("ab+", buffering=0) as file:
        if sys.platform != "win32":
            import fcntl

            try:
                # Unlike `flock`, this lock does not pass to a worker that is forked meanwhile.
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError):
                raise ValueError(f"{path}: another run is writing to it") from None
        yield file


def _read(path: PathLike, data: bytes, header: dict[str, Any]) -> list[tuple[str, Any]]:
    lines = decode_text(path, data).split("\n")
    nonblank = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    if not nonblank:
        return []
    stored = parse_json(f"{path}, line {nonblank[0][0]}", nonblank[0][1], FORMAT).get("settings")
    check_settings(path, stored, header["settings"])
    entries = []
    for number, line in nonblank[1:]:
        try:
            entries.append((f"{path}, line {number}", json.loads(line)))
        except (ValueError, RecursionError):
            if number < len(lines):  # An unterminated last line is an interrupted write.
                raise ValueError(f"{path}, line {number}: damaged; delete it to resume") from None
    return entries


def check_settings(path: PathLike, stored: object, settings: dict[str, Any]) -> None:
    if not isinstance(stored, dict):
        raise ValueError(f"{path}: this file is not a journal; name another")
    for key in {**settings, **stored}:
        old, new = stored.get(key), settings.get(key)
        if old != new:
            if isinstance(old, list) and isinstance(new, list):
                old, new = next(
                    pair for pair in itertools.zip_longest(old, new) if pair[0] != pair[1]
                )
            raise ValueError(
                f"{path}: it was begun with other {key} ({printable(str(old))[:200]}, "
                f"and now {printable(str(new))[:200]}); repeat its settings, or name another file"
            )
