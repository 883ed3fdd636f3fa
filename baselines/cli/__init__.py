"""The `gridwar` command. Subcommands import the games only when they run."""

import os
import sys
import warnings
from pkgutil import resolve_name

import typer

from baselines.cli.interrupts import no_interrupt_lost
from baselines.cli.output import USER_ERRORS, print_error
from gym_gridwar.policies.user_errors import is_from_a_policy
from gym_gridwar.utils.checks import printable

app = typer.Typer(
    help="Baselines, worlds and benchmarks for the GridWar environments.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="rich",
)
# In the order of the help. Each is the function of its name, in the module of its name.
for _name in (
    *("evaluate", "battle", "ladder", "evolve", "profile", "train", "export", "leaderboard"),
    *("watch", "replay", "play", "pareto", "learn_rules", "check_trace", "bench"),
):
    app.command()(resolve_name(f"{__name__}.{_name}:{_name}"))
for _name in ("worlds", "reproduce"):
    app.add_typer(resolve_name(f"{__name__}.{_name}:app"), name=_name)


def main(arguments: list[str] | None = None) -> None:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")  # Not every terminal has ± or ▲.
    warnings.formatwarning = lambda message, *_: f"gridwar: warning: {printable(str(message))}\n"
    try:
        with no_interrupt_lost():
            app(arguments, prog_name="gridwar")
    except USER_ERRORS as error:
        if is_from_a_policy(error):
            raise
        print_error(error)
        sys.exit(1)
