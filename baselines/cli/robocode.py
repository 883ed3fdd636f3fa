"""`gridwar ladder`, `gridwar check-trace` and `gridwar export`, which involve real Robocode."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import baselines
from baselines.cli import flags
from baselines.cli.flags import int_option, path_option
from baselines.cli.output import print_error, stdout_to_stderr
from baselines.robocode.rumble import SAMPLE
from baselines.runs.executors import executor_for
from baselines.tables import print_table
from gym_gridwar import tanks
from gym_gridwar.tanks.robocode.installation import NotInstalledError, find_installation
from gym_gridwar.utils.checks import printable


def ladder(
    tank: Annotated[str, typer.Argument(help=f"{flags.TANK_HELP} It may also be a jar.")],
    jars: Annotated[
        list[str], typer.Argument(metavar="JAR_OR_FOLDER...", help="The real robots to fight.")
    ],
    battles: Annotated[int, int_option("The number of battles against each robot.")] = 1,
    rounds: Annotated[int, int_option("The number of rounds in each battle.")] = 35,
    seed: flags.RandomSeed = 0,
    time_limit: Annotated[
        bool,
        typer.Option("--time-limit", help="Use Robocode's own time limit for a turn, not 50 ms."),
    ] = False,
    out: Annotated[
        Path | None,
        path_option("The folder to write to and resume. By default it is a new one under ladder/."),
    ] = None,
    jobs: flags.Jobs = 1,
    scheduler: flags.Scheduler = None,
    as_json: flags.Json = False,
) -> None:
    """Measure a tank against real robots, in real Robocode, and give its APS."""
    flags.allow_local_modules([tank])
    sizes: dict[str, Any] = {"battles": battles, "rounds": rounds, "seed": seed}
    if time_limit:
        sizes["time_limit"] = True
    with stdout_to_stderr(), executor_for(jobs, scheduler) as executor:
        results = baselines.ladder(
            tank, jars, **sizes, executor=executor, out=out, out_parent="ladder", progress=True
        )
    for reason in results.failed.values():
        print(f"gridwar: left out: {printable(reason)}", file=sys.stderr)
    if as_json:
        print(json.dumps(results.report() | sizes))
        return
    rows = [
        [name, "; ".join(results.troubles.get(name, [])), SAMPLE.get(name, ""), share.text(1)]
        for name, share in results.against.items()
    ]
    title = f"{results.name}, {battles * rounds} rounds against each (95% intervals over rounds)"
    print_table(title, ["robot", "trouble", "its rank", "share of the points"], rows, 2)
    left_out = f", with {len(results.failed)} left out" if results.failed else ""
    print(f"APS {results.aps.text(1)} against {len(results.against)} robots{left_out}.")
    if results.rank:
        print(f"In RoboRumble that would be about rank {results.rank} of 1,222.")
    print(f"Report and any plot: {printable(str(results.folder))}")


def check_trace(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="The recordings, as .jsonl or .jsonl.gz."),
    ],
) -> None:
    """Replay recordings of real Robocode, and name the first tick and value that differ."""
    all_match = True
    for file in files:
        try:
            replay = tanks.check_trace(file)
        except ValueError as error:
            print_error(error)
            all_match = False
            continue
        if replay.difference:
            print(printable(f"{file}: differs at {replay.difference}"))
            all_match = False
        else:
            print(printable(f"{file}: all {replay.ticks} ticks match"))
    if not all_match:
        sys.exit(1)


def export(
    policy: Annotated[
        str, typer.Argument(help="The policy: ppo-duel, trained, an .npz file, or an SB3 .zip.")
    ],
    name: Annotated[
        str | None, typer.Option(help="The robot's Class or package.Class. The default is Trained.")
    ] = None,
    out: Annotated[Path, path_option("The folder to write to.")] = Path(),
    lock_radar: Annotated[
        bool, typer.Option("--lock-radar", help="Lock the radar. By default, follow training.")
    ] = False,
    frame_skip: Annotated[
        int | None,
        int_option("The number of ticks that each action lasts. By default, follow training."),
    ] = None,
) -> None:
    """Turn a feed-forward duel policy into a robot for real Robocode."""
    flags.allow_local_modules([policy])
    source, jar = baselines.export(
        policy, out, name=name, lock_radar=lock_radar or None, frame_skip=frame_skip
    )
    print(printable(str(source)))
    try:
        find_installation()
        print(printable(str(jar)))
    except NotInstalledError as error:
        print(printable(f"No jar: {error}"))
