"""`gridwar evolve`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import baselines
from baselines.cli import options
from baselines.cli.output import can_plot, print_table, stdout_to_stderr
from baselines.evaluation.profiles import Profile
from baselines.evolution.gp.program import SUFFIX, Program
from baselines.evolution.settings import GeneticSettings, SearchSettings
from baselines.runs.executors import executor_for
from gym_gridwar.utils.checks import check_choice, check_int, printable
from gym_gridwar.utils.files import write_text

_REPORT_FORMAT = 1
_PROGRAM_FILE = f"best{SUFFIX}"
FIGURES = ("win rate", "shots", "accuracy", "ram share", "distance", "irregularity")


def _hook(help: str) -> Any:
    return typer.Option(help=help, metavar="MODULE:NAME")


def evolve(
    opponents: Annotated[list[str], typer.Argument(metavar="OPPONENT...", help=options.TANK_HELP)],
    melee: Annotated[
        bool, typer.Option("--melee", help="Fight them all at once, not one by one.")
    ] = False,
    method: Annotated[str, typer.Option(help="ga, map-elites, random, or gp for programs.")] = "ga",
    seed: Annotated[int, options.int_option("Fixes the whole run.")] = 0,
    population: int = GeneticSettings.population,
    generations: int = GeneticSettings.generations,
    battles: Annotated[
        int, options.int_option("Against each opponent, for each fitness.")
    ] = GeneticSettings.battles,
    selection_rate: float = GeneticSettings.selection_rate,
    crossover_rate: float = GeneticSettings.crossover_rate,
    mutation_rate: Annotated[
        float, typer.Option(help="For each gene, or for each tree.")
    ] = GeneticSettings.mutation_rate,
    elites: int = GeneticSettings.elites,
    rounds: Annotated[int, options.int_option("In each battle.")] = SearchSettings.rounds,
    max_nodes: Annotated[
        int, options.int_option("For gp: the largest program.")
    ] = SearchSettings.max_nodes,
    fitness: Annotated[str | None, _hook("A function of a tank's figures.")] = None,
    selection: Annotated[str | None, _hook("A function that picks the parents.")] = None,
    crossover: Annotated[str | None, _hook("A function that crosses two.")] = None,
    mutation: Annotated[str | None, _hook("A function that mutates a child.")] = None,
    actions: Annotated[str | None, _hook("A BasicActions, which adds to the genes.")] = None,
    fresh_rounds: Annotated[int, options.int_option("For the best one's win rate.")] = 500,
    field: options.FieldSize = "800x600",
    cooling: options.Cooling = 0.1,
    engine: options.Engine = "gridwar",
    out: Annotated[
        Path | None,
        options.path_option("A folder. A run in it resumes. Default: a new one under evolution/."),
    ] = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Evolve a tank from Hong and Cho's basic actions, or as a program."""
    from baselines.evolution.evolution import evolve_in, matchups_for, run_identity
    from baselines.evolution.operators.base import METHODS

    hooks: dict[str, Any] = {"fitness": fitness, "selection": selection, "crossover": crossover}
    hooks |= {"mutation": mutation, "actions": actions}
    options.allow_local_modules([*opponents, *filter(None, hooks.values())])
    method, size = check_choice("method", method, METHODS), options.field_size(field)
    check_int("--seed", seed, 0)
    check_int("--fresh-rounds", fresh_rounds, 1)
    papers = population, generations, selection_rate, crossover_rate, mutation_rate, elites, battles
    with stdout_to_stderr():
        settings = SearchSettings(*papers, rounds=rounds, max_nodes=max_nodes, **hooks)
        matchups = matchups_for(method, settings, opponents, melee, size, cooling, engine=engine)
        identity = run_identity(matchups, method, settings, seed)
    label = f"{options.slug('-'.join(identity['opponents']))[:40]}-{method}-{str(seed)[:20]}"
    folder = out or options.run_folder("evolution", label, [identity, generations])
    checkpoint = folder / "checkpoint.json"
    with stdout_to_stderr(), executor_for(jobs, scheduler) as executor:
        folder.mkdir(parents=True, exist_ok=True)
        if checkpoint.exists():
            print(f"Resuming from {printable(str(checkpoint))}", file=sys.stderr)
        run = evolve_in(matchups, method, settings, seed, fresh_rounds, executor, checkpoint, True)
    _save(run, identity | {"generations": settings.generations}, folder)
    if as_json:
        summary = {"best": run.best, "win_rate": run.win_rate, "discovered": len(run.discoveries)}
        print(json.dumps(summary | {"seconds": run.seconds}))
    else:
        _print(run, folder)


def _save(run: "baselines.EvolvedTanks", settings: dict[str, Any], folder: Path) -> None:
    def entry(genome: str, profile: Profile) -> dict[str, Any]:
        return {"genome": genome, "style": profile.style, **profile._asdict()}

    report = {
        "format": _REPORT_FORMAT,
        "settings": settings,
        "best": entry(run.best, run.profile),
        "win_rates": run.win_rates,
        "discoveries": [entry(*specimen) for specimen in run.discoveries],
        "history": [generation._asdict() for generation in run.history],
    }
    write_text(folder / "report.json", json.dumps(report, indent=1) + "\n")
    if isinstance(run.best, Program):
        run.best.save(folder / _PROGRAM_FILE)
    if can_plot("matplotlib"):
        from baselines.evolution.plots import plot_archive, plot_history

        against = printable(", ".join(run.win_rates))[:80]
        title = f"{settings['method']} against {against}, seed {settings['seed']}"
        plot_history(run, title, folder / "history.png")
        plot_archive(run, title, folder / "archive.png")


def _print(run: "baselines.EvolvedTanks", folder: Path) -> None:
    if isinstance(run.best, Program):
        print(f"Best program, of {run.best.nodes} nodes: {printable(str(folder / _PROGRAM_FILE))}")
    else:
        print(f"Best genome: {run.best}")
    print(f"\n{run.best.describe()}\n")
    rounds = run.profile.rounds // len(run.win_rates)
    for opponent, rate in run.win_rates.items():
        print(f"It wins {rate:.1%} of {rounds} fresh rounds against {printable(opponent)}.")
    print(f"Winning behaviours discovered: {len(run.discoveries)}. {run.seconds:.1f} s.\n")
    rows = [
        ("the best", run.best, run.profile),
        *((name, *own) for name, own in run.styles.items()),
    ]
    print_table(
        "What it does, and the fittest of each style",
        ["", "program" if isinstance(run.best, Program) else "genome", *FIGURES],
        [[name, _brief(genome), *figures_of(profile._asdict())] for name, genome, profile in rows],
        2,
    )
    print(f"Checkpoint, report and any plots: {printable(str(folder))}")


def _brief(individual: str) -> str:
    return f"{individual.nodes} nodes" if isinstance(individual, Program) else individual


def figures_of(profile: dict[str, Any]) -> list[str]:
    digits = (3, 1, 2, 2, 0, 2)
    values = (profile[name.replace(" ", "_")] for name in FIGURES)
    return [f"{value:.{count}f}" for value, count in zip(values, digits, strict=True)]
