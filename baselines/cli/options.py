"""Options that several subcommands share."""

import hashlib
import json
import re
import sys
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

import typer

from baselines.policy import Policy
from baselines.registry import make, names, setting_names
from gym_gridwar.tanks import OPPONENTS
from gym_gridwar.utils.checks import short_repr
from gym_gridwar.utils.files import expand_path

WORLD_HELP = "Name a world (m30-4e), a scenario (m30-4), a set (paper, hard, test) or a path."
TANK_HELP = (
    f"A tank is one of {', '.join([*OPPONENTS, *names('tanks')])}, sparring or sparring-N, or a "
    "genome, a .gp, .npz or .zip file, or module:attribute."
)
_MAX_DIGITS = 1000


def int_option(help: str) -> Any:
    """Return an option that takes a whole number in any notation, such as 1e4."""
    return typer.Option(help=help, parser=parse_int, metavar="INTEGER")


def path_option(help: str) -> Any:
    """Return an option that takes a path. It expands the `~` of `--out=~/x`, as no shell does."""
    return typer.Option(help=help, parser=expand_path, metavar="PATH")


def parse_int(text: str | int) -> int:
    with suppress(ArithmeticError):
        if (number := Decimal(text)).adjusted() < _MAX_DIGITS and number == number.to_integral():
            return int(number)
    raise typer.BadParameter(f"found {short_repr(text)}; use a whole number, such as 10000 or 1e4")


RandomSeed = Annotated[int, int_option("The seed of all random generators.")]
Seed = Annotated[int, int_option("The first of the seeds.")]
Seeds = Annotated[int, int_option("The number of seeds.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON in place of the tables.")]
Engine = Annotated[
    str, typer.Option(help="The engine is gridwar, or robocode, where a tank may be a robot's jar.")
]
Jobs = Annotated[int, int_option("The number of worker processes.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster of this scheduler.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Set this in each policy that takes it."),
]


def allow_local_modules(names: list[str]) -> None:
    if any(":" in name for name in names):
        sys.path.append(str(Path.cwd()))  # A console script does not look there by itself.


def run_folder(parent: str | Path, label: str, settings: object) -> Path:
    """Return a folder named by a digest of `settings`, so that only the same command resumes."""
    digest = hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:6]
    return Path(parent, f"{label}-{digest}")


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())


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
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value
