"""`gridwar ladder` and `gridwar check-trace`, which measure against real Robocode."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import baselines
from baselines.cli import options
from baselines.cli.options import int_option, path_option
from baselines.cli.output import can_plot, print_error, stdout_to_stderr
from baselines.robocode.rumble import SAMPLE
from baselines.runs.executors import executor_for
from baselines.tables import print_table
from gym_gridwar import tanks
from gym_gridwar.utils.checks import printable
from gym_gridwar.utils.files import write_text

_REPORT_FORMAT = 1


def ladder(
    tank: Annotated[str, typer.Argument(help=f"{options.TANK_HELP} It may also be a jar.")],
    jars: Annotated[
        list[str], typer.Argument(metavar="JAR_OR_FOLDER...", help="The real robots to fight.")
    ],
    battles: Annotated[int, int_option("The number of battles against each robot.")] = 1,
    rounds: Annotated[int, int_option("The number of rounds in each battle.")] = 35,
    seed: options.RandomSeed = 0,
    out: Annotated[
        Path | None, path_option("The folder to write to and resume. The default is under ladder/.")
    ] = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Measure a tank against real robots, in real Robocode, and give its APS."""
    from baselines.evaluation.ladder import ladder_settings

    options.allow_local_modules([tank])
    sizes: dict[str, Any] = {"battles": battles, "rounds": rounds, "seed": seed}
    with stdout_to_stderr():
        settings = ladder_settings(tank, **sizes)
    folder = out or options.run_folder("ladder", options.slug(Path(tank).name)[:40], settings)
    journal = folder / "ladder.journal"
    with stdout_to_stderr(), executor_for(jobs, scheduler) as executor:
        folder.mkdir(parents=True, exist_ok=True)
        if journal.exists():
            print(f"Resuming from {printable(str(journal))}", file=sys.stderr)
        results = baselines.ladder(
            tank, jars, **sizes, executor=executor, journal=journal, progress=True
        )
    report = _report(results) | sizes
    write_text(folder / "report.json", json.dumps(report, indent=1) + "\n")
    if not (out or results.failed):
        journal.unlink()  # A journal cannot detect a change in a policy's code.
    if can_plot("matplotlib"):
        from baselines.studies.real_robots import plot_ladder

        plot_ladder(results, folder / "ladder.png")
    for reason in results.failed.values():
        print(f"gridwar: left out: {printable(reason)}", file=sys.stderr)
    if as_json:
        print(json.dumps(report))
    else:
        _print(results, battles * rounds, folder)


def _report(results: "baselines.LadderResults") -> dict[str, Any]:
    return {
        "format": _REPORT_FORMAT,
        "tank": results.name,
        "aps": results.aps.mean,
        "aps_interval": [results.aps.low, results.aps.high],
        "rank": results.rank,
        "against": {name: share.mean for name, share in results.against.items()},
        "troubles": results.troubles,
        "failed": results.failed,
    }


def _print(results: "baselines.LadderResults", rounds: int, folder: Path) -> None:
    rows = [
        [name, "; ".join(results.troubles.get(name, [])), SAMPLE.get(name, ""), share.text(1)]
        for name, share in results.against.items()
    ]
    title = f"{results.name}, {rounds} rounds against each (95% intervals over rounds)"
    print_table(title, ["robot", "trouble", "its rank", "share of the points"], rows, 2)
    left_out = f", with {len(results.failed)} left out" if results.failed else ""
    print(f"APS {results.aps.text(1)} against {len(results.against)} robots{left_out}.")
    if results.rank:
        print(f"In RoboRumble that would be about rank {results.rank} of 1,222.")
    print(f"Report and any plot: {printable(str(folder))}")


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
