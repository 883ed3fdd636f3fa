"""`gridwar evolve`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

import baselines
from baselines.cli import options
from baselines.cli.flags import with_flags
from baselines.cli.output import stdout_to_stderr
from baselines.evolution.gp.program import Program
from baselines.evolution.report import PROGRAM_FILE, EvolvedTanks
from baselines.evolution.settings import SearchSettings
from baselines.runs.executors import executor_for
from baselines.tables import PROFILE_COLUMNS, print_table, profile_cells
from gym_gridwar.tanks.options import FieldOptions
from gym_gridwar.utils.checks import printable

_MELEE_HELP = "Fight all the opponents at once instead of one by one."
_METHOD_HELP = "The search method is ga, map-elites or random for genomes, or gp for programs."
_FRESH_HELP = "The number of rounds against each opponent that give the best tank's win rate."
_OUT_HELP = "The run's folder. A run in it resumes. By default it is made under evolution/."


@with_flags(SearchSettings, "settings")
@with_flags(FieldOptions, "rules", "field", "cooling")
def evolve(
    *,
    opponents: Annotated[list[str], typer.Argument(metavar="OPPONENT...", help=options.TANK_HELP)],
    melee: Annotated[bool, typer.Option("--melee", help=_MELEE_HELP)] = False,
    method: Annotated[str, typer.Option(help=_METHOD_HELP)] = "ga",
    seed: options.RandomSeed = 0,
    settings: dict[str, Any],
    fresh_rounds: Annotated[int, options.int_option(_FRESH_HELP)] = 500,
    rules: dict[str, Any],
    engine: options.Engine = "gridwar",
    out: Annotated[Path | None, options.path_option(_OUT_HELP)] = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Evolve a tank from Hong and Cho's basic actions, or as a program."""
    options.allow_local_modules([*opponents, *map(str, settings.values())])
    with stdout_to_stderr(), executor_for(jobs, scheduler) as executor:
        run = baselines.evolve(
            opponents,
            melee=melee,
            method=method,
            settings=SearchSettings(**settings),
            seed=seed,
            engine=engine,
            fresh_rounds=fresh_rounds,
            executor=executor,
            out=out,
            out_parent="evolution",
            progress=True,
            **rules,
        )
    if as_json:
        summary = {"best": run.best, "win_rate": run.win_rate, "discovered": len(run.discoveries)}
        print(json.dumps(summary | {"seconds": run.seconds}))
    else:
        _print(run)


def _print(run: EvolvedTanks) -> None:
    folder = printable(str(run.folder))
    if isinstance(run.best, Program):
        print(f"Best program, of {run.best.nodes} nodes: {Path(folder, PROGRAM_FILE)}")
    else:
        print(f"Best genome: {run.best}")
    print(f"\n{run.best.describe()}\n")
    rounds = run.profile.rounds // len(run.win_rates)
    for opponent, rate in run.win_rates.items():
        print(f"It wins {rate:.1%} of {rounds} fresh rounds against {printable(opponent)}.")
    print(f"Winning behaviours discovered: {len(run.discoveries)}. {run.seconds:.1f} s.\n")
    rows = []
    for name, (tank, profile) in ({"the best": (run.best, run.profile)} | run.styles).items():
        label = f"{tank.nodes} nodes" if isinstance(tank, Program) else tank
        rows.append([name, label, *profile_cells(profile._asdict())])
    header = ["", "program" if isinstance(run.best, Program) else "genome", *PROFILE_COLUMNS]
    print_table("The best tank, and the fittest of each style", header, rows, 2)
    print(f"Checkpoint, report and any plots: {folder}")
