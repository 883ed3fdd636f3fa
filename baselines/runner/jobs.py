"""The one call behind every long run."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext

from baselines.runner.journal import Journal
from baselines.runner.progress import progress_bar
from baselines.runner.workers import Job, Result, share_out


def run_jobs(
    work: Callable[[Job], Result],
    jobs: Sequence[Job],
    executor: Executor | None,
    *,
    journal: Journal | None = None,
    progress: bool = False,
    unit: str = "",
    label: Callable[[Job], str] = lambda job: "",
) -> list[Result]:
    """`work(job)` for each job, in order. Equal jobs, and those in the journal, are not run again.

    `unit` and `label` are for the progress bar.
    """
    done: dict[Job, Result] = {}
    with journal.opened(done) if journal else nullcontext(lambda result: None) as note:
        waiting = [job for job in dict.fromkeys(jobs) if job not in done]
        with progress_bar(unit, len(jobs), progress, len(jobs) - len(waiting)) as count:

            def finish(job: Job, result: Result) -> None:
                if journal and journal.lasts(result):
                    note(result)
                done[job] = result
                count(label(job))

            share_out(work, waiting, executor, finish)
    return [done[job] for job in jobs]
