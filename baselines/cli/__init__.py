"""The `gridwar` command. Subcommands import the games only when they run."""

import os
import sys

import typer

from baselines.cli import (
    battle,
    bench,
    check_trace,
    evaluate,
    evolve,
    export,
    leaderboard,
    learn_rules,
    pareto,
    play,
    profile,
    reproduce,
    train,
    watch,
    worlds,
)
from baselines.cli.interrupts import no_interrupt_lost
from baselines.cli.output import USER_ERRORS, complain
from gym_gridwar.policies.blame import is_from_a_policy

app = typer.Typer(
    help="Baselines, worlds and benchmarks for the GridWar environments.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(evaluate.evaluate)
app.command()(battle.battle)
app.command()(evolve.evolve)
app.command()(profile.profile)
app.command()(train.train)
app.command()(export.export)
app.command()(leaderboard.leaderboard)
app.command()(watch.watch)
app.command()(play.play)
app.add_typer(worlds.app, name="worlds")
app.command()(pareto.pareto)
app.add_typer(reproduce.app, name="reproduce")
app.command()(learn_rules.learn_rules)
app.command()(check_trace.check_trace)
app.command()(bench.bench)


def main(arguments: list[str] | None = None) -> None:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")  # Not every terminal has ± or ▲.
    try:
        with no_interrupt_lost():
            app(arguments, prog_name="gridwar")
    except USER_ERRORS as error:
        if is_from_a_policy(error):
            raise
        complain(error)
        sys.exit(1)
