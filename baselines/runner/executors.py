"""The executors behind `--jobs` and `--scheduler`."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager

from gym_gridwar._util.checks import whole_number
from gym_gridwar._util.extras import require

_CONNECT_SECONDS = 10
_GRACE_SECONDS = 2


@contextmanager
def executor_for(jobs: int, scheduler: str | None) -> Iterator[Executor | None]:
    whole_number("--jobs", jobs, 1, 1024)
    if scheduler is not None and jobs > 1:
        raise ValueError("--jobs and --scheduler are two ways to share the work; choose one")
    if scheduler is not None:
        with _cluster(scheduler) as executor:
            yield executor
    elif jobs > 1:
        with process_pool(jobs) as executor:
            yield executor
    else:
        yield None


@contextmanager
def process_pool(workers: int) -> Iterator[Executor]:
    # Not fork: the progress bar's thread may hold a lock at that moment.
    context = multiprocessing.get_context("spawn")
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(workers, context, _follow_parent) as pool:
        try:
            yield pool
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            for worker in set(multiprocessing.active_children()) - others:
                # The pause also lets the pool drop its cancelled work, which a death would trip on.
                worker.join(_GRACE_SECONDS / workers)
                worker.kill()
            raise


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, however it ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    require("dask", "distributed")
    from distributed import Client

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"--scheduler: no Dask scheduler answers at {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False)
