"""The `gridwar` command. Subcommands import the games only when they run."""

import _thread
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer

from baselines.cli import evaluate, play, robocode, studies, tanks, track, train, worlds
from baselines.cli.output import USER_ERRORS, print_error
from gym_gridwar.policies.user_errors import is_from_a_policy
from gym_gridwar.utils.checks import printable

_SECONDS_TO_LEAVE_THE_CALLBACK = 0.02

app = typer.Typer(
    help="Baselines, worlds and benchmarks for the GridWar environments.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="rich",
)
for _command in (
    *(evaluate.evaluate, tanks.battle, robocode.ladder, tanks.evolve, tanks.profile),
    *(train.train, track.track, robocode.export, studies.leaderboard, play.watch, play.replay),
    *(play.play, studies.pareto, studies.learn_rules, robocode.check_trace, studies.bench),
):
    app.command()(_command)
app.add_typer(worlds.app, name="worlds")
app.add_typer(studies.reproduce, name="reproduce")


def main(arguments: list[str] | None = None) -> None:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")  # Not every terminal has ± or ▲.
    warnings.formatwarning = lambda message, *_: f"gridwar: warning: {printable(str(message))}\n"
    try:
        with _redelivering_interrupts():
            app(arguments, prog_name="gridwar")
    except USER_ERRORS as error:
        if is_from_a_policy(error):
            raise
        print_error(error)
        sys.exit(1)


@contextmanager
def _redelivering_interrupts() -> Iterator[None]:
    """Raise a Ctrl-C again if Python drops it in a callback from C. The compiler makes many."""

    def on_unraisable(report: Any) -> None:
        if report.exc_type is KeyboardInterrupt:
            threading.Timer(_SECONDS_TO_LEAVE_THE_CALLBACK, _thread.interrupt_main).start()
        else:
            previous_hook(report)

    previous_hook, sys.unraisablehook = sys.unraisablehook, on_unraisable
    try:
        yield
    finally:
        sys.unraisablehook = previous_hook
