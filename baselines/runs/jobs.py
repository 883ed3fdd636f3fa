"""Runs the jobs of a long run, with a progress bar and a journal."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from functools import partial
from typing import Any

from baselines.runs.journal import Journal
from baselines.runs.progress import progress_bar
from baselines.runs.workers import Job, Result, share_out


def run_jobs(
    work: Callable[[Job], Result], jobs: Sequence[Job], executor: Executor | None, **options: Any
) -> list[Result]:
    """Return `work(job)` for each job, in order. The `options` are those of `run_groups`."""
    return run_groups(partial(_run_each, work), jobs, zip, executor, **options)


def _run_each(work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    return [*map(work, jobs)]


def run_groups(
    work: Callable[[Sequence[Job]], Sequence[Result]],
    jobs: Sequence[Job],
    make_groups: Callable[[list[Job]], Iterable[Sequence[Job]]],
    executor: Executor | None,
    *,
    journal: Journal | None = None,
    progress: bool = False,
    unit: str = "",
    label: Callable[[Job], str] = lambda job: "",
) -> list[Result]:
    """Return a result for each job, in order. Duplicate and journalled jobs are not run again.

    `work` receives one of the groups that `make_groups` forms from the remaining jobs. `unit` and
    `label` are shown on the progress bar.
    """
    done: dict[Job, Result] = {}
    store: Any
    with journal.opened(done) if journal else nullcontext() as store:
        pending = [job for job in dict.fromkeys(jobs) if job not in done]
        with progress_bar(unit, len(jobs), progress, len(jobs) - len(pending)) as advance:

            def finish(group: Sequence[Job], results: Sequence[Result]) -> None:
                if journal:
                    store(*filter(journal.should_store, results))
                for job, result in zip(group, results, strict=True):
                    done[job] = result
                    advance(label(job))

            share_out(work, make_groups(pending), executor, finish)
    return [done[job] for job in jobs]
