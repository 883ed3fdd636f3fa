"""Runs a list of jobs with a progress bar, and with a journal from which the run resumes."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from baselines.runner.jobs import run_jobs
from baselines.runner.journal import journal_at
from baselines.runner.progress import progress_bar
from gym_gridwar._util.files import PathLike

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Ledger(Generic[Job, Outcome]):
    """A journal, with how a finished job becomes an entry and how an entry is read back."""

    path: PathLike | None
    settings: Mapping[str, Any]
    write: Callable[[Job, Outcome], Any]
    read: Callable[[str, Any], tuple[Job, Outcome]]  # It gets the entry's place, for errors.


def run_resumably(
    work: Callable[[Job], Outcome],
    jobs: Sequence[Job],
    executor: Executor | None,
    ledger: Ledger[Job, Outcome],
    *,
    unit: str,
    label: Callable[[Job], str],
    progress: bool,
) -> dict[Job, Outcome]:
    done: dict[Job, Outcome] = {}

    def recall(place: str, entry: Any) -> None:
        job, outcome = ledger.read(place, entry)
        done[job] = outcome

    with journal_at(ledger.path, ledger.settings, recall) as note:
        waiting = [job for job in jobs if job not in done]
        with progress_bar(unit, len(jobs), progress, len(jobs) - len(waiting)) as count:

            def finish(job: Job, outcome: Outcome) -> None:
                note(ledger.write(job, outcome))
                done[job] = outcome
                count(label(job))

            run_jobs(work, waiting, executor, finish)
    return done


def plain_ledger(
    path: PathLike,
    settings: Mapping[str, Any],
    key: str,
    read: Callable[[Any], tuple[Job, dict[str, Any]]],
) -> Ledger[Job, dict[str, Any]]:
    """An entry is the outcome, with its job under `key`. `read` raises on a damaged one."""

    def checked(place: str, entry: Any) -> tuple[Job, dict[str, Any]]:
        try:
            job, outcome = read(entry)
            hash(job)  # It becomes a key, and a damaged one may hold a list.
        except (KeyError, TypeError, ValueError, AttributeError):
            raise ValueError(f"{place}: damaged; delete it to resume") from None
        return job, outcome

    return Ledger(path, settings, lambda job, outcome: {key: job, **outcome}, checked)
