"""A clock that stands still while Numba compiles, or loads what it compiled."""

import threading
import time

from numba.core import event


class _Compiling(event.Listener):  # type: ignore[misc]
    def __init__(self) -> None:
        self.thread = _Tally()

    def on_start(self, _: object) -> None:
        if self.thread.depth == 0:
            self.thread.seconds -= time.perf_counter()
        self.thread.depth += 1

    def on_end(self, _: object) -> None:
        self.thread.depth -= 1
        if self.thread.depth == 0:
            self.thread.seconds += time.perf_counter()


class _Tally(threading.local):
    depth = 0
    seconds = 0.0


_COMPILING = _Compiling()
event.register("numba:compiler_lock", _COMPILING)


def working_seconds() -> float:
    """Like `time.perf_counter`, for differences within one thread."""
    return time.perf_counter() - _COMPILING.thread.seconds
