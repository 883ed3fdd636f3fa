"""The executors behind `--jobs` and `--scheduler`."""

import logging
import math
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

from gym_gridwar.utils.checks import check_int
from gym_gridwar.utils.extras import require

_CONNECT_SECONDS = 10
_GRACE_SECONDS = 0.4
_WORKER_TIMEOUT_SECONDS = 20


@contextmanager
def executor_for(jobs: int, scheduler: str | None) -> Iterator[Executor | None]:
    check_int("--jobs", jobs, 1, 1024)
    if scheduler is not None and jobs > 1:
        raise ValueError("--jobs and --scheduler are two ways to share the work; choose one")
    if scheduler is not None:
        require("dask", "distributed")
        from distributed.utils import silence_logging_cmgr

        # Dask would log a lost scheduler or worker as pages of tracebacks.
        with silence_logging_cmgr(logging.CRITICAL), _cluster(scheduler) as executor:
            yield executor
    elif jobs > 1:
        with process_pool(jobs) as executor:
            yield executor
    else:
        yield None


@contextmanager
def process_pool(workers: int) -> Iterator[Executor]:
    # Forking is unsafe, because the progress bar's thread may hold a lock at that moment.
    context = multiprocessing.get_context("spawn")
    other_children = set(multiprocessing.active_children())
    with ProcessPoolExecutor(workers, context, _follow_parent) as pool:
        try:
            yield pool
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            for worker in set(multiprocessing.active_children()) - other_children:
                # The pause lets the pool drop its cancelled work, or the kill would raise errors.
                worker.join(_GRACE_SECONDS / workers)
                worker.kill()
            raise


def _follow_parent() -> None:
    """Make this worker ignore Ctrl-C, and exit when its parent ends for any reason."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    from distributed import Client, KilledWorker
    from distributed.comm import CommClosedError

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"--scheduler: no Dask scheduler answers at {address}: {error}") from None
    failures, finished = list[str](), threading.Event()
    threading.Thread(target=_watch_workers, args=(client, finished, failures), daemon=True).start()
    try:
        yield client.get_executor(pure=False)
    except Exception as error:
        if isinstance(error, KilledWorker):
            failures.append("a job's Dask worker died, each time that it was tried")
        elif isinstance(error, CancelledError | CommClosedError) or client.status != "running":
            failures.append(f"the Dask scheduler at {address} is gone")
        if not failures:
            raise
        raise BrokenExecutor(f"{failures[0]}; a journal or checkpoint resumes the run") from None
    finally:
        finished.set()
        client.close()


def _watch_workers(client: Any, finished: threading.Event, failures: list[str]) -> None:
    """Close the client if its workers stay lost. Dask would wait for new ones for ever."""
    last_seen = math.inf
    with suppress(Exception):  # The run finds out by itself that the scheduler is lost.
        while not finished.is_set():
            if client.nthreads():
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > _WORKER_TIMEOUT_SECONDS:
                failures.append("the last Dask worker is gone")
                client.close()
                return
            finished.wait(1)
