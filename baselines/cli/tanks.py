"""`gridwar battle`, `gridwar profile` and `gridwar evolve`."""

import json
import textwrap
from pathlib import Path
from typing import Annotated, Any

import typer

import baselines
from baselines.cli import flags
from baselines.cli.flags import int_option, path_option, with_flags
from baselines.cli.output import stdout_to_stderr
from baselines.evolution.gallery import find_individual
from baselines.evolution.gp.program import Program
from baselines.evolution.report import PROGRAM_FILE, EvolvedTanks
from baselines.evolution.settings import SearchSettings
from baselines.runs.executors import executor_for
from baselines.stats import estimate_to_json
from baselines.tables import PROFILE_COLUMNS, print_table, profile_cells
from gym_gridwar.tanks.opponents import is_sparring
from gym_gridwar.tanks.options import DuelOptions, FieldOptions
from gym_gridwar.utils.checks import printable

Tanks = Annotated[list[str], typer.Argument(metavar="TANK...", help=flags.TANK_HELP)]
Melee = Annotated[bool, typer.Option("--melee", help="Fight all the opponents at once.")]
Engine = Annotated[
    str, typer.Option(help="The engine is gridwar, or robocode, where a tank may be a robot's jar.")
]
_AGAINST_HELP = "Name an opponent. Repeat the flag for several. \\[default: walls]"
_METHOD_HELP = "The search method is ga, map-elites or random for genomes, or gp for programs."
_FRESH_HELP = "The number of rounds against each opponent that give the best tank's win rate."
_OUT_HELP = "The run's folder. A run in it resumes. The default is a folder in evolution/."


@with_flags(DuelOptions, "rules", "field", "cooling", "inactivity", "engine")
def battle(
    tanks: Tanks,
    *,
    battles: Annotated[int, int_option("The number of battles. Two or more give intervals.")] = 10,
    rounds: Annotated[int, int_option("The rounds in a battle, over which a tank remembers.")] = 10,
    seed: flags.RandomSeed = 0,
    round_robin: Annotated[
        bool, typer.Option("--round-robin", help="Play a duel for each pair, and rank by APS.")
    ] = False,
    rules: dict[str, Any],
    as_json: flags.Json = False,
) -> None:
    """Let two to ten tanks fight, and give their win rates and score shares."""
    flags.allow_local_modules(tanks)
    fight: Any = baselines.round_robin if round_robin else baselines.battle
    with stdout_to_stderr():
        results = fight(tanks, battles=battles, rounds=rounds, seed=seed, progress=True, **rules)
    if round_robin:
        _print_standings(results, as_json)
    elif as_json:
        report = {
            "win_rate": [estimate.mean for estimate in results.win_rate],
            "score_share": [estimate.mean for estimate in results.score_share],
            "mean_ticks": results.mean_ticks.mean,
            "rounds": results.rounds,
            "cpu_seconds": results.cpu_seconds,
        }
        if rules.get("engine", "").strip().lower() == "robocode":
            report["troubles"] = results.troubles
        print(json.dumps(report))
    else:
        _print_battles(results, f"{battles} battles of {rounds} rounds")


def _print_battles(results: "baselines.BattleResults", title: str) -> None:
    columns = zip(results.names, results.win_rate, results.score_share, strict=True)
    rows = [[name, wins.text(3), share.text(3)] for name, wins, share in columns]
    print_table(f"{title} (95% intervals over battles)", ["tank", "win rate", "score share"], rows)
    for name, troubles in zip(results.names, results.troubles, strict=True):
        for trouble in troubles:
            print(printable(f"{name} {trouble}"))
    print(f"A round lasts {results.mean_ticks.text(0)} ticks. {results.cpu_seconds:.2f} s of CPU.")


def _print_standings(standings: "list[baselines.Standing]", as_json: bool) -> None:
    if as_json:
        report = [
            {**vars(s), "aps": estimate_to_json(s.aps), "win_rate": estimate_to_json(s.win_rate)}
            for s in standings
        ]
        print(json.dumps(report))
        return
    rows = []
    for standing in standings:
        opponent, score = min(standing.against.items(), key=lambda item: item[1])
        worst = f"{score:.1f} against {opponent}"
        rows.append([standing.name, standing.aps.text(1), standing.win_rate.text(3), worst])
    header = ["tank", "APS", "win rate", "worst pairing"]
    print_table("Round robin (95% intervals over battles)", header, rows)
    for standing in standings:
        for opponent, trouble in standing.failed.items():
            print(printable(f"Left out of the APS of {standing.name}: {opponent} {trouble}"))


def profile(
    tanks: Tanks,
    against: Annotated[list[str] | None, typer.Option(metavar="TANK", help=_AGAINST_HELP)] = None,
    melee: Melee = False,
    rounds: Annotated[int, int_option("The number of rounds against each opponent.")] = 500,
    seed: flags.RandomSeed = 0,
    engine: Engine = "gridwar",
    as_json: flags.Json = False,
) -> None:
    """Measure how tanks play, and name their styles."""
    from gym_gridwar.tanks.opponents.sparring.members import Family

    against, rows = against or ["walls"], []
    flags.allow_local_modules(tanks + against)
    with stdout_to_stderr():
        for tank in tanks:
            stats = baselines.profile(
                tank, against, melee=melee, rounds=rounds, seed=seed, engine=engine
            )
            rows.append({"tank": tank, "style": stats.style, **stats._asdict()})
    if as_json:
        print(json.dumps(rows))
        return
    for tank in tanks:
        if individual := find_individual(tank):
            print(f"{printable(tank.strip())}\n{individual.describe()}\n")
        elif is_sparring(tank) and isinstance(member := baselines.make(tank), Family):
            print(f"{member.name}\n{textwrap.fill(member.describe(), 100)}\n")
    cells = [[row["tank"], row["style"] or "-", *profile_cells(row)] for row in rows]
    print_table(f"{rounds} rounds", ["tank", "style", *PROFILE_COLUMNS], cells, 2)


@with_flags(SearchSettings, "settings")
@with_flags(FieldOptions, "rules", "field", "cooling")
def evolve(
    *,
    opponents: Annotated[list[str], typer.Argument(metavar="OPPONENT...", help=flags.TANK_HELP)],
    melee: Melee = False,
    method: Annotated[str, typer.Option(help=_METHOD_HELP)] = "ga",
    seed: flags.RandomSeed = 0,
    settings: dict[str, Any],
    fresh_rounds: Annotated[int, int_option(_FRESH_HELP)] = 500,
    rules: dict[str, Any],
    engine: Engine = "gridwar",
    out: Annotated[Path | None, path_option(_OUT_HELP)] = None,
    jobs: flags.Jobs = 1,
    scheduler: flags.Scheduler = None,
    as_json: flags.Json = False,
) -> None:
    """Evolve a tank from Hong and Cho's basic actions, or as a program."""
    flags.allow_local_modules([*opponents, *map(str, settings.values())])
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
        _print_evolved(run)


def _print_evolved(run: EvolvedTanks) -> None:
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
