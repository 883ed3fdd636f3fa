"""The flags that several subcommands share, and the flags that come from options classes."""

import ast
import functools
import inspect
import json
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import Field, fields
from decimal import Decimal
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, get_args

import typer

from baselines.policy import Policy
from baselines.registry import make, names, setting_names
from baselines.training.settings import POLICY_OPTIONS
from gym_gridwar.tanks import OPPONENTS
from gym_gridwar.utils.checks import short_repr
from gym_gridwar.utils.files import expand_path
from gym_gridwar.utils.options import Options

WORLD_HELP = "Name a world (m30-4e), a scenario (m30-4), a set (paper, hard, test) or a path."
TANK_HELP = (
    f"A tank is one of {', '.join([*OPPONENTS, *names('tanks')])}, a family (sparring or "
    "sparring-elite), one of its members (such as sparring-7), a genome, "
    "a .gp, .npz or .zip file, or module:attribute."
)
_MAX_DIGITS = 1000
# These take names and paths, which stay text even if they look like numbers, as a genome does.
_TEXT_OPTIONS = (*POLICY_OPTIONS, "world", "case", "rules", "weights")
Command = Callable[..., None]
_SIZE, _SIZES = tuple[int, int], tuple[int, ...]


def int_option(help: str) -> Any:
    """Return an option that takes a whole number in any notation, such as 1e4."""
    return typer.Option(help=help, **_PARSING[int])


def path_option(help: str) -> Any:
    """Return an option that takes a path. It expands the `~` of `--out=~/x`, as no shell does."""
    return typer.Option(help=help, **_PARSING[Path])


def parse_int(text: str | int) -> int:
    with suppress(ArithmeticError):
        if (number := Decimal(text)).adjusted() < _MAX_DIGITS and number == number.to_integral():
            return int(number)
    raise typer.BadParameter(f"found {short_repr(text)}; use a whole number, such as 10000 or 1e4")


_PARSING: dict[Any, dict[str, Any]] = {
    int: {"parser": parse_int, "metavar": "INTEGER"},
    Path: {"parser": expand_path, "metavar": "PATH"},
    _SIZE: {"metavar": "WxH"},
    _SIZES: {"parser": lambda text: [*map(parse_int, text.split(","))], "metavar": "N,N,..."},
}
RandomSeed = Annotated[int, int_option("The seed of all random generators.")]
Seed = Annotated[int, int_option("The first random seed. The others count up from it.")]
Seeds = Annotated[int, int_option("The number of seeds.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON in place of the tables.")]
Jobs = Annotated[int, int_option("The number of worker processes.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster of this scheduler.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="NAME=VALUE", help="Change a setting of each policy that has it."
    ),
]


def with_flags(
    options_class: type[Options], into: str, *names: str, **spellings: str
) -> Callable[[Command], Command]:
    """Replace a command's parameter `into` by a flag for each option, or for each of `names`.

    The command receives a dict of the flags that the user gave. `spellings` names the flags that
    differ from their options.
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
            if parameter.name == into:
                parameters += [_flag(field, spellings.get(field.name)) for field in declared]
            else:
                parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _flag(field: Field[Any], spelling: str | None) -> inspect.Parameter:
    """Return a flag whose value is None unless it is given. Its help shows the field's default."""
    kind: Any = get_args(field.type)[0] if isinstance(field.type, UnionType) else field.type
    description = field.metadata["description"]
    if (default := field.default) is not None and default is not False:
        if isinstance(default, tuple):
            default = ("x" if kind == _SIZE else ",").join(map(str, default))
        description += f" \\[default: {default}]"  # The backslash keeps it from Rich's markup.
    custom = [spelling] if spelling else []
    flag = typer.Option(*custom, help=description, show_default=False, **_PARSING.get(kind, {}))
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


def allow_local_modules(names: list[str]) -> None:
    """Look in the working folder for "module:attribute", and for the classes of an SB3 model."""
    if any(":" in name or ".zip" in name.lower() for name in names):
        sys.path.append(str(Path.cwd()))  # A console script does not look there by itself.


def make_policies(names: list[str], assignments: list[str] | None) -> dict[str, Policy]:
    """Return the policies by name, each with the settings from `--set` that it takes."""
    allow_local_modules(names + (assignments or []))
    settings = dict(parse_assignment("--set", text) for text in assignments or [])
    unused, policies = set(settings), {}
    for name in names:
        known = setting_names(name)
        accepted = {key: value for key, value in settings.items() if known is None or key in known}
        unused -= accepted.keys()
        policy = make(name, **accepted)
        policies[name if ":" in name else policy.name] = policy
    if unused:
        raise ValueError(f"--set: none of {', '.join(names)} has the setting {min(unused)!r}")
    return policies


def parse_assignment(option: str, text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ValueError(f"{option}: found {text!r}; write NAME=VALUE")
    name, value = name.strip(), value.strip()
    if name == "field" and value[:1].isdigit():
        return name, _parse_size(value)
    return name, _parse_value(value, name in _TEXT_OPTIONS)


def _parse_value(text: str, is_text: bool) -> Any:
    """Read a value that is written as in JSON or in Python. Anything else is a string."""
    numbers: Any = str if is_text else None
    with suppress(ValueError, RecursionError):
        return json.loads(text, parse_int=numbers, parse_float=numbers)
    if flat_list := re.fullmatch(r"[\[(]([^][(){}]*)[])]", text):  # Its names need no quotes.
        items = filter(None, map(str.strip, flat_list[1].split(",")))
        return [_parse_value(item, is_text) for item in items]
    if text in ("True", "False", "None") or text.startswith(("[", "(", "{", "'")):
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return ast.literal_eval(text)
    return text
