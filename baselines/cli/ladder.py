"""`gridwar ladder`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import baselines
from baselines.cli import options
from baselines.cli.output import can_plot, print_table, stdout_to_stderr
from baselines.robocode.rumble import SAMPLE
from baselines.runs.executors import executor_for
from gym_gridwar.utils.checks import printable
from gym_gridwar.utils.files import write_text

_REPORT_FORMAT = 1


def ladder(
    tank: Annotated[str, typer.Argument(help=f"{options.TANK_HELP} Or a jar.")],
    jars: Annotated[
        list[str], typer.Argument(metavar="JAR_OR_FOLDER...", help="The real robots to fight.")
    ],
    battles: Annotated[int, options.int_option("Against each robot.")] = 1,
    rounds: Annotated[int, options.int_option("In each battle.")] = 35,
    seed: Annotated[int, options.int_option("Fixes the starts and the shuffles.")] = 0,
    out: Annotated[
        Path | None,
        options.path_option("A folder. A run in it resumes. Default: one under ladder/."),
    ] = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Measure a tank against real robots, in real Robocode, and give its APS."""
    from baselines.evaluation.ladder import ladder_settings

    options.allow_local_modules([tank])
    with stdout_to_stderr():
        settings = ladder_settings(tank, battles, rounds, seed)
    folder = out or options.run_folder("ladder", options.slug(Path(tank).name)[:40], settings)
    journal = folder / "ladder.journal"
    with stdout_to_stderr(), executor_for(jobs, scheduler) as executor:
        folder.mkdir(parents=True, exist_ok=True)
        if journal.exists():
            print(f"Resuming from {printable(str(journal))}", file=sys.stderr)
        plan: dict[str, Any] = {"battles": battles, "rounds": rounds, "seed": seed}
        results = baselines.ladder(
            tank, jars, **plan, executor=executor, journal=journal, progress=True
        )
    report = _report(results) | plan
    write_text(folder / "report.json", json.dumps(report, indent=1) + "\n")
    if not (out or results.failed):
        journal.unlink()  # A change to a policy's code does not show, so the next run is afresh.
    if can_plot("matplotlib"):
        from baselines.plots.ladder import plot_ladder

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
    print_table(
        f"{results.name}, {rounds} rounds against each (95% intervals over rounds)",
        ["robot", "trouble", "its rank", "share of the points"],
        [
            [name, "; ".join(results.troubles.get(name, [])), SAMPLE.get(name, ""), share.text(1)]
            for name, share in results.against.items()
        ],
        2,
    )
    left_out = f", with {len(results.failed)} left out" if results.failed else ""
    print(f"APS {results.aps.text(1)} against {len(results.against)} robots{left_out}.")
    if results.rank:
        print(f"In RoboRumble that would be about rank {results.rank} of 1,222.")
    print(f"Report and any plot: {printable(str(folder))}")
