"""Records: a Protocol names the fields once, for mypy and for NumPy alike."""

from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

Flag = Annotated[bool, np.bool_]
UInt8 = Annotated[int, np.uint8]
UInt16 = Annotated[int, np.uint16]
Int32 = Annotated[int, np.int32]
Int64 = Annotated[int, np.int64]
UInt64 = Annotated[np.uint64, np.uint64]
Float64 = Annotated[float, np.float64]


def record_dtype(protocol: type) -> np.dtype[Any]:
    """The aligned dtype of `protocol`, whose fields are `Annotated` with dtypes or are records."""
    fields = [
        (name, get_args(hint)[1] if get_origin(hint) is Annotated else record_dtype(hint))
        for name, hint in get_type_hints(protocol, include_extras=True).items()
    ]
    return np.dtype((np.record, np.dtype(fields, align=True)), align=True)
