"""`gridwar evolve`."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

import baselines
from baselines.cli import options
from baselines.cli.output import aside, can_plot, print_table
from baselines.evaluation.profiles import Profile
from baselines.runner.executors import executor_for
from baselines.tanks.breeding import GeneticSettings
from gym_gridwar._util.checks import one_of, printable, whole_number
from gym_gridwar._util.files import write_text

_REPORT_FORMAT = 1
FIGURES = ("win rate", "shots", "accuracy", "ram share", "distance", "irregularity")


def evolve(
    opponents: Annotated[list[str], typer.Argument(metavar="OPPONENT...", help=options.TANK_HELP)],
    melee: Annotated[
        bool, typer.Option("--melee", help="Fight them all at once, not one by one.")
    ] = False,
    method: Annotated[str, typer.Option(help="ga, map-elites or random.")] = "ga",
    seed: Annotated[int, options.whole("Fixes the whole run.")] = 0,
    population: int = GeneticSettings.population,
    generations: int = GeneticSettings.generations,
    battles: Annotated[
        int, options.whole("Against each opponent, for each fitness.")
    ] = GeneticSettings.battles,
    selection_rate: float = GeneticSettings.selection_rate,
    crossover_rate: float = GeneticSettings.crossover_rate,
    mutation_rate: Annotated[
        float, typer.Option(help="For each gene.")
    ] = GeneticSettings.mutation_rate,
    elites: int = GeneticSettings.elites,
    fresh_rounds: Annotated[int, options.whole("For the best genome's win rate.")] = 500,
    field: options.FieldSize = "800x600",
    cooling: options.Cooling = 0.1,
    engine: options.Engine = "gridwar",
    out: Annotated[
        Path | None,
        options.path("A folder. A run in it resumes. Default: a new one under evolution/."),
    ] = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Evolve a tank from Hong and Cho's basic actions."""
    from baselines.evaluation.matchups import Matchups
    from baselines.tanks.evolution import evolve_in, run_identity
    from baselines.tanks.search import METHODS

    options.allow_local_modules(opponents)
    method, size = one_of("method", method, METHODS), options.field_size(field)
    whole_number("--seed", seed, 0)
    whole_number("--fresh-rounds", fresh_rounds, 1)
    settings = GeneticSettings(
        population, generations, selection_rate, crossover_rate, mutation_rate, elites, battles
    )
    with aside():
        matchups = Matchups(opponents, melee, size, cooling, engine=engine)
        identity = run_identity(matchups, method, settings, seed)
    label = f"{options.slug('-'.join(identity['opponents']))[:40]}-{method}-{str(seed)[:20]}"
    folder = out or options.own_folder("evolution", label, [identity, generations])
    checkpoint = folder / "checkpoint.json"
    with aside(), executor_for(jobs, scheduler) as executor:
        folder.mkdir(parents=True, exist_ok=True)
        if checkpoint.exists():
            print(f"Resuming from {printable(str(checkpoint))}", file=sys.stderr)
        run = evolve_in(matchups, method, settings, seed, fresh_rounds, executor, checkpoint, True)
    _save(run, identity | asdict(settings), folder)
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
    if can_plot("matplotlib"):
        from baselines.plots.evolution import plot_archive, plot_history

        against = printable(", ".join(run.win_rates))[:80]
        title = f"{settings['method']} against {against}, seed {settings['seed']}"
        plot_history(run, title, folder / "history.png")
        plot_archive(run, title, folder / "archive.png")


def _print(run: "baselines.EvolvedTanks", folder: Path) -> None:
    print(f"Best genome: {run.best}\n\n{run.best.describe()}\n")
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
        ["", "genome", *FIGURES],
        [[name, genome, *figures_of(profile._asdict())] for name, genome, profile in rows],
        2,
    )
    print(f"Checkpoint, report and any plots: {printable(str(folder))}")


def figures_of(profile: dict[str, Any]) -> list[str]:
    digits = (3, 1, 2, 2, 0, 2)
    values = (profile[name.replace(" ", "_")] for name in FIGURES)
    return [f"{value:.{count}f}" for value, count in zip(values, digits, strict=True)]
