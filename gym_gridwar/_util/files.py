"""Reading text as people save it, and writing files whole or not at all."""

import codecs
import io
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from gym_gridwar._util.checks import shown, whole_number

PathLike = str | os.PathLike[str]

# UTF-32's little-endian mark begins with UTF-16's, so it goes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_DOS_END_OF_FILE = "\x1a"


def read_text(path: PathLike, max_bytes: int, error: type[ValueError] = ValueError) -> str:
    """The text of a file in any common encoding, with `\\n` line ends."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as cause:
        raise error(f"{path}: cannot read the file: {cause.strerror}") from None
    if len(data) > max_bytes:
        raise error(f"{path}: the file is larger than the limit of {max_bytes >> 20} MiB")
    return decoded(path, data, error)


def decoded(path: PathLike, data: bytes, error: type[ValueError] = ValueError) -> str:
    try:
        text = _decode(data)
    except UnicodeDecodeError as cause:
        raise error(f"{path}, byte {cause.start}: not valid text; save it as UTF-8") from None
    text = text.lstrip("\ufeff").rstrip(_DOS_END_OF_FILE)
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def read_json(path: PathLike, newest: int, max_bytes: int) -> dict[str, Any]:
    """A JSON object whose `format` this version reads."""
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
    if whole_number(f"{place}format", version, 1, None, error) > newest:
        raise error(
            f"{place}format: {shown(version)} is newer than this version reads ({newest}); "
            "upgrade gym_gridwar"
        )


def _decode(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding)
    if b"\0" in data[:2]:
        return data.decode("utf-16-be" if data[0] == 0 else "utf-16-le")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return data.decode("cp1252")


def check_writable(path: PathLike) -> None:
    """Fail now, rather than after the long run whose result goes to `path`."""
    target = Path(path)
    if target.is_dir():
        raise ValueError(f"{path}: this is a folder; name a file")
    if not target.parent.is_dir():
        raise ValueError(f"{path}: the folder {target.parent} does not exist")
    if not os.access(target.parent, os.W_OK):
        raise ValueError(f"{path}: the folder {target.parent} is not writable")


def write_text(path: PathLike, text: str) -> None:
    write_bytes(path, text.encode())


@contextmanager
def replacing(path: PathLike) -> Iterator[io.BytesIO]:
    """Yield a buffer, whose content becomes `path` if the block succeeds."""
    check_writable(path)
    with io.BytesIO() as buffer:
        yield buffer
        write_bytes(path, buffer.getvalue())


def write_bytes(path: PathLike, data: bytes) -> None:
    check_writable(path)
    target = Path(path).resolve()
    scratch = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        if not _write_then_name(scratch, data):
            with scratch.open("xb") as file:
                _write_through(file, data)
        scratch.replace(target)
    except OSError as cause:
        raise OSError(cause.errno, cause.strerror or str(cause), str(path)) from None
    finally:
        with suppress(OSError):
            scratch.unlink()


def _write_then_name(path: Path, data: bytes) -> bool:
    """A file with no name leaves nothing behind if the process is killed. False if it cannot."""
    try:
        handle = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o666)
    except (AttributeError, OSError):  # Only Linux has it, and not on every file system.
        return False
    with os.fdopen(handle, "wb") as file:
        _write_through(file, data)
        try:
            # The descriptor is ignored, but makes Python choose the call that follows links.
            os.link(f"/proc/self/fd/{handle}", path, src_dir_fd=handle)
        except OSError:
            return False
    return True


def _write_through(file: BinaryIO, data: bytes) -> None:
    file.write(data)
    file.flush()
    os.fsync(file.fileno())
