"""`gridwar battle`."""

import json
from typing import Annotated, Any

import typer

import baselines
from baselines.cli import options
from baselines.cli.flags import with_flags
from baselines.cli.options import int_option
from baselines.cli.output import stdout_to_stderr
from baselines.stats import estimate_to_json
from baselines.tables import print_table
from gym_gridwar.tanks.options import DuelOptions
from gym_gridwar.utils.checks import printable


@with_flags(DuelOptions, "rules", "field", "cooling", "inactivity", "engine")
def battle(
    tanks: Annotated[list[str], typer.Argument(metavar="TANK...", help=options.TANK_HELP)],
    *,
    battles: Annotated[int, int_option("The number of battles. Two or more give intervals.")] = 10,
    rounds: Annotated[int, int_option("The rounds in a battle, over which a tank remembers.")] = 10,
    seed: options.RandomSeed = 0,
    round_robin: Annotated[
        bool, typer.Option("--round-robin", help="Play a duel for each pair, and rank by APS.")
    ] = False,
    rules: dict[str, Any],
    as_json: options.Json = False,
) -> None:
    """Let two to ten tanks fight, and give their win rates and score shares."""
    options.allow_local_modules(tanks)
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
        _print_results(results, f"{battles} battles of {rounds} rounds")


def _print_results(results: "baselines.BattleResults", title: str) -> None:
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
