"""`gridwar worlds`: list, show, check, patrol and generate."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

import baselines
from baselines.cli import flags
from baselines.cli.flags import int_option, path_option
from baselines.cli.output import USER_ERRORS, print_error
from baselines.tables import print_table
from gym_gridwar import mission
from gym_gridwar.utils.checks import printable
from gym_gridwar.utils.files import check_writable

app = typer.Typer(help="List, show, check, patrol and generate mission worlds.")

Worlds = Annotated[
    list[str] | None,
    typer.Argument(metavar="[WORLD]...", help=f"{flags.WORLD_HELP} The default is paper."),
]


@app.callback(invoke_without_command=True)
def _default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_worlds()


@app.command("list")
def list_worlds(worlds: Worlds = None, as_json: flags.Json = False) -> None:
    """List worlds with their sizes, enemies and journeys."""
    rows = [
        {
            "world": world.name,
            "rows": world.scenario.shape[0],
            "columns": world.scenario.shape[1],
            "enemies": len(world.scenario.enemies),
            "fuel": world.scenario.fuel,
            "start": list(world.start),
            "heading": world.heading.name.lower(),
            "target": list(world.target),
        }
        for world in mission.load_worlds(worlds or "paper")
    ]
    if as_json:
        print(json.dumps(rows))
    else:
        print_table(f"{len(rows)} worlds", list(rows[0]), [list(row.values()) for row in rows])


@app.command()
def show(
    world: Annotated[str, typer.Argument(help="The name or file of the world.")],
    case: Annotated[str | None, typer.Option(help="Draw only this case of a scenario.")] = None,
    out: Annotated[Path | None, path_option("Write a .png file in place of the text.")] = None,
) -> None:
    """Draw a world, or each case of a scenario, at its start."""
    baselines.show_world(world, case, out=out)


@app.command()
def check(worlds: Worlds = None) -> None:
    """Check world files, and print each world's optimum or the reason that it is unsolvable."""
    all_solvable = True
    for spec in worlds or ["paper"]:
        try:
            for world in mission.load_worlds(spec):
                is_solvable, verdict = baselines.check_world(world)
                print(f"{printable(world.name)}: {verdict}")
                all_solvable &= is_solvable
        except USER_ERRORS as error:
            print_error(error)
            all_solvable = False
    if not all_solvable:
        sys.exit(1)


@app.command()
def patrol(
    world: Annotated[str, typer.Argument(help="The name of one scenario, or any map file.")],
    out: Annotated[Path, path_option("The .toml file to write.")],
    count: Annotated[
        int | None, int_option("The number of patrols. The default is a quarter of the map's side.")
    ] = None,
    seed: flags.RandomSeed = 0,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing file.")] = False,
) -> None:
    """Add patrols across a map's journeys, which stay solvable."""
    check_writable(out)
    if out.is_file() and not force:
        raise ValueError(f"{out}: it exists; add --force to replace it")
    mission.save_worlds(out, mission.add_patrols(world, count, seed=seed))
    print(printable(str(out)))


@app.command()
def generate(
    out: Annotated[Path, path_option("The folder to write to, or a .toml file.")] = Path("worlds"),
    size: Annotated[int | None, int_option("Make one scenario of this side length.")] = None,
    seed: Annotated[int | None, int_option("The scenario's seed. The default is 0.")] = None,
    cases: Annotated[
        int | None, int_option("The number of cases, up to 12. The default is 5.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace files that differ.")] = False,
    difficulty: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=FACTOR", help="Multiply enemies, damage, woods or budget."),
    ] = None,
) -> None:
    """Write the bundled worlds again, byte for byte, or with --size write a new scenario."""
    factors = dict(flags.parse_assignment("--difficulty", text) for text in difficulty or ())
    paths = baselines.write_worlds(
        out, size, seed=seed, cases=cases, difficulty=factors, force=force
    )
    for path in paths:
        print(printable(str(path)))
