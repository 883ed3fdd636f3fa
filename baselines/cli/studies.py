"""`gridwar reproduce`, `leaderboard`, `pareto`, `learn-rules` and `bench`."""

import json
import shlex
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

import baselines
from baselines.bench.suite import PARTS, benchmark
from baselines.cli import flags
from baselines.cli.flags import int_option, path_option, with_flags
from baselines.cli.output import can_plot
from baselines.runs.executors import executor_for
from baselines.runs.folders import unused_path
from baselines.studies.options import PLOT_MODULES, STUDIES, LeaderboardOptions
from baselines.tables import print_table
from gym_gridwar.mission.options import MissionOptions
from gym_gridwar.utils.checks import printable
from gym_gridwar.utils.files import check_writable, write_text
from gym_gridwar.utils.options import Options

_FOLDER_HELP = (
    "The folder for the report. A run in it resumes. The default is reproduction, "
    "or reproduction-2 and so on if that holds a finished run."
)
_RULES_HELP = "The file for the rules. The default is rbp_rules.json, with a number if that exists."

reproduce = typer.Typer(help="Run a paper's experiments, beside its figures.", no_args_is_help=True)


def _add_study(name: str, options_class: type[Options]) -> None:
    """Add a subcommand of `reproduce`, whose help is the first line of the class's docstring."""

    @reproduce.command(name, help=str(options_class.__doc__).splitlines()[0])
    @with_flags(options_class, "settings", opponents="--opponent", worlds="--world")
    def command(
        settings: dict[str, Any],
        out: Annotated[Path | None, path_option(_FOLDER_HELP)] = None,
        seed: flags.Seed = 0,
        seeds: flags.Seeds = 10,
        jobs: flags.Jobs = 1,
        scheduler: flags.Scheduler = None,
        as_json: flags.Json = False,
    ) -> None:
        from baselines.studies.reproduction import run_reproduction

        plots = can_plot(*PLOT_MODULES.get(name, ()))
        with executor_for(jobs, scheduler) as executor:
            report, folder = run_reproduction(
                name, out, seed, seeds, executor, True, plots, settings
            )
        if as_json:
            print(json.dumps(report))
        else:
            import_module(f"baselines.studies.{name}").print_report(report)
            print(f"The full report and any plots are in {printable(str(folder))}")


for _name, _options_class in STUDIES.items():
    _add_study(_name, _options_class)


@with_flags(LeaderboardOptions, "settings")
def leaderboard(
    settings: dict[str, Any],
    out: Annotated[Path | None, path_option("Write the page here, and do not print it.")] = None,
    jobs: flags.Jobs = 1,
    scheduler: flags.Scheduler = None,
) -> None:
    """Rank every baseline and trained agent, as a page of Markdown."""
    if out:
        check_writable(out)
    with executor_for(jobs, scheduler) as executor:
        page = baselines.leaderboard(executor=executor, progress=True, **settings)
    if out:
        write_text(out, page)
    else:
        print(page, end="")


@with_flags(MissionOptions, "env_options", "case", "static", "observation", "view_radius")
def pareto(
    policies: Annotated[
        list[str] | None,
        typer.Argument(metavar="[POLICY]...", help="Place these policies against the front."),
    ] = None,
    *,
    world: Annotated[str, typer.Option(help="The name or file of the world.")] = "m30-4e",
    env_options: dict[str, Any],
    seed: flags.RandomSeed = 0,
    settings: flags.Settings = None,
    out: Annotated[Path | None, path_option("Plot the front in a .png, .svg or .pdf file.")] = None,
    as_json: flags.Json = False,
) -> None:
    """Give a world's exact Pareto front over time, fuel and resistance."""
    players = flags.make_policies(policies or [], settings) or None
    report = baselines.pareto(world, players, seed=seed, plot=out, **env_options)
    if as_json:
        print(json.dumps(report))
        return
    objectives = "time", "fuel", "resistance"
    if rows := [[plan[key] for key in objectives] for plan in report["front"]]:
        print_table(f"The Pareto front of {report['world']}", objectives, rows, 0)
    else:
        print(f"{printable(report['world'])} is unsolvable, so its front is empty.")
    if rows := [[*row.values()] for row in report["policies"]]:
        print_table("Policies", ["policy", "outcome", *objectives, "points that beat it"], rows, 2)


def learn_rules(
    out: Annotated[Path | None, path_option(_RULES_HELP)] = None,
    maps: Annotated[int, int_option("The number of training maps, of twelve worlds each.")] = 2_400,
    generations: Annotated[int, int_option("The number of mutants to try.")] = 500_000,
    seed: flags.RandomSeed = 0,
) -> None:
    """Learn RBP's rules on generated worlds. The defaults give the table that ships."""
    with nullcontext(out) if out else unused_path(Path("rbp_rules.json")) as path:
        solved = baselines.learn_rules(
            path, maps=maps, generations=generations, seed=seed, progress=True
        )
    print(f"The rules solve {solved:.1%} of their training worlds. Try them:")
    print(printable(f"gridwar evaluate rbp --set {shlex.quote(f'rules={path}')}"))


def bench(
    parts: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PART]...", help=f"Run {', '.join(PARTS)}. The default is all."),
    ] = None,
    seconds: Annotated[
        float, typer.Option(help="The time to spend on each row. With 0, each row is only tried.")
    ] = 2.0,
    out: Annotated[Path | None, path_option("Also write the tables as a Markdown page.")] = None,
    as_json: flags.Json = False,
) -> None:
    """Time our envs and planners beside the installed peers."""
    report = benchmark(parts, seconds=seconds, verbose=not as_json, out=out)
    if as_json:
        print(json.dumps(report))
