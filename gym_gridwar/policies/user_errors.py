"""Marks the errors that a user's own policy raises, so that a command keeps their traceback."""

import sys
import traceback
from collections.abc import Callable
from typing import Any

NOTE = "This was raised in a policy's own code."  # A note survives the trip from a worker.
_OUR_PACKAGES = {"gym_gridwar", "baselines", "numba", *sys.stdlib_module_names}


def call_policy(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    """Call `function`, and add `NOTE` to an error that passed through a user's code."""
    try:
        return function(*arguments, **keywords)
    except Exception as error:
        frames = traceback.walk_tb(error.__traceback__)
        packages = {str(frame.f_globals.get("__name__")).partition(".")[0] for frame, _ in frames}
        if packages - _OUR_PACKAGES and not is_from_a_policy(error):
            error.add_note(NOTE)
        raise


def is_from_a_policy(error: BaseException | None) -> bool:
    if error is None:
        return False
    return NOTE in getattr(error, "__notes__", ()) or is_from_a_policy(error.__cause__)
