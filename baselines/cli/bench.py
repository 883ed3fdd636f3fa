"""`gridwar bench`."""

import io
import json
import sys
import warnings
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Annotated, Any

import typer

from baselines.bench import (
    envs,
    hooks,
    learning,
    multi_agent,
    planners,
    scaling,
    starting,
    studies,
    tanks,
    timing,
    training,
)
from baselines.cli import options
from baselines.cli.output import decision_text, print_table
from baselines.runs.progress import progress_bar
from gym_gridwar.tanks.robocode.installation import INSTALL_HINT
from gym_gridwar.utils.checks import check_choice, check_float

Report = dict[str, Any]
Cases = Sequence[timing.Case]


def _envs(report: Report, seconds: float) -> None:
    _rates(report, "envs", envs.CASES, seconds)
    report["state_bytes"] = state = envs.state_bytes_per_env()
    sizes = ", ".join(f"{size:,} in {name}" for name, size in state.items())
    print(f"Bytes of state an env: {sizes}\n")


def _multi_agent(report: Report, seconds: float) -> None:
    from baselines.studies.online import decision_times

    _rates(report, "multi_agent", multi_agent.CASES, seconds, "agent-steps/s")
    report["microseconds_per_decision"] = times = decision_times()
    print(f"The online EA: {decision_text(times)}.\n")


def _learning(report: Report, seconds: float) -> None:
    _rates(report, "learning", learning.CASES, seconds, title="Playing and learning, on one core")


def _hooks(report: Report, seconds: float) -> None:
    _rates(report, "hooks", hooks.CASES, seconds, "each second", "Programs and hooks")


def _starting(report: Report, seconds: float) -> None:
    with progress_bar("runs from an empty cache", 1):
        starts = {env_id: starting.measure_start(env_id) for env_id in starting.IDS}
    report["starting"] = {env_id: start._asdict() for env_id, start in starts.items()}
    lines = [[env_id, *(f"{t:.1f}" for t in start)] for env_id, start in starts.items()]
    print_table("Seconds to the first step", ["env", "first run", "later runs"], lines)


def _battles(report: Report, seconds: float) -> None:
    with progress_bar("runs of the battles", 1):
        battles = tanks.measure_battles(seconds)
    report["battles"], rows = vars(battles), []
    for name, ours, unit in (
        ("Walls against Fire, rounds", battles.rounds, "rounds"),
        ("Walls against Fire, ticks", battles.ticks, "ticks"),
        ("Duel-v0 vector, 1,024 envs, ticks", battles.duel_steps, "ticks"),
    ):
        real = battles.robocode and battles.robocode[unit]
        rows.append(
            [name, f"{ours:,.0f}", *([f"{real:,.0f}", f"{ours / real:.0f}x"] if real else "--")]
        )
    if battles.relayed and battles.robocode:
        ours, real = battles.relayed["ticks"], battles.robocode["ticks"]
        name = "Our Walls relayed into Robocode, ticks"
        rows.append([name, f"{ours:,.0f}", f"{real:,.0f}", f"{ours / real:.2f}x"])
    print_table("For each CPU-second", ["", "ours", "real Robocode", "ratio"], rows)
    if not battles.robocode:
        print(f"To compare: {INSTALL_HINT}\n")


def _evolution(report: Report, seconds: float) -> None:
    with progress_bar("runs of the GA", 1):
        evolving = tanks.measure_evolution(seconds)
    report["evolution"], robocode = vars(evolving), report.get("battles", {}).get("robocode")
    rows = [[name, f"{spent:.1f}"] for name, spent in evolving.seconds.items()]
    title = f"The tanks' GA: {evolving.rounds:,} rounds, then its confirmation"
    print_table(title, ["against", "seconds"], rows)
    if robocode:
        real = evolving.rounds / robocode["rounds"]
        print(
            f"At its pace for Walls against Fire, Robocode needs {real:.0f} s for those rounds.\n"
        )


def _planners(report: Report, seconds: float) -> None:
    with progress_bar("runs of the planners", 1):
        planning = planners.measure_planners()
    report["planners"] = vars(planning)
    times = {**planning.seconds, "together": sum(planning.seconds.values())}
    rows = [[name, f"{spent:.2f}"] for name, spent in times.items()]
    print_table("The 60 worlds, at the paper's settings", ["planner", "seconds"], rows)
    print(f"That is as long as {planning.cartpole_steps:,.0f} steps of CartPole-v1.")
    if planning.peak_megabytes:
        print(f"Peak memory of the process: {planning.peak_megabytes:.0f} MB.")


def _rates(
    report: Report,
    key: str,
    cases: Cases,
    seconds: float,
    unit: str = "steps/s",
    title: str = "Random actions, resets included",
) -> None:
    with progress_bar("rounds", timing.ROUNDS) as advance:
        rows = timing.measure(cases, seconds, lambda: advance("envs"))
    report[key], missing = [*map(vars, rows)], timing.missing_peers(cases)
    report["missing_peers"] = [*report.get("missing_peers", []), *missing]
    lines = []
    for row in rows:
        own = [row.name, f"{row.steps_per_second:,.0f}"]
        for peer, ratio in row.ratios.items() or [("", 0.0)]:
            shown = f"{ratio:,.{4 if ratio < 0.1 else 2}f}x"
            lines.append([own[0], peer, own[1], shown if peer else ""])
            own = ["", ""]
    print_table(title, ["env", "peer", unit, "ratio"], lines, 2)
    if missing:
        print(f"More peers: pip install {' '.join(dict.fromkeys(missing))}\n")


_PARTS = {
    "envs": _envs,
    "training": lambda report, seconds: _rates(report, "training", training.CASES, seconds),
    "learning": _learning,
    "studies": lambda report, seconds: _rates(report, "studies", studies.CASES, seconds),
    "scaling": lambda report, seconds: _rates(report, "scaling", scaling.CASES, seconds),
    **{"multi-agent": _multi_agent, "battles": _battles, "evolution": _evolution},
    **{"hooks": _hooks, "planners": _planners, "starting": _starting},
}


def bench(
    parts: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PART]...", help=f"{', '.join(_PARTS)}. Default: all."),
    ] = None,
    seconds: Annotated[float, typer.Option(help="For each env. 0 only tries each row.")] = 2.0,
    as_json: options.Json = False,
) -> None:
    """Time our envs and planners beside the installed peers."""
    check_float("--seconds", seconds, 0, 3600)
    chosen = [check_choice("part", part, _PARTS) for part in parts or _PARTS]
    report: dict[str, Any] = {}
    with redirect_stdout(io.StringIO() if as_json else sys.stdout), warnings.catch_warnings():
        # The rows keep their ids, so that the figures of two releases compare.
        warnings.filterwarnings("ignore", ".*GridWar/.*-v0 is out of date")
        for part in sorted(set(chosen), key=[*_PARTS].index):
            _PARTS[part](report, seconds)
    if as_json:
        print(json.dumps(report))
