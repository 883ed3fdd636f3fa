"""Runs an experiment's jobs, with a journal from which it resumes."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, TypeVar

from baselines.jobs import run_jobs
from baselines.journal import journal_at
from baselines.progress import progress_bar
from gym_gridwar.files import PathLike

Job = TypeVar("Job")
Outcome = dict[str, Any]


def run_resumably(
    work: Callable[[Job], Outcome],
    jobs: Sequence[Job],
    executor: Executor | None,
    *,
    journal: PathLike,
    settings: Mapping[str, Any],
    unit: str,
    read: Callable[[Any], tuple[Job, Outcome]],
    label: Callable[[Job], str],
    progress: bool,
) -> dict[Job, Outcome]:
    """A journal's entry is an outcome, with its job under the key `unit`. `read` checks one."""
    done: dict[Job, Outcome] = {}

    def recall(place: str, entry: Any) -> None:
        try:
            job, outcome = read(entry)
            done[job] = outcome
        except (KeyError, TypeError, ValueError, AttributeError):
            raise ValueError(f"{place}: damaged; delete it to resume") from None

    with journal_at(journal, settings, recall) as note:
        waiting = [job for job in jobs if job not in done]
        with progress_bar(f"{unit}s", len(jobs), progress, len(jobs) - len(waiting)) as count:

            def finish(job: Job, outcome: Outcome) -> None:
                note({unit: job, **outcome})
                done[job] = outcome
                count(label(job))

            run_jobs(work, waiting, executor, finish)
    return done
