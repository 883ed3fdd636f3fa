"""Tells a person who is waiting that the games are compiling. Logs and workers hear nothing."""

import functools
import multiprocessing
import sys

_NOTICE = "gym_gridwar: compiling for this machine, up to a minute; later runs start at once."


@functools.cache
def announce_compiling() -> None:
    is_watched = "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())
    if is_watched and multiprocessing.parent_process() is None:
        print(_NOTICE, file=sys.stderr, flush=True)
