"""A progress bar on standard error, which leaves standard output to the results."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from gym_gridwar.utils.checks import printable


@contextmanager
def progress_bar(
    unit: str, total: int, shown: bool = True, done: int = 0
) -> Iterator[Callable[[str], None]]:
    """Yield a function that advances the bar by one unit, and takes a note to show beside it."""
    if not (shown and (console := Console(stderr=True)).is_terminal):
        yield lambda note: None
        return
    bar = Progress(
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn(unit),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
        console=console,
        transient=True,
        redirect_stdout=False,
    )
    with bar:
        task = bar.add_task("starting; a first run also compiles", total=total, completed=done)
        yield lambda note: bar.update(task, advance=1, description=printable(note))
