"""`gridwar check-trace`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from baselines.cli.output import print_error
from gym_gridwar import tanks
from gym_gridwar.utils.checks import printable


def check_trace(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help=".jsonl or .jsonl.gz")],
) -> None:
    """Replay recordings of real Robocode, and name the first tick and value that differ."""
    sound = True
    for file in files:
        try:
            replay = tanks.check_trace(file)
        except ValueError as error:
            print_error(error)
            sound = False
            continue
        verdict = (
            f"differs at {replay.difference}"
            if replay.difference
            else f"all {replay.ticks} ticks match"
        )
        print(printable(f"{file}: {verdict}"))
        sound &= replay.difference is None
    if not sound:
        sys.exit(1)
