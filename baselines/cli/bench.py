"""`gridwar bench`."""

import json
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from baselines.bench import envs, multi_agent, planners, scaling, starting, tanks, timing
from baselines.cli import options
from baselines.cli.output import decision_text, print_table
from baselines.robocode.engine import INSTALL_HINT
from baselines.runner.progress import progress_bar
from gym_gridwar._util.checks import one_of, real_number

_PARTS = ("envs", "scaling", "multi-agent", "battles", "evolution", "planners", "starting")


def bench(
    parts: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PART]...", help=f"{', '.join(_PARTS)}. Default: all."),
    ] = None,
    seconds: Annotated[float, typer.Option(help="For each env. 0 only tries each row.")] = 2.0,
    as_json: options.Json = False,
) -> None:
    """Time our envs and planners beside the installed peers."""
    real_number("--seconds", seconds, 0, 3600)
    chosen = [one_of("part", part, _PARTS) for part in parts or _PARTS]
    report: dict[str, Any] = {}
    if "envs" in chosen:
        rows, missing = _measure(envs.CASES, seconds), timing.missing_peers(envs.CASES)
        state = envs.state_bytes_per_env()
        report |= {"envs": [*map(vars, rows)], "state_bytes": state, "missing_peers": missing}
        if not as_json:
            _print_rows(rows, "steps/s", missing)
            sizes = ", ".join(f"{size:,} in {name}" for name, size in state.items())
            print(f"Bytes of state an env: {sizes}\n")
    if "scaling" in chosen:
        rows = _measure(scaling.CASES, seconds)
        report["scaling"] = [*map(vars, rows)]
        if not as_json:
            _print_rows(rows, "steps/s", [])
    if "multi-agent" in chosen:
        from baselines.experiments.online import decision_times

        rows = _measure(multi_agent.CASES, seconds)
        missing, times = timing.missing_peers(multi_agent.CASES), decision_times()
        report |= {"multi_agent": [*map(vars, rows)], "microseconds_per_decision": times}
        report["missing_peers"] = [*report.get("missing_peers", []), *missing]
        if not as_json:
            _print_rows(rows, "agent-steps/s", missing)
            print(f"The online EA: {decision_text(times)}.\n")
    if "battles" in chosen:
        with progress_bar("runs of the battles", 1):
            battles = tanks.measure_battles(seconds)
        report["battles"] = vars(battles)
        if not as_json:
            _print_battles(battles)
    if "evolution" in chosen:
        with progress_bar("runs of the GA", 1):
            evolving = tanks.measure_evolution(seconds)
        report["evolution"] = vars(evolving)
        if not as_json:
            _print_evolution(evolving, (report.get("battles") or {}).get("robocode"))
    if "planners" in chosen:
        with progress_bar("runs of the planners", 1):
            planning = planners.measure_planners()
        report["planners"] = vars(planning)
        if not as_json:
            _print_planners(planning)
    if "starting" in chosen:
        with progress_bar("runs from an empty cache", 1):
            starts = {env_id: starting.measure_start(env_id) for env_id in starting.IDS}
        report["starting"] = {env_id: start._asdict() for env_id, start in starts.items()}
        if not as_json:
            lines = [[env_id, *(f"{t:.1f}" for t in start)] for env_id, start in starts.items()]
            print_table("Seconds to the first step", ["env", "first run", "later runs"], lines)
    if as_json:
        print(json.dumps(report))


def _print_battles(battles: tanks.Battles) -> None:
    rows = []
    for name, ours, unit in (
        ("Walls against Fire, rounds", battles.rounds, "rounds"),
        ("Walls against Fire, ticks", battles.ticks, "ticks"),
        ("Duel-v0 vector, 1,024 envs, ticks", battles.duel_steps, "ticks"),
    ):
        real = battles.robocode and battles.robocode[unit]
        rows.append(
            [name, f"{ours:,.0f}", *([f"{real:,.0f}", f"{ours / real:.0f}x"] if real else "--")]
        )
    print_table("For each CPU-second", ["", "ours", "real Robocode", "ratio"], rows)
    if not battles.robocode:
        print(f"To compare: {INSTALL_HINT}\n")


def _print_evolution(evolving: tanks.Evolving, robocode: dict[str, float] | None) -> None:
    rows = [[name, f"{spent:.1f}"] for name, spent in evolving.seconds.items()]
    title = f"The tanks' GA: {evolving.rounds:,} rounds, then its confirmation"
    print_table(title, ["against", "seconds"], rows)
    if robocode:
        real = evolving.rounds / robocode["rounds"]
        print(
            f"At its pace for Walls against Fire, Robocode needs {real:.0f} s for those rounds.\n"
        )


def _print_planners(planning: planners.Planning) -> None:
    seconds = {**planning.seconds, "together": sum(planning.seconds.values())}
    rows = [[name, f"{spent:.2f}"] for name, spent in seconds.items()]
    print_table("The 60 worlds, at the paper's settings", ["planner", "seconds"], rows)
    print(f"That is as long as {planning.cartpole_steps:,.0f} steps of CartPole-v1.")
    if planning.peak_megabytes:
        print(f"Peak memory of the process: {planning.peak_megabytes:.0f} MB.")


def _measure(cases: Sequence[timing.Case], seconds: float) -> list[timing.Row]:
    with progress_bar("rounds", timing.ROUNDS) as advance:
        return timing.measure(cases, seconds, lambda: advance("envs"))


def _print_rows(rows: list[timing.Row], unit: str, missing: list[str]) -> None:
    lines = []
    for row in rows:
        own = [row.name, f"{row.steps_per_second:,.0f}"]
        for peer, ratio in row.ratios.items() or [("", 0.0)]:
            lines.append([own[0], peer, own[1], f"{ratio:,.2f}x" if peer else ""])
            own = ["", ""]
    print_table("Random actions, resets included", ["env", "peer", unit, "ratio"], lines, 2)
    if missing:
        print(f"More peers: pip install {' '.join(missing)}\n")
