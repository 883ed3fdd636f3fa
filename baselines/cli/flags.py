"""Turns the fields of an options class into the flags of a command."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from typing import Annotated, Any, get_args, get_origin

import typer

from baselines.cli.options import parse_int
from gym_gridwar.utils.options import Options

Command = Callable[..., None]


def with_flags(
    options_class: type[Options], into: str, *names: str
) -> Callable[[Command], Command]:
    """Replace a command's parameter `into` by a flag for each option, or for each of `names`.

    The command receives a dict of the flags that the user gave.
    """
    declared = [field for field in fields(options_class) if field.name in names or not names]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            values = {field.name: arguments.pop(field.name) for field in declared}
            given = {name: value for name, value in values.items() if value is not None}
            command(**arguments, **{into: given})

        parameters: list[inspect.Parameter] = []
        for parameter in inspect.signature(command).parameters.values():
            parameters += map(_flag, declared) if parameter.name == into else [parameter]
        parameters = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in parameters]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _flag(field: Field[Any]) -> inspect.Parameter:
    kind: Any = field.type if field.type in (int, float, bool) else str
    default, parsing = str(field.default), {}
    if field.type is int:
        parsing = {"parser": parse_int, "metavar": "INTEGER"}
    elif get_origin(field.type) is tuple and get_args(field.type)[0] is int:
        default = ",".join(map(str, field.default))  # type: ignore[arg-type]
        parsing = {"parser": _parse_ints, "metavar": "N,N,..."}
    flag = typer.Option(help=field.metadata["description"], show_default=default, **parsing)
    annotation = Annotated[kind | None, flag]
    return inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _parse_ints(text: str) -> list[int]:
    return [parse_int(part) for part in text.split(",")]
