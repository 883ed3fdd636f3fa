"""`gridwar reproduce mission`."""

from typing import Any

from baselines.cli import options
from baselines.cli.output import can_plot, figure_text, print_table
from baselines.cli.reproduce.running import report_of
from gym_gridwar.utils.checks import printable


def mission(
    out: options.ReportFolder = options.REPORT_FOLDER,
    seed: options.Seed = 0,
    seeds: options.Seeds = 10,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """RBP, EP, EP+ and (EP+)-A* on the 60 worlds and the 10 hard ones."""
    plots = can_plot("matplotlib", "pygame")
    report = report_of(
        "mission", out, jobs, scheduler, as_json, seed=seed, seeds=seeds, plots=plots
    )
    if as_json:
        return
    _print_mission(report)
    print(f"Episodes, figures by world{' and plots' * plots}: {printable(str(out))}")


def _print_mission(report: dict[str, Any]) -> None:
    policies = report["policies"].items()
    print_table(
        f"Worlds solved ({len(report['seeds'])} seeds, 95% intervals)",
        ["policy", "paper", "of 60", "range", "paper", "of 10 hard", "range"],
        [[name, *_solved(own["solved"]), *_solved(own["solved_hard"])] for name, own in policies],
    )
    print_table(
        "Distance from the optimum, on the 60",
        ["policy", "at best time", "time / best", "regret", "ms each"],
        [
            [
                name,
                figure_text(own["at_optimal_time"], 1),
                figure_text(own["time_ratio"], 3),
                figure_text(own["regret"], 3),
                f"{1000 * own['seconds']:.1f}",
            ]
            for name, own in policies
        ],
    )
    print_table(
        "World by world",
        ["contest", "by", "faster", "equal", "slower"],
        [
            [
                pair,
                by,
                *(count if by == "paper" else figure_text(count, 1) for count in tally.values()),
            ]
            for pair in ("ep+ against ep", "ep+astar against ep+")
            for by, tally in report[pair].items()
        ],
        2,
    )


def _solved(figure: dict[str, Any]) -> list[object]:
    paper = "-" if figure["paper"] is None else figure["paper"]
    return [paper, figure_text(figure, 1), f"{min(figure['by_seed'])}-{max(figure['by_seed'])}"]
