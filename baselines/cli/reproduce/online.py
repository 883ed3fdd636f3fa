"""`gridwar reproduce online`."""

from typing import Annotated

import typer

from baselines.cli import options
from baselines.cli.output import decision_text, figure_text, print_table
from baselines.cli.reproduce.running import report_of
from gym_gridwar.hunt import LEVELS
from gym_gridwar.utils.checks import printable


def online(
    out: options.ReportFolder = options.REPORT_FOLDER,
    seed: options.Seed = 0,
    seeds: options.Seeds = 10,
    world: Annotated[str, typer.Option(help=options.WORLD_HELP)] = "paper",
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """The vehicle against each kind of enemy and level; the online EA's errors and speed."""
    report = report_of("online", out, jobs, scheduler, as_json, seed=seed, seeds=seeds, world=world)
    if as_json:
        return
    rates: dict[tuple[str, str], list[str]] = {}
    for row in report["rows"]:
        rates.setdefault((row["vehicle"], row["enemy"]), []).append(figure_text(row["success"], 3))
    print_table(
        f"The vehicle's success rate ({report['worlds']} worlds, {seeds} seeds, 95% intervals)",
        ["vehicle", "enemies", *LEVELS],
        [[*pair, *own] for pair, own in rates.items()],
        2,
    )
    shares = [
        figure_text(row["departures"], 3)
        for row in report["rows"]
        if (row["vehicle"], row["enemy"]) == ("replan", "online-ea")
    ]
    print_table(
        "The online EA's share of decisions that are not the exhaustive choice",
        ["", *LEVELS],
        [["against replan", *shares]],
    )
    print(f"It takes {decision_text(report['microseconds_per_decision'])}.")
    print(f"Figures by seed, and outcomes: {printable(str(out / 'online-report.json'))}")
