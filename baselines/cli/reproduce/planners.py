"""`gridwar reproduce planners`."""

from typing import Annotated, Any

import typer

from baselines.cli import options
from baselines.cli.output import can_plot, figure_text, print_table
from baselines.cli.reproduce.running import report_of
from gym_gridwar.utils.checks import printable


def planners(
    out: options.ReportFolder = options.REPORT_FOLDER,
    seed: options.Seed = 0,
    seeds: options.Seeds = 10,
    world: Annotated[list[str] | None, typer.Option(help="Only this set: paper or tight.")] = None,
    generations: Annotated[int, options.int_option("The largest budget.")] = 500,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """EP, EP+ and (EP+)-A* against their numbers of evaluations, on the 60 and on tight worlds."""
    own: dict[str, Any] = {"generations": generations, "plots": can_plot("matplotlib")}
    own |= {"worlds": world} if world else {}
    report = report_of("planners", out, jobs, scheduler, as_json, seed=seed, seeds=seeds, **own)
    if as_json:
        return
    for name, curves in report["curves"].items():
        print_table(
            f"The set {name} ({len(report['seeds'])} seeds, 95% intervals)",
            [
                "planner",
                "generations",
                "evaluations",
                f"solved of {curves['ep'][0]['worlds']}",
                "regret",
            ],
            [
                [
                    *(planner, point["generations"], f"{point['evaluations']:,.0f}"),
                    *(figure_text(point["solved"], 1), figure_text(point["regret"], 3)),
                ]
                for planner, points in curves.items()
                for point in points
            ],
        )
    print(f"Figures by seed{' and a plot' * own['plots']}: {printable(str(out))}")
