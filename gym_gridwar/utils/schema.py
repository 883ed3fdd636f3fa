"""Validates stored data against a schema, and reports the first problem in our usual form."""

import functools
from typing import Annotated, Any, TypeVar

from pydantic import Field, TypeAdapter, ValidationError

from gym_gridwar.utils.checks import printable, short_repr

T = TypeVar("T")

# The bounds make these safe to average and to pass to kernels.
BoundedInt = Annotated[int, Field(strict=True, ge=-(10**15), le=10**15)]
BoundedFloat = Annotated[float, Field(strict=True, ge=-1e15, le=1e15)]

_adapter: Any = functools.cache(TypeAdapter)


def validate(place: str, schema: type[T], value: Any) -> T:
    """Return `value`, which came from JSON, converted to the type `schema`."""
    try:
        return _adapter(schema).validate_python(value)  # type: ignore[no-any-return]
    except ValidationError as error:
        first_error = error.errors()[0]
    path = "".join(f"[{key}]" if isinstance(key, int) else f", {key}" for key in first_error["loc"])
    problem = f"found {short_repr(first_error['input'])}; {first_error['msg'].lower()}"
    if first_error["type"] == "missing":
        problem = "it is missing"
    raise ValueError(f"{place}{printable(path)}: {problem}")
