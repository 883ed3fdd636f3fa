"""`gridwar reproduce`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

import baselines
from baselines.cli import options
from baselines.cli.output import complain, print_table
from baselines.executors import executor_for
from baselines.stats import Estimate
from gym_gridwar.checks import printable
from gym_gridwar.errors import MissingExtraError
from gym_gridwar.extras import require

app = typer.Typer(help="Run a paper's experiments, beside its figures.", no_args_is_help=True)


@app.command()
def mission(
    out: Annotated[Path, typer.Option(help="A folder. A run in it resumes.")] = Path(
        "reproduction"
    ),
    seed: options.Seed = 0,
    seeds: Annotated[int, typer.Option(help="How many seeds.")] = 10,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """RBP, EP, EP+ and (EP+)-A* on the 60 worlds and the 10 hard ones."""
    plots = _can_plot()
    with executor_for(jobs, scheduler) as executor:
        report = baselines.reproduce(
            "mission", out, seed=seed, seeds=seeds, executor=executor, plots=plots, progress=True
        )
    if as_json:
        print(json.dumps(report))
        return
    _print_mission(report)
    print(f"Episodes, figures by world{' and plots' * plots}: {printable(str(out))}")


def _can_plot() -> bool:
    try:
        require("plots", "matplotlib", "pygame")
    except MissingExtraError as error:
        complain(MissingExtraError(f"no plots: {error}"))
        return False
    return True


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
                _text(own["at_optimal_time"], 1),
                _text(own["time_ratio"], 3),
                _text(own["regret"], 3),
                f"{1000 * own['seconds']:.1f}",
            ]
            for name, own in policies
        ],
    )
    print_table(
        "World by world",
        ["contest", "by", "faster", "equal", "slower"],
        [
            [pair, by, *(count if by == "paper" else _text(count, 1) for count in tally.values())]
            for pair in ("ep+ against ep", "ep+astar against ep+")
            for by, tally in report[pair].items()
        ],
        2,
    )


def _solved(figure: dict[str, Any]) -> list[object]:
    paper = "-" if figure["paper"] is None else figure["paper"]
    return [paper, _text(figure, 1), f"{min(figure['by_seed'])}-{max(figure['by_seed'])}"]


def _text(figure: dict[str, Any] | None, digits: int) -> str:
    return Estimate(figure["mean"], figure["margin"]).text(digits) if figure else "-"
