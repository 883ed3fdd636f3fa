"""`gridwar leaderboard`."""

from pathlib import Path
from typing import Annotated

from baselines.cli import options
from baselines.runner.executors import executor_for
from gym_gridwar._util.files import check_writable, write_text


def leaderboard(
    seeds: options.Seeds = 10,
    battles: Annotated[int, options.whole("For each pair of tanks.")] = 10,
    rounds: Annotated[int, options.whole("In each battle.")] = 10,
    out: Annotated[Path | None, options.path("Write it here, and do not print it.")] = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
) -> None:
    """Rank every baseline and trained agent, as a page of Markdown."""
    from baselines.experiments.leaderboard import leaderboard as page_for

    if out:
        check_writable(out)
    with executor_for(jobs, scheduler) as executor:
        page = page_for(seeds, battles, rounds, executor, progress=True)
    if out:
        write_text(out, page)
    else:
        print(page, end="")
