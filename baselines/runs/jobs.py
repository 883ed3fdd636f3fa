"""Runs jobs on any `concurrent.futures.Executor`, with a progress bar and a journal."""

import hashlib
import itertools
import pickle
import queue
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, Future
from contextlib import nullcontext
from functools import partial
from typing import Any, TypeVar

import cloudpickle
from boltons.iterutils import chunked_iter

from baselines.runs.journal import Journal
from baselines.runs.progress import progress_bar
from baselines.runs.resume import copy_for_replay
from gym_gridwar.utils.checks import short_repr

Job = TypeVar("Job")
Result = TypeVar("Result")

_MAX_IN_FLIGHT = 512
_PAYLOAD_BYTES_PER_JOB = 200_000  # A larger payload is sent with several jobs, to spread its cost.
_worker_cache = threading.local()


def run_jobs(
    work: Callable[[Job], Result], jobs: Sequence[Job], executor: Executor | None, **options: Any
) -> list[Result]:
    """Return `work(job)` for each job, in order. The `options` are those of `run_groups`."""
    groups_of_one = partial(chunked_iter, size=1)
    return run_groups(lambda group: [work(group[0])], jobs, groups_of_one, executor, **options)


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

    def replay(sample: list[Job]) -> list[Result]:
        results: list[Result] = []
        # The reverse order exposes a policy whose play depends on its earlier episodes.
        groups = [*make_groups(sample)][::-1]
        with progress_bar(f"{unit} checked", len(sample), progress) as advance:

            def collect(group: Sequence[Job], replayed: Sequence[Result]) -> None:
                results.extend(replayed)
                for job in group:
                    advance(label(job))

            _distribute(copy_for_replay(work), groups, executor, collect)
        return results

    distinct = list(dict.fromkeys(jobs))
    opened: Any = journal.opened(distinct, replay) if journal else nullcontext(({}, None))
    with opened as (done, store):
        pending = [job for job in distinct if job not in done]
        with progress_bar(unit, len(jobs), progress, len(jobs) - len(pending)) as advance:

            def finish(group: Sequence[Job], results: Sequence[Result]) -> None:
                if journal:
                    store(*filter(journal.should_store, results))
                for job, result in zip(group, results, strict=True):
                    done[job] = result
                    advance(label(job))

            _distribute(work, make_groups(pending), executor, finish)
    return [done[job] for job in jobs]


def _distribute(
    work: Callable[[Job], Result],
    jobs: Iterable[Job],
    executor: Executor | None,
    finish: Callable[[Job, Result], None],
) -> None:
    """Call `finish(job, work(job))` for each job. Each worker gets its own copy of `work`."""
    if executor is None:
        for job in jobs:
            finish(job, work(job))
        return
    if not isinstance(executor, Executor):
        raise ValueError(
            f"executor: found {short_repr(executor)}; use a concurrent.futures.Executor"
        )
    try:
        payload = cloudpickle.dumps(work)
    except (TypeError, pickle.PicklingError) as error:
        raise ValueError(f"executor: the policy and env must be picklable: {error}") from error
    key = hashlib.sha256(payload).digest()
    batches = chunked_iter(jobs, 1 + len(payload) // _PAYLOAD_BYTES_PER_JOB)
    running: dict[Future[list[Result]], list[Job]] = {}
    # `futures.wait` is avoided, since Ctrl-C can leave it holding a lock that blocks the pool.
    finished: queue.SimpleQueue[Future[list[Result]]] = queue.SimpleQueue()

    def collect(future: Future[list[Result]]) -> None:
        results = future.result()
        for job, result in zip(running.pop(future), results, strict=True):
            finish(job, result)

    try:
        while True:
            for batch in itertools.islice(batches, _MAX_IN_FLIGHT - len(running)):
                future = executor.submit(_run_batch, key, payload, batch)
                running[future] = batch
                future.add_done_callback(finished.put)
            if not running:
                return
            try:
                # On Windows, Ctrl-C cannot break a wait that has no time limit.
                future = finished.get(timeout=0.2)
            except queue.Empty:
                continue
            collect(future)
    finally:
        # After an error or Ctrl-C: start nothing more, and keep what has finished.
        for future in [future for future in running if not future.cancel()]:
            if future.done() and future.exception() is None:
                collect(future)


def _run_batch(key: bytes, payload: bytes, batch: list[Any]) -> list[Any]:
    if getattr(_worker_cache, "key", None) != key:
        _worker_cache.work, _worker_cache.key = pickle.loads(payload), key
    return [_worker_cache.work(job) for job in batch]
