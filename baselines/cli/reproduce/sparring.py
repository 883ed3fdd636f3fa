"""`gridwar reproduce sparring`."""

from typing import Annotated

from baselines.cli import options
from baselines.cli.output import figure_text, print_table
from baselines.cli.reproduce.running import report_of
from gym_gridwar.utils.checks import printable


def sparring(
    out: options.ReportFolder = options.REPORT_FOLDER,
    seed: options.Seed = 0,
    seeds: options.Seeds = 10,
    population: int = 50,
    generations: int = 30,
    members: Annotated[
        int,
        options.int_option("Of the test split, for the APS. The fitness takes 5 times as many."),
    ] = 200,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """The GA, MAP-Elites and GP beside random search, against opponents that they never met."""
    sizes = {"population": population, "generations": generations, "members": members}
    report = report_of("sparring", out, jobs, scheduler, as_json, seed=seed, seeds=seeds, **sizes)
    if as_json:
        return
    print_table(
        f"{report['battles_in_a_search']:,} battles each ({len(report['seeds'])} seeds, ±95%)",
        ["method", "its control", "fitness on test", "APS there, over 35 rounds"],
        [
            [name, own["control"] or "", figure_text(own["fitness"], 3), figure_text(own["aps"], 1)]
            for name, own in report["methods"].items()
        ],
        2,
    )
    print(f"Figures by seed, and the best tanks: {printable(str(out / 'sparring-report.json'))}")
