"""`gridwar track`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

import baselines
from baselines.cli import flags
from baselines.cli.flags import path_option
from baselines.cli.output import stdout_to_stderr
from baselines.figures import check_plot_path
from baselines.runs.executors import executor_for
from baselines.tables import print_table
from gym_gridwar.utils.files import check_writable, write_text

_TRACK = "The track: sensors, view, escape or duel."
_POLICIES = (
    "Each file or module:attribute is one training run of your algorithm. A baseline's name gets "
    "a row of its own. Without a policy, only the references are shown."
)
_WRAP = "A module:attribute that wraps the vector env as in training."
_SPLIT = "Score on the test data, or on the validation data, which has no references."
_TABLE_FORMATS = {".tex": "latex", ".md": "markdown"}


def track(
    track: Annotated[str, typer.Argument(metavar="NAME", help=_TRACK)],
    policies: Annotated[
        list[str] | None, typer.Argument(metavar="[POLICY]...", help=_POLICIES)
    ] = None,
    *,
    name: Annotated[str, typer.Option(help="The name of your algorithm.")] = "mine",
    split: Annotated[str, typer.Option(help=_SPLIT)] = "test",
    wrap: Annotated[str | None, typer.Option(metavar="MODULE:NAME", help=_WRAP)] = None,
    settings: flags.Settings = None,
    plot: Annotated[Path | None, path_option("Plot the results in a .png, .svg or .pdf.")] = None,
    table: Annotated[Path | None, path_option("Write the table to a .tex or .md file.")] = None,
    jobs: flags.Jobs = 1,
    scheduler: flags.Scheduler = None,
    as_json: flags.Json = False,
) -> None:
    """Score training runs on a benchmark track, beside the reference algorithms."""
    chosen = baselines.track(track)
    if plot:
        check_plot_path(plot)
    if table:
        if table.suffix.lower() not in _TABLE_FORMATS:
            raise ValueError(f"{table}: cannot tell the kind of table; use .tex or .md")
        check_writable(table)
    if not policies and (split != "test" or wrap or settings):
        raise ValueError("--split, --wrap and --set are for your policies; give at least one")
    flags.allow_local_modules([wrap or ""])
    results, runs = chosen.reference, dict[str, list[Any]]()
    with stdout_to_stderr(), executor_for(jobs, scheduler) as executor:
        for spec in policies or ():
            (policy,) = flags.make_policies([spec], settings).values()
            is_own = ":" in spec or "." in spec
            runs.setdefault(name if is_own else policy.name, []).append(policy)
        if runs:
            results = chosen.score(runs, wrap=wrap, split=split, executor=executor, progress=True)
    try:
        if as_json:
            print(json.dumps(results.to_dict()))
        else:
            _print(results, shows_task=not runs)
    finally:  # The files are written even if standard output is a closed pipe.
        if table:
            write_text(table, results.table(_TABLE_FORMATS[table.suffix.lower()]))
        if plot:
            results.plot(plot)


def _print(results: Any, shows_task: bool) -> None:
    from baselines.results.bootstrap import MIN_RUNS
    from baselines.tracks.results import table_rows

    track = results.track
    measure, unit = ("APS", "opponent") if track.game == "duel" else ("success rates", "map")
    notes = [
        f"The scores are {measure} in per cent, with 95% intervals over runs and {unit}s. Fewer "
        f"than {MIN_RUNS} runs get no interval."
    ]
    if results.references:
        notes.append(f"P(> x) is the probability of a higher score than a run of x, by {unit}.")
    for name, entry in results.items():
        if entry.privileged:
            notes.append(f"{name} is privileged: it reads more than the observation.")
        if entry.outside:
            notes.append(f"{name} is outside the track: {'; '.join(entry.outside)}.")
    header, *rows = table_rows(results)
    print_table(f"Track {results.title}", header, rows, notes=notes)
    if shows_task:
        options = "".join(f", {key}={value!r}" for key, value in track.env_options.items())
        print(f"The training env is gym.make({track.env_id!r}{options}).")
        print("These commands repeat the first run of each reference:")
        print(*(entry.commands[0] for entry in results.values()), sep="\n")
