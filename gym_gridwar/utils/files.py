"""Reads text in any common encoding, and writes files atomically."""

import io
import json
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from boltons.fileutils import atomic_save

from gym_gridwar.utils.checks import check_int, short_repr, to_scalar

PathLike = str | os.PathLike[str]

_BUFFER_BYTES = 4 << 20
# Latin-1 decodes any bytes. It is listed so that the library never goes on to guess an encoding.
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]


def expand_path(path: PathLike) -> Path:
    """Return `path` as a Path, with `~` expanded to the home folder."""
    if not isinstance(path := to_scalar(path), str | os.PathLike):
        raise ValueError(f"found {short_repr(path)} in place of a path")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises on a name like ~x.toml)


def read_text(path: PathLike, max_bytes: int, error: type[ValueError] = ValueError) -> str:
    """Return the text of a file in any common encoding, with `\\n` line ends."""
    try:
        with expand_path(path).open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as cause:
        raise error(f"{path}: cannot read the file: {cause.strerror}") from None
    if len(data) > max_bytes:
        raise error(f"{path}: the file is larger than the limit of {max_bytes >> 20} MiB")
    return decode_text(path, data, error)


def decode_text(path: PathLike, data: bytes, error: type[ValueError] = ValueError) -> str:
    """Decode `data` as its byte-order mark says, or else as UTF-8, or else as Windows-1252."""
    from bs4.dammit import EncodingDetector, UnicodeDammit  # The import is slow.

    if not EncodingDetector.strip_byte_order_mark(data)[0]:
        return ""  # The library logs an empty text as a failure.
    decoded = UnicodeDammit(data, user_encodings=_ENCODINGS)
    text = decoded.unicode_markup or ""
    # Binary files, and UTF-16 without its mark, have zero bytes near their start.
    if decoded.original_encoding == "latin-1" or "\0" in text[:64]:
        raise error(f"{path}: not valid text; save it as UTF-8")
    # Some editors double the byte-order mark, and DOS ends a file with a mark of its own.
    return io.StringIO(text.strip("\ufeff\x1a"), newline=None).read()


def read_json(path: PathLike, newest: int, max_bytes: int) -> dict[str, Any]:
    """Read a JSON object, and check that its `format` is at most `newest`."""
    return parse_json(str(path), read_text(path, max_bytes), newest)


def parse_json(place: str, text: str, newest: int) -> dict[str, Any]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as cause:
        raise ValueError(f"{place}: not valid JSON: {cause}") from None
    if not isinstance(document, dict):
        raise ValueError(f"{place}: expected a JSON object with a 'format' key")
    check_format(f"{place}, ", document.get("format"), newest)
    return document


def check_format(
    place: str, version: object, newest: int, error: type[ValueError] = ValueError
) -> None:
    if version is None:
        raise error(f"{place}format: it is missing; this version writes format {newest}")
    if check_int(f"{place}format", version, 1, None, error) > newest:
        raise error(
            f"{place}format: {short_repr(version)} is newer than this version reads ({newest}); "
            "upgrade gym_gridwar"
        )


def check_writable(path: PathLike) -> None:
    """Raise now if `path` cannot be written, so that a long run does not fail at its end."""
    target = expand_path(path)
    if target.is_dir():
        raise ValueError(f"{path}: this is a folder; name a file")
    if not target.parent.is_dir():
        raise ValueError(f"{path}: the folder {target.parent} does not exist")
    if not (_is_stream(target) or os.access(target.parent, os.W_OK)):
        raise ValueError(f"{path}: the folder {target.parent} is not writable")


def check_resumable(path: PathLike) -> None:
    check_writable(path)
    if _is_stream(expand_path(path)):
        raise ValueError(f"{path}: a run cannot resume from a pipe or a device; name a file")


def _is_stream(target: Path) -> bool:
    return target.exists() and not target.is_file()


def write_text(path: PathLike, text: str) -> None:
    write_bytes(path, text.encode())


def write_bytes(path: PathLike, data: bytes) -> None:
    check_writable(path)
    _copy_to(path, io.BytesIO(data))


@contextmanager
def atomic_write(path: PathLike) -> Iterator[IO[bytes]]:
    """Yield a buffer, whose content becomes `path` if the block succeeds."""
    check_writable(path)
    with tempfile.SpooledTemporaryFile(_BUFFER_BYTES) as buffer:
        yield buffer
        buffer.seek(0)
        _copy_to(path, buffer)


def _copy_to(path: PathLike, source: IO[bytes]) -> None:
    """Replace a file atomically, keeping its mode. A pipe or a device is written to directly."""
    resolved = (target := expand_path(path)).resolve()
    # The name is random because two processes may write at once.
    partial = resolved.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        if _is_stream(target):
            opened = target.open("wb")
        else:
            opened = atomic_save(resolved, part_file=partial.name)
        with opened as file:
            shutil.copyfileobj(source, file)
    except OSError as cause:
        partial.unlink(missing_ok=True)  # boltons leaves it if the disk fills in the last flush.
        raise OSError(cause.errno, cause.strerror or str(cause), str(path)) from None
