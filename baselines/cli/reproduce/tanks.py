"""`gridwar reproduce tanks`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from baselines.cli import options
from baselines.cli.evolve import FIGURES, figures_of
from baselines.cli.output import figure_text, print_table
from baselines.cli.reproduce.running import report_of
from gym_gridwar.utils.checks import printable


def tanks(
    out: options.ReportFolder = options.REPORT_FOLDER,
    seed: options.Seed = 0,
    seeds: options.Seeds = 10,
    opponent: Annotated[
        list[str] | None, typer.Option(help="Only this row of Table 4. May repeat.")
    ] = None,
    generations: int = 150,
    fresh_rounds: Annotated[int, options.int_option("For each win rate.")] = 500,
    robot: Annotated[
        Path | None,
        options.path_option("A jar, for the discoveries against veteran to meet in Robocode."),
    ] = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Hong and Cho's Tables 4 and 5, and their GA beside MAP-Elites and random search."""
    own: dict[str, Any] = {"generations": generations, "fresh_rounds": fresh_rounds}
    own |= {"robot": robot} | ({"opponents": opponent} if opponent else {})
    report = report_of("tanks", out, jobs, scheduler, as_json, seed=seed, seeds=seeds, **own)
    if as_json:
        return
    _print_table_4(report)
    if real := report.get("robot"):
        print(
            f"In Robocode, {real['still_win']} of the {real['discovered']} discoveries against "
            f"veteran also beat {printable(real['robot'])}, which is not BigBear.\n"
            f"The best of each seed wins {figure_text(real['win_rate'], 3)} of its rounds.\n"
        )
    _print_methods(report)
    print_table(
        "The paper's codes here",
        ["in the paper", "genome", "against", "style here", *FIGURES],
        [
            [row["paper"], row["genome"], row["opponent"], row["style"] or "-", *figures_of(row)]
            for row in report["codes"]
        ],
        4,
    )
    print(f"Figures by seed, and the best genomes: {printable(str(out / 'tanks-report.json'))}")


def _print_table_4(report: dict[str, Any]) -> None:
    rows = []
    for name, own in report["table_4"].items():
        count, *codes = own["paper"] or "--"
        frequent = [" ".join(codes), " ".join(own["most_frequent"] or "-")]
        ours = figure_text(own["discovered"], 1), figure_text(own["win_rate"], 3)
        rows.append([name, *frequent, count, *ours])
    print_table(
        f"Table 4 ({report['generations']} generations, {len(report['seeds'])} seeds, ±95%)",
        ["against", "codes: paper", "ours", "found: paper", "ours", "best's win rate"],
        rows,
        3,
    )
    print("The codes are the most frequent for the main loop and for a scan.")
    print("The paper's figures in the row of veteran are against BigBear, which is lost.")
    print("It does not define a discovered behaviour, so the counts are not comparable.\n")


def _print_methods(report: dict[str, Any]) -> None:
    print_table(
        f"Each method, for as many battles ({min(report['generations'], 100)} generations)",
        ["against", "method", "best's win rate", "seeds at 90%", "fitness", "found", "styles"],
        [
            [
                *(name, method, figure_text(own["win_rate"], 3), own["reliable_seeds"]),
                figure_text(own["fitness"], 3),
                *(figure_text(own[count], 1) for count in ("discovered", "named_styles")),
            ]
            for name, methods in report["methods"].items()
            for method, own in methods.items()
        ],
        2,
    )
