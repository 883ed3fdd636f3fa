"""Record dtypes, made from a Protocol that names the fields once for both mypy and NumPy."""

from collections.abc import Callable
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

Flag = Annotated[bool, np.bool_]
Int8 = Annotated[int, np.int8]
UInt8 = Annotated[int, np.uint8]
UInt16 = Annotated[int, np.uint16]
UInt32 = Annotated[int, np.uint32]
Int32 = Annotated[int, np.int32]
Int64 = Annotated[int, np.int64]
UInt64 = Annotated[np.uint64, np.uint64]
Float64 = Annotated[float, np.float64]

_PLAIN = {bool: "?", int: "i8", float: "f8"}


def record_dtype(protocol: type) -> np.dtype[Any]:
    """Return the aligned dtype of `protocol`, whose fields are `Annotated` scalars or records."""
    # NumPy drops a dtype's alignment when it becomes a record, so take the offsets from a plain
    # dtype.
    plain = _plain_dtype(protocol)
    names, formats = zip(*_fields(protocol, record_dtype), strict=True)
    offsets = [field[1] for field in (plain.fields or {}).values()]
    spec: Any = {"names": names, "formats": formats, "offsets": offsets, "itemsize": plain.itemsize}
    return np.dtype((np.record, np.dtype(spec, align=True)), align=True)


def bytes_of(records: Array) -> Array:
    """Return a view with a row of bytes for each record. A copy by fields omits the padding."""
    return records.view(np.uint8).reshape(len(records), records.itemsize)


def _plain_dtype(protocol: type) -> np.dtype[Any]:
    return np.dtype(_fields(protocol, _plain_dtype), align=True)


def _fields(protocol: type, nested: Callable[[type], np.dtype[Any]]) -> list[tuple[str, Any]]:
    def dtype_of(hint: Any) -> Any:
        if get_origin(hint) is Annotated:
            return get_args(hint)[1]
        return _PLAIN.get(hint) or nested(hint)

    hints = get_type_hints(protocol, include_extras=True)
    return [(name, dtype_of(hint)) for name, hint in hints.items()]
