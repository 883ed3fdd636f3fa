"""Opt-in threads for kernels that release the GIL."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait


class ThreadSplitter:
    """Splits a range of envs between the calling thread and `count - 1` others."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._start_threads()

    def _start_threads(self) -> None:
        self._process = os.getpid()
        self._pool = ThreadPoolExecutor(self._count - 1, thread_name_prefix="gridwar")

    def run(self, work: Callable[..., None], arguments: tuple[object, ...], total: int) -> None:
        """Call `work(*arguments, first, stop)` on shares that cover `range(total)`."""
        if self._process != os.getpid():  # A fork copies the pool without its threads.
            self._start_threads()
        edges = [total * share // self._count for share in range(self._count + 1)]
        others = [
            self._pool.submit(work, *arguments, edges[share], edges[share + 1])
            for share in range(1, self._count)
        ]
        try:
            work(*arguments, edges[0], edges[1])
            for other in others:
                other.result()
        except BaseException:
            wait(others)  # No thread may still be writing state when the caller moves on.
            raise

    def close(self) -> None:
        if self._process == os.getpid():
            self._pool.shutdown()
