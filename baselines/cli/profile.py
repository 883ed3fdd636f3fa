"""`gridwar profile`."""

import json
import textwrap
from typing import Annotated

import typer

import baselines
from baselines.cli import options
from baselines.cli.output import stdout_to_stderr
from baselines.evolution.gallery import find_individual
from baselines.tables import PROFILE_COLUMNS, print_table, profile_cells
from gym_gridwar.tanks.opponents import is_sparring
from gym_gridwar.utils.checks import printable

_AGAINST_HELP = "Name an opponent. Repeat the flag for several. \\[default: walls]"
_MELEE_HELP = "Fight all the opponents at once instead of one by one."


def profile(
    tanks: Annotated[list[str], typer.Argument(metavar="TANK...", help=options.TANK_HELP)],
    against: Annotated[list[str] | None, typer.Option(metavar="TANK", help=_AGAINST_HELP)] = None,
    melee: Annotated[bool, typer.Option("--melee", help=_MELEE_HELP)] = False,
    rounds: Annotated[int, options.int_option("The number of rounds against each opponent.")] = 500,
    seed: options.RandomSeed = 0,
    engine: options.Engine = "gridwar",
    as_json: options.Json = False,
) -> None:
    """Measure how tanks play, and name their styles."""
    from gym_gridwar.tanks.opponents.sparring.family import Sparring

    against, rows = against or ["walls"], []
    options.allow_local_modules(tanks + against)
    with stdout_to_stderr():
        for tank in tanks:
            stats = baselines.profile(
                tank, against, melee=melee, rounds=rounds, seed=seed, engine=engine
            )
            rows.append({"tank": tank, "style": stats.style, **stats._asdict()})
    if as_json:
        print(json.dumps(rows))
        return
    for tank in tanks:
        if individual := find_individual(tank):
            print(f"{printable(tank.strip())}\n{individual.describe()}\n")
        elif is_sparring(tank) and isinstance(member := baselines.make(tank), Sparring):
            print(f"{member.name}\n{textwrap.fill(member.describe(), 100)}\n")
    cells = [[row["tank"], row["style"] or "-", *profile_cells(row)] for row in rows]
    print_table(f"{rounds} rounds", ["tank", "style", *PROFILE_COLUMNS], cells, 2)
