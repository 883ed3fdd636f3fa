"""Tables and errors for the terminal. Names that users choose stay plain text."""

import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import AbstractContextManager, redirect_stdout
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from baselines.stats import estimate_from_json
from gym_gridwar.errors import MissingExtraError, SearchLimitError
from gym_gridwar.utils.checks import printable
from gym_gridwar.utils.extras import require

USER_ERRORS = (ValueError, OSError, MissingExtraError, SearchLimitError, BrokenExecutor)
_UNBOUNDED = 1000


def print_error(error: Exception) -> None:
    message = str(error)
    if isinstance(error, OSError) and error.filename:
        message = f"{error.filename}: {error.strerror}"
    print(f"gridwar: {printable(message)}", file=sys.stderr)


def can_plot(*modules: str) -> bool:
    """If not, it says why, and the command goes on without its plots."""
    try:
        require("plots", *modules)
    except MissingExtraError as error:
        print_error(MissingExtraError(f"no plots: {error}"))
        return False
    return True


def figure_text(figure: dict[str, Any] | None, digits: int) -> str:
    return estimate_from_json(figure).text(digits) if figure else "-"


def decision_text(microseconds: dict[str, float]) -> str:
    return "{act:.1f} µs a decision through act(), and {batched:.2f} in a batch".format(
        **microseconds
    )


def stdout_to_stderr() -> AbstractContextManager[object]:
    """Keeps what a user's policy prints out of the results on standard output."""
    return redirect_stdout(sys.stderr)


def print_table(
    title: str, header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1
) -> None:
    """The first `text_columns` go left, and the figures after them right."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for index, name in enumerate(header):
        table.add_column(name, justify="left" if index < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else _UNBOUNDED)
    console.print(Text(printable(title), style="bold"))
    console.print(table)
    console.print()
