"""`gridwar worlds`: list, show, check, patrol and generate."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.text import Text

from baselines.cli import options
from baselines.cli.options import int_option, path_option
from baselines.cli.output import USER_ERRORS, print_error
from baselines.tables import print_table
from gym_gridwar import mission
from gym_gridwar.display.video import write_picture
from gym_gridwar.utils.checks import check_int, printable, to_dataclass
from gym_gridwar.utils.files import check_writable, write_text

app = typer.Typer(help="List, show, check, patrol and generate mission worlds.")

Worlds = Annotated[
    list[str] | None,
    typer.Argument(metavar="[WORLD]...", help=f"{options.WORLD_HELP} The default is paper."),
]


@app.callback(invoke_without_command=True)
def _default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_worlds()


@app.command("list")
def list_worlds(worlds: Worlds = None, as_json: options.Json = False) -> None:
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
    from gym_gridwar.mission.render.scene import opening_scene
    from gym_gridwar.mission.render.text import LEGEND, terminal_text

    if out is None:
        console = Console()
        for member in mission.load_worlds(world, case):
            console.print(Text.from_ansi(terminal_text(opening_scene(member))), soft_wrap=True)
        print(LEGEND)
        return
    if out.suffix.lower() != ".png":
        raise ValueError(f"{out}: pictures are PNG; end the name in .png")
    scene = opening_scene(mission.load_world(world, case))
    from gym_gridwar.mission.render.frame import scene_frame

    write_picture(out, scene_frame(scene))


@app.command()
def check(worlds: Worlds = None) -> None:
    """Check that worlds are well formed and solvable, and give the optimum or the cause."""
    all_solvable = True
    for spec in worlds or ["paper"]:
        try:
            for world in mission.load_worlds(spec):
                all_solvable &= _report_optimum(world)
        except USER_ERRORS as error:
            print_error(error)
            all_solvable = False
    if not all_solvable:
        sys.exit(1)


def _report_optimum(world: mission.World) -> bool:
    from gym_gridwar.mission.diagnosis import cause_of_failure

    if plan := mission.solve(world):
        verdict = f"solvable: time {plan.time}, fuel left {plan.fuel}, resistance {plan.resistance}"
    else:
        verdict = f"unsolvable for its {cause_of_failure(world)}"
    print(f"{printable(world.name)}: {verdict}")
    return plan is not None


@app.command()
def patrol(
    world: Annotated[str, typer.Argument(help="The name of one scenario, or any map file.")],
    out: Annotated[Path, path_option("The .toml file to write.")],
    count: Annotated[
        int | None, int_option("The number of patrols. The default is a quarter of the map's side.")
    ] = None,
    seed: options.RandomSeed = 0,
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
    from gym_gridwar.mission.maps import benchmark
    from gym_gridwar.mission.maps.generate import CASES

    if size is None:
        if seed is not None or cases is not None or difficulty or out.suffix.lower() == ".toml":
            raise ValueError("--seed, --cases, --difficulty and a .toml file need --size")
        texts = {out / name: text for name, text in benchmark.files().items()}
    else:
        count = benchmark.CASES if cases is None else check_int("--cases", cases, 1, CASES)
        path = out if out.suffix.lower() == ".toml" else out / f"g{size}-{seed or 0}.toml"
        factors = dict(options.parse_assignment("--difficulty", text) for text in difficulty or ())
        scales = to_dataclass("--difficulty", mission.Difficulty, factors)
        texts = {path: benchmark.generated_text(size, seed or 0, count, scales)}
    for path, text in texts.items():
        if not force and path.exists() and path.read_bytes() != text.encode():
            raise ValueError(f"{path}: it exists with other content; add --force to replace it")
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, text)
        print(printable(str(path)))
