"""A clock that stands still while Numba compiles, or loads what it compiled."""

import threading
import time

from numba.core import event


class _CompileTimer(threading.local, event.Listener):  # type: ignore[misc]
    """Sums the time for which each thread holds Numba's re-entrant compiler lock."""

    depth = 0
    seconds = 0.0

    def on_start(self, _: object) -> None:
        if self.depth == 0:
            self.seconds -= time.perf_counter()
        self.depth += 1

    def on_end(self, _: object) -> None:
        self.depth -= 1
        if self.depth == 0:
            self.seconds += time.perf_counter()


_COMPILE_TIMER = _CompileTimer()
event.register("numba:compiler_lock", _COMPILE_TIMER)


def working_seconds() -> float:
    """Return `time.perf_counter()` minus the time that this thread has spent compiling."""
    return time.perf_counter() - _COMPILE_TIMER.seconds
