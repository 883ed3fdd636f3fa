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
from baselines.registry import make, names
from gym_gridwar.policies.registry import keywords_of
from gym_gridwar.tanks import OPPONENTS
from gym_gridwar.utils.checks import short_repr
from gym_gridwar.utils.files import expand_path

WORLD_HELP = "A world (m30-4e), a scenario (m30-4), a set (paper, hard, test), a file or a folder."
TANK_HELP = ", ".join(
    [
        *OPPONENTS,
        *names("tanks"),
        "sparring, sparring-N, a genome, a .gp, .npz or .zip file, or module:attribute.",
    ]
)
REPORT_FOLDER = Path("reproduction")
_MOST_DIGITS = 1000


def int_option(help: str) -> Any:
    """An option that takes a whole number, written in any way."""
    return typer.Option(help=help, parser=parse_int, metavar="INTEGER")


def path_option(help: str) -> Any:
    """A shell leaves the `~` in `--out=~/x` as it is."""
    return typer.Option(help=help, parser=expand_path, metavar="PATH")


def parse_int(text: str | int) -> int:
    with suppress(ArithmeticError):
        if (number := Decimal(text)).adjusted() < _MOST_DIGITS and number == number.to_integral():
            return int(number)
    raise typer.BadParameter(f"found {short_repr(text)}; use a whole number, such as 10000 or 1e4")


OneWorld = Annotated[str, typer.Option(help="A world's name, or a file.")]
Case = Annotated[str | None, typer.Option(help="Only this case of each scenario.")]
Static = Annotated[bool, typer.Option("--static", help="Keep every enemy where it starts.")]
Observation = Annotated[str, typer.Option(help="What the policy sees: sensors, view, grid or map.")]
Seed = Annotated[int, int_option("The first seed.")]
Seeds = Annotated[int, int_option("How many seeds.")]
ReportFolder = Annotated[Path, path_option("A folder. A run in it resumes.")]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
FieldSize = Annotated[str, typer.Option(metavar="WxH", help="The tanks' field.")]
Cooling = Annotated[float, typer.Option(help="The heat that a gun loses each tick.")]
Engine = Annotated[
    str, typer.Option(help="gridwar, or robocode for the real game, where a tank may be a jar.")
]
Jobs = Annotated[int, int_option("Worker processes.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster of this scheduler.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A setting, for each policy that has it."),
]


def allow_local_modules(names: list[str]) -> None:
    if any(":" in name for name in names):
        sys.path.append(str(Path.cwd()))  # A console script does not look there by itself.


def run_folder(parent: str | Path, label: str, settings: object) -> Path:
    """Named by its settings, so that the same command resumes and any other starts afresh."""
    digest = hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:6]
    return Path(parent, f"{label}-{digest}")


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())


def field_size(text: str) -> tuple[int, int]:
    if match := re.fullmatch(r"([0-9]{1,9})[xX]([0-9]{1,9})", text.strip()):
        return int(match[1]), int(match[2])
    raise ValueError(f"--field: found {text!r}; write WIDTHxHEIGHT, as in 800x600")


def make_policies(names: list[str], assignments: list[str] | None) -> dict[str, Policy]:
    allow_local_modules(names + (assignments or []))
    settings = dict(parse_assignment("--set", each) for each in assignments or [])
    unused, policies = set(settings), {}
    for name in names:
        known = keywords_of(name)
        own = {key: value for key, value in settings.items() if known is None or key in known}
        unused -= own.keys()
        policy = make(name, **own)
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
