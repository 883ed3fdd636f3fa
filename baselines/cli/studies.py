"""`gridwar reproduce`, `leaderboard`, `pareto`, `learn-rules` and `bench`."""

import inspect
import json
import shlex
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

import baselines
from baselines.bench.suite import PARTS, benchmark
from baselines.cli import options
from baselines.cli.flags import with_flags, with_parameters
from baselines.cli.options import int_option, path_option
from baselines.cli.output import can_plot
from baselines.runs.executors import executor_for
from baselines.studies.leaderboard import LeaderboardOptions, leaderboard as leaderboard_page
from baselines.tables import print_table
from gym_gridwar.mission.options import MissionOptions
from gym_gridwar.utils.checks import printable
from gym_gridwar.utils.files import check_writable, write_text

reproduce = typer.Typer(help="Run a paper's experiments, beside its figures.", no_args_is_help=True)


def _study(parse: Callable[..., dict[str, Any]]) -> None:
    """Add a subcommand of `reproduce`. `parse` turns the study's own flags into its options."""
    name = parse.__name__

    def command(
        out: Annotated[
            Path, path_option("The folder for the report. An interrupted run in it resumes.")
        ] = Path("reproduction"),
        seed: options.Seed = 0,
        seeds: options.Seeds = 10,
        jobs: options.Jobs = 1,
        scheduler: options.Scheduler = None,
        as_json: options.Json = False,
        **flags: Any,
    ) -> None:
        with executor_for(jobs, scheduler) as executor:
            report = baselines.reproduce(
                name,
                out,
                seed=seed,
                seeds=seeds,
                executor=executor,
                progress=True,
                **parse(**flags),
            )
        if as_json:
            print(json.dumps(report))
        else:
            import_module(f"baselines.studies.{name}").print_report(report)
            print(f"The full report and any plots are in {printable(str(out))}")

    *shared, _ = inspect.signature(command).parameters.values()
    with_parameters(command, [*inspect.signature(parse).parameters.values(), *shared])
    reproduce.command(name, help=parse.__doc__)(command)


@_study
def mission() -> dict[str, Any]:
    """Play RBP, EP, EP+ and (EP+)-A* on the 60 worlds and the 10 hard worlds."""
    return {"plots": can_plot("matplotlib", "pygame")}


@_study
def tanks(
    opponent: Annotated[
        list[str] | None, typer.Option(help="Run these rows of Table 4. The default is all.")
    ] = None,
    generations: Annotated[int, int_option("The number of generations for Table 4.")] = 150,
    fresh_rounds: Annotated[int, int_option("The number of rounds for each win rate.")] = 500,
    robot: Annotated[
        Path | None, path_option("The discoveries against veteran also fight this jar in Robocode.")
    ] = None,
) -> dict[str, Any]:
    """Make Hong and Cho's Tables 4 and 5, and compare the GA with MAP-Elites and random search."""
    rows = {"opponents": opponent} if opponent else {}
    return {"generations": generations, "fresh_rounds": fresh_rounds, "robot": robot, **rows}


@_study
def online(
    world: Annotated[str, typer.Option(help=options.WORLD_HELP)] = "paper",
) -> dict[str, Any]:
    """Play each vehicle against each enemy and level, and measure the online EA."""
    return {"world": world}


@_study
def planners(
    world: Annotated[
        list[str] | None, typer.Option(help="Run only the set paper or tight. The default is both.")
    ] = None,
    generations: Annotated[int, int_option("The largest number of generations.")] = 500,
) -> dict[str, Any]:
    """Compare EP, EP+ and (EP+)-A* by their numbers of evaluations, on easy and tight worlds."""
    sets = {"worlds": world} if world else {}
    return {"generations": generations, "plots": can_plot("matplotlib"), **sets}


@_study
def sparring(
    population: Annotated[int, int_option("The number of tanks in a generation.")] = 50,
    generations: Annotated[int, int_option("The number of generations in a search.")] = 30,
    members: Annotated[
        int, int_option("The number of test opponents. The fitness takes 5 times as many battles.")
    ] = 200,
) -> dict[str, Any]:
    """Compare the GA, MAP-Elites and GP with random search, against unseen opponents."""
    return {"population": population, "generations": generations, "members": members}


@with_flags(LeaderboardOptions, "settings")
def leaderboard(
    settings: dict[str, Any],
    out: Annotated[Path | None, path_option("Write the page here, and do not print it.")] = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
) -> None:
    """Rank every baseline and trained agent, as a page of Markdown."""
    if out:
        check_writable(out)
    with executor_for(jobs, scheduler) as executor:
        page = leaderboard_page(executor=executor, progress=True, **settings)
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
    seed: options.RandomSeed = 0,
    settings: options.Settings = None,
    out: Annotated[Path | None, path_option("Plot the front in a .png, .svg or .pdf file.")] = None,
    as_json: options.Json = False,
) -> None:
    """Give a world's exact Pareto front over time, fuel and resistance."""
    from baselines.studies.pareto import pareto

    players = options.make_policies(policies or [], settings) or None
    report = pareto(world, players, seed=seed, plot=out, **env_options)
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
    out: Annotated[Path, path_option("The file for the rules.")] = Path("rbp_rules.json"),
    maps: Annotated[int, int_option("The number of training maps, of twelve worlds each.")] = 2_400,
    generations: Annotated[int, int_option("The number of mutants to try.")] = 500_000,
    seed: options.RandomSeed = 0,
) -> None:
    """Learn RBP's rules on generated worlds. The defaults give the table that ships."""
    from baselines.studies.rules import learn_rules

    solved = learn_rules(out, maps=maps, generations=generations, seed=seed, progress=True)
    print(f"The rules solve {solved:.1%} of their training worlds. Try them:")
    print(printable(f"gridwar evaluate rbp --set {shlex.quote(f'rules={out}')}"))


def bench(
    parts: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PART]...", help=f"Run {', '.join(PARTS)}. The default is all."),
    ] = None,
    seconds: Annotated[
        float, typer.Option(help="The time to spend on each row. With 0, each row is only tried.")
    ] = 2.0,
    as_json: options.Json = False,
) -> None:
    """Time our envs and planners beside the installed peers."""
    report = benchmark(parts, seconds=seconds, verbose=not as_json)
    if as_json:
        print(json.dumps(report))
