"""What the commands print, and where."""

import sys
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, redirect_stdout

from gym_gridwar.errors import MissingExtraError, SearchLimitError
from gym_gridwar.utils.checks import printable
from gym_gridwar.utils.extras import require

USER_ERRORS = (ValueError, OSError, MissingExtraError, SearchLimitError, BrokenExecutor)


def print_error(error: Exception) -> None:
    message = str(error)
    if isinstance(error, OSError) and error.filename:
        message = f"{error.filename}: {error.strerror}"
    print(f"gridwar: {printable(message)}", file=sys.stderr)


def can_plot(*modules: str) -> bool:
    """Return whether `modules` are installed. If not, say that the command will draw no plots."""
    try:
        require("plots", *modules)
    except MissingExtraError as error:
        print_error(MissingExtraError(f"no plots: {error}"))
        return False
    return True


def stdout_to_stderr() -> AbstractContextManager[object]:
    """Keep what a user's policy prints out of the results on standard output."""
    return redirect_stdout(sys.stderr)
