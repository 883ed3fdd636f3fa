"""Python drops a Ctrl-C that arrives in a callback from C, and the compiler makes many of those."""

import _thread
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_SECONDS_TO_LEAVE_THE_CALLBACK = 0.02


@contextmanager
def no_interrupt_lost() -> Iterator[None]:
    def on_unraisable(report: Any) -> None:
        if report.exc_type is KeyboardInterrupt:
            threading.Timer(_SECONDS_TO_LEAVE_THE_CALLBACK, _thread.interrupt_main).start()
        else:
            usual(report)

    usual, sys.unraisablehook = sys.unraisablehook, on_unraisable
    try:
        yield
    finally:
        sys.unraisablehook = usual
