"""`gridwar leaderboard`."""

from pathlib import Path
from typing import Annotated

import typer

from baselines.cli import options
from baselines.runs.executors import executor_for
from gym_gridwar.utils.files import check_writable, write_text


def leaderboard(
    seeds: options.Seeds = 10,
    battles: Annotated[int, options.int_option("For each pair of tanks.")] = 10,
    rounds: Annotated[int, options.int_option("In each battle.")] = 10,
    out: Annotated[Path | None, options.path_option("Write it here, and do not print it.")] = None,
    ladder: Annotated[
        Path | None, options.path_option("A folder of jars. Adds each tank's APS against them.")
    ] = None,
    journals: Annotated[
        Path | None, options.path_option("A folder, from which ladders resume.")
    ] = None,
    plot: Annotated[
        Path | None, options.path_option("Draw sparring against the ladder here.")
    ] = None,
    held_out: Annotated[
        bool, typer.Option("--held-out", help="Adds the reference agents on the test split.")
    ] = False,
    track: Annotated[
        int | None, options.int_option("Adds agents that it trains for so many steps.")
    ] = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
) -> None:
    """Rank every baseline and trained agent, as a page of Markdown."""
    from baselines.studies.leaderboard import leaderboard as page_for

    if out:
        check_writable(out)
    if (journals or plot) and not ladder:
        raise ValueError("--journals and --plot are for a --ladder")
    if plot:
        from baselines.figures import check_plot_path

        check_plot_path(plot)
        check_writable(plot)
    if journals:
        journals.mkdir(parents=True, exist_ok=True)
    with executor_for(jobs, scheduler) as executor:
        page, outside = page_for(
            seeds, battles, rounds, executor, True, ladder, journals, held_out, track
        )
    if out:
        write_text(out, page)
    else:
        print(page, end="")
    if plot:
        from baselines.plots.sparring import plot_sparring
        from baselines.studies.outside import rank_correlation

        scores = {tank: (own.sparring.mean, own.ladder.aps.mean) for tank, own in outside.items()}
        plot_sparring(scores, rank_correlation([*outside.values()]), plot)
