"""Tables for the terminal and for Markdown. Names that users choose are printed as plain text."""

import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from baselines.stats import estimate_from_json
from gym_gridwar.utils.checks import encodable, printable

_PIPE_WIDTH = 1000  # Wide enough that no row wraps.
PROFILE_COLUMNS = ("win rate", "shots", "accuracy", "ram share", "distance", "irregularity")


def print_table(
    title: str,
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    text_columns: int = 1,
    notes: Iterable[str] = (),
) -> None:
    """Print a table whose first `text_columns` are aligned left, and the others right."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for index, name in enumerate(header):
        table.add_column(name, justify="left" if index < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*(_plain(str(cell)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH)
    console.print(_plain(title), style="bold")
    console.print(table)
    for note in filter(None, notes):
        console.print(_plain(note))
    console.print()


def _plain(text: str) -> Text:
    return Text(encodable(printable(text)))


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    lines.insert(1, "|" + "---|" * text_columns + "--:|" * (len(header) - text_columns))
    return "\n".join(lines)


def markdown_page(blocks: Iterable[str]) -> str:
    """Join headings, tables and paragraphs into a page, with the paragraphs wrapped."""
    wrap = textwrap.TextWrapper(110, break_long_words=False, break_on_hyphens=False).fill
    return "\n\n".join(block if block.startswith("|") else wrap(block) for block in blocks) + "\n"


def estimate_text(estimate: Mapping[str, Any] | None, digits: int) -> str:
    """Return a report's estimate as the text of a cell."""
    return estimate_from_json(estimate).text(digits) if estimate else "-"


def profile_cells(profile: Mapping[str, Any]) -> list[str]:
    """Return the cells of `PROFILE_COLUMNS`, from the fields of a tank's `Profile`."""
    columns = zip(PROFILE_COLUMNS, (3, 1, 2, 2, 0, 2), strict=True)
    return [f"{profile[name.replace(' ', '_')]:.{digits}f}" for name, digits in columns]
