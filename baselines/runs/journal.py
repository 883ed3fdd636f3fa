"""A file of finished work, one JSON line each, from which an interrupted run resumes."""

import json
import math
import os
import random
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields
from functools import partial
from itertools import pairwise, starmap
from typing import Any, BinaryIO

from boltons.iterutils import bucketize

from baselines.runs.locks import locked
from baselines.runs.old_formats import needs_no_replay
from baselines.runs.resume import StaleRunError, check_replay, check_settings, copy_for_replay
from gym_gridwar import __version__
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
Replay = Callable[[list[Any]], Iterable[Any]]  # Returns new entries for some jobs.


def square_root_sample(entries: int) -> int:
    """Return three times the square root of `entries`, which is a shrinking share of a long run."""
    return min(entries, math.ceil(3 * math.sqrt(entries)))


@dataclass(frozen=True)
class Journal:
    """Stores results of the dataclass `entry`, whose `job` attribute identifies the job.

    Attributes:
        is_valid: A stored entry that fails this counts as damage.
        should_store: A result that fails this is left out, so its job runs again on resuming.
        player_of: Maps a job to what plays in it. Some jobs of every player are replayed. Leave
            this and `probe` out only if the settings identify all the code that plays.
        sample_size: Maps the number of a player's stored jobs to the number that are replayed.
        probe: For jobs that are not deterministic, and so cannot be replayed: a function that plays
            something that is. The journal stores its JSON-like result, and compares that instead.
        is_reproduced: A journal of version 0.1.0 has no probe, so one entry must pass this test.
    """

    path: PathLike
    settings: Mapping[str, Any]
    entry: type[Any]
    is_valid: Callable[[Any], bool] = bool
    should_store: Callable[[Any], bool] = bool
    player_of: Callable[[Any], Hashable] | None = None
    sample_size: Callable[[int], int] = lambda entries: 1
    probe: Callable[[], object] | None = None
    is_reproduced: Callable[[Any], bool] | None = None

    @contextmanager
    def opened(
        self, jobs: Sequence[Any], replay: Replay
    ) -> Iterator[tuple[dict[Any, Any], Callable[..., None]]]:
        """Yield the stored entries by job, and a function that stores more.

        A journal that is damaged, in use or stale raises a StaleRunError, and is left as it is.
        """
        check_resumable(path := self.path)
        with locked(path):
            file_path = expand_path(path)
            data = file_path.read_bytes() if file_path.exists() else b""
            try:
                header, lines = _read(path, data, self.settings)
                entries = {entry.job: entry for entry in starmap(self._parse, lines)}
            except ValueError as error:
                raise StaleRunError(str(error)) from None
            self._check(header, {job: entries[job] for job in jobs if job in entries}, replay)
            normalised = "".join(map(_line, [header, *(line for _, line in lines)]))
            if normalised.encode() != data:  # It is new, ends in mid-line, or was edited.
                write_text(path, normalised)
            with file_path.open("ab", buffering=0) as file:
                yield entries, partial(_append, path, file)

    def _check(self, header: dict[str, Any], entries: dict[Any, Any], replay: Replay) -> None:
        if self.probe:
            if "probe" not in header and entries and self.is_reproduced:
                is_reproduced = any(map(copy_for_replay(self.is_reproduced), entries.values()))
                check_replay(self.path, "its battles", {"same": True}, {"same": is_reproduced})
            probe = copy_for_replay(self.probe)()
            check_replay(self.path, "the test battles", header.setdefault("probe", probe), probe)
        elif entries and self.player_of and not needs_no_replay(header):
            for entry in replay(self._sample([*entries])):
                stored, replayed = map(_compared_fields, (entries[entry.job], entry))
                check_replay(self.path, f"the job {tuple(entry.job)}", stored, replayed)

    def _parse(self, place: str, line: object) -> Any:
        if not self.is_valid(entry := validate(place, self.entry, line)):
            raise ValueError(f"{place}: its policy or seed is not this run's, or damaged")
        return entry

    def _sample(self, jobs: list[Any]) -> list[Any]:
        """Split each player's jobs into equal stretches, and return a random job from each."""
        rng, sample = random.Random(0), []
        for player_jobs in bucketize(jobs, self.player_of).values():
            count, size = len(player_jobs), self.sample_size(len(player_jobs))
            edges = [count * index // size for index in range(size + 1)]
            sample += [player_jobs[rng.randrange(*stretch)] for stretch in pairwise(edges)]
        return sample


def _compared_fields(entry: Any) -> dict[str, Any]:
    """Leave out the fields that equality ignores, such as timings."""
    return {field.name: getattr(entry, field.name) for field in fields(entry) if field.compare}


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


def _read(
    path: PathLike, data: bytes, settings: Mapping[str, Any]
) -> tuple[dict[str, Any], list[tuple[str, Any]]]:
    """Return the header, and the place and content of each later line."""
    lines = decode_text(path, data).split("\n")
    nonblank = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    if not nonblank:
        return {"format": FORMAT, "release": __version__, "settings": settings}, []
    header = parse_json(f"{path}, line {nonblank[0][0]}", nonblank[0][1], FORMAT)
    check_settings(path, header.get("settings"), settings)
    entries = []
    for number, line in nonblank[1:]:
        try:
            entries.append((f"{path}, line {number}", json.loads(line)))
        except (ValueError, RecursionError):
            if number < len(lines):  # An unterminated last line is an interrupted write.
                raise ValueError(f"{path}, line {number}: damaged; delete it to resume") from None
    return header, entries
