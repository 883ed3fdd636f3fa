"""`gridwar profile`."""

import json
import textwrap
from typing import Annotated

import typer

import baselines
from baselines.cli import options
from baselines.cli.evolve import FIGURES, figures_of
from baselines.cli.output import print_table, stdout_to_stderr
from baselines.evolution.gallery import evolved
from gym_gridwar.tanks.opponents import is_sparring
from gym_gridwar.utils.checks import printable


def profile(
    tanks: Annotated[list[str], typer.Argument(metavar="TANK...", help=options.TANK_HELP)],
    against: Annotated[
        list[str] | None, typer.Option(metavar="TANK", help="May repeat. Default: walls.")
    ] = None,
    melee: Annotated[bool, typer.Option("--melee", help="Against them all at once.")] = False,
    rounds: int = 500,
    seed: Annotated[int, options.int_option("Fixes the starts and the shuffles.")] = 0,
    engine: options.Engine = "gridwar",
    as_json: options.Json = False,
) -> None:
    """Measure what tanks do, and name their styles."""
    from baselines.evaluation.matchups import Matchups, profile_in
    from gym_gridwar.tanks.opponents.sparring.family import Sparring

    opponents = against or ["walls"]
    options.allow_local_modules(tanks + opponents)
    with stdout_to_stderr():
        seen = [
            profile_in(Matchups(opponents, melee, tank=tank, engine=engine), seed, rounds)
            for tank in tanks
        ]
    rows = [
        {"tank": tank, "style": own.style, **own._asdict()}
        for tank, own in zip(tanks, seen, strict=True)
    ]
    if as_json:
        print(json.dumps(rows))
        return
    for tank in tanks:
        if found := evolved(tank):
            print(f"{printable(tank.strip())}\n{found.describe()}\n")
        elif is_sparring(tank) and isinstance(member := baselines.make(tank), Sparring):
            print(f"{member.name}\n{textwrap.fill(member.describe(), 100)}\n")
    print_table(
        f"{rounds} rounds",
        ["tank", "style", *FIGURES],
        [[row["tank"], row["style"] or "-", *figures_of(row)] for row in rows],
        2,
    )
