"""`gridwar battle`."""

import json
from typing import Annotated, Any

import typer

import baselines
from baselines.cli import options
from baselines.cli.output import print_table, stdout_to_stderr
from baselines.stats import estimate_to_json
from gym_gridwar.utils.checks import printable


def battle(
    tanks: Annotated[list[str], typer.Argument(metavar="TANK...", help=options.TANK_HELP)],
    battles: Annotated[int, options.int_option("Two or more give intervals.")] = 10,
    rounds: Annotated[int, options.int_option("In each battle. Memory lasts for a battle.")] = 10,
    seed: Annotated[int, options.int_option("Fixes the starts and the shuffles.")] = 0,
    round_robin: Annotated[
        bool, typer.Option("--round-robin", help="A duel for each pair, ranked by APS.")
    ] = False,
    field: options.FieldSize = "800x600",
    cooling: options.Cooling = 0.1,
    engine: options.Engine = "gridwar",
    as_json: options.Json = False,
) -> None:
    """Let two to ten tanks fight, and give their win rates and score shares."""
    from gym_gridwar.tanks.robocode.roster import uses_robocode

    options.allow_local_modules(tanks)
    settings: dict[str, Any] = {
        "battles": battles,
        "rounds": rounds,
        "seed": seed,
        "engine": engine,
    }
    settings |= {"field": options.field_size(field), "cooling": cooling, "progress": True}
    if round_robin:
        with stdout_to_stderr():
            standings = baselines.round_robin(tanks, **settings)
        _report_standings(standings, as_json)
        return
    with stdout_to_stderr():
        results = baselines.battle(tanks, **settings)
    if as_json:
        report = {
            "win_rate": [each.mean for each in results.win_rate],
            "score_share": [each.mean for each in results.score_share],
            "mean_ticks": results.mean_ticks.mean,
            "rounds": results.rounds,
            "cpu_seconds": results.cpu_seconds,
        }
        print(
            json.dumps(report | ({"troubles": results.troubles} if uses_robocode(engine) else {}))
        )
        return
    rows = zip(results.names, results.win_rate, results.score_share, strict=True)
    print_table(
        f"{battles} battles of {rounds} rounds (95% intervals over battles)",
        ["tank", "win rate", "score share"],
        [[name, wins.text(3), share.text(3)] for name, wins, share in rows],
    )
    for name, troubles in zip(results.names, results.troubles, strict=True):
        for trouble in troubles:
            print(printable(f"{name} {trouble}"))
    print(f"A round lasts {results.mean_ticks.text(0)} ticks. {results.cpu_seconds:.2f} s of CPU.")


def _report_standings(standings: "list[baselines.Standing]", as_json: bool) -> None:
    if as_json:
        rows = [
            {**vars(s), "aps": estimate_to_json(s.aps), "win_rate": estimate_to_json(s.win_rate)}
            for s in standings
        ]
        print(json.dumps(rows))
        return
    print_table(
        "Round robin (95% intervals over battles)",
        ["tank", "APS", "win rate", "worst pairing"],
        [
            [
                s.name,
                s.aps.text(1),
                s.win_rate.text(3),
                "{1:.1f} against {0}".format(*min(s.against.items(), key=lambda pair: pair[1])),
            ]
            for s in standings
        ],
    )
