"""Turns the fields of an options class into the flags of a command."""

import functools
import inspect
import re
from collections.abc import Callable, Iterable
from dataclasses import Field, fields
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, get_args

import typer

from baselines.cli.options import parse_int
from gym_gridwar.utils.files import expand_path
from gym_gridwar.utils.options import Options

Command = Callable[..., None]
_SIZE, _SIZES = tuple[int, int], tuple[int, ...]
_PARSING: dict[Any, dict[str, Any]] = {
    int: {"parser": parse_int, "metavar": "INTEGER"},
    Path: {"parser": expand_path, "metavar": "PATH"},
    _SIZE: {"metavar": "WxH"},
    _SIZES: {"parser": lambda text: [*map(parse_int, text.split(","))], "metavar": "N,N,..."},
}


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
            options = {}
            for field in declared:
                if (value := arguments.pop(field.name)) is not None:
                    options[field.name] = _parse_size(value) if field.type == _SIZE else value
            command(**arguments, **{into: options})

        parameters: list[inspect.Parameter] = []
        for parameter in inspect.signature(command).parameters.values():
            parameters += map(_flag, declared) if parameter.name == into else [parameter]
        return with_parameters(run, parameters)

    return decorate


def with_parameters(command: Command, parameters: Iterable[inspect.Parameter]) -> Command:
    """Give `command` the signature from which Typer makes its flags."""
    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    command.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in keywords}
    return command


def _flag(field: Field[Any]) -> inspect.Parameter:
    """Return a flag whose value is None unless it is given. Its help shows the field's default."""
    kind: Any = get_args(field.type)[0] if isinstance(field.type, UnionType) else field.type
    description = field.metadata["description"]
    if (default := field.default) is not None and default is not False:
        if isinstance(default, tuple):
            default = ("x" if kind == _SIZE else ",").join(map(str, default))
        description += f" \\[default: {default}]"  # The backslash keeps it from Rich's markup.
    flag = typer.Option(help=description, show_default=False, **_PARSING.get(kind, {}))
    if kind not in (int, float, bool, Path, list[str]):
        kind = str
    annotation = Annotated[kind | None, flag]
    return inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _parse_size(text: str) -> tuple[int, int]:
    if match := re.fullmatch(r"([0-9]{1,9})[xX]([0-9]{1,9})", text.strip()):
        return int(match[1]), int(match[2])
    raise ValueError(f"--field: found {text!r}; write WIDTHxHEIGHT, as in 800x600")
