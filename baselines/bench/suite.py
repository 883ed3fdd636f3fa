"""The benchmark's parts. Each part adds its measurements to the report, and prints its table."""

import io
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import redirect_stdout
from functools import partial
from typing import Any

from baselines.bench import envs, hooks, learning, multi_agent, processes, tanks, timing
from baselines.runs.progress import progress_bar
from baselines.tables import print_table
from gym_gridwar.utils.checks import check_choice, check_float

Report = dict[str, Any]


def benchmark(
    parts: Iterable[str] | None = None, *, seconds: float = 2.0, verbose: bool = False
) -> Report:
    """Time our envs and planners beside the installed peers, and return the measurements.

    Args:
        parts: A list of the parts that `gridwar bench --help` names. The default is all of them.
        seconds: The time to spend on each row. With 0, each row is only tried.
        verbose: Print each part's table as soon as it is measured.
    """
    seconds = check_float("seconds", seconds, 0, 3600)
    names = [parts] if isinstance(parts, str) else parts or PARTS
    selected = {check_choice("part", name, PARTS) for name in names}
    report: Report = {}
    with redirect_stdout(sys.stdout if verbose else io.StringIO()):
        for name, part in PARTS.items():
            if name in selected:
                part(report, seconds)
    return report


def _rates(
    key: str,
    cases: Sequence[timing.Case],
    report: Report,
    seconds: float,
    unit: str = "steps/s",
    title: str = "Random actions, resets included",
) -> None:
    with progress_bar("rounds", timing.ROUNDS) as advance:
        rows = timing.measure(cases, seconds, lambda: advance("envs"))
    report[key], missing = [*map(vars, rows)], timing.missing_peers(cases)
    report.setdefault("missing_peers", []).extend(missing)
    lines = []
    for row in rows:
        ratios = [(peer, f"{r:,.{4 if r < 0.1 else 2}f}x") for peer, r in row.ratios.items()]
        (peer, ratio), *others = ratios or [("", "")]
        lines.append([row.name, peer, f"{row.steps_per_second:,.0f}", ratio])
        lines += [["", peer, "", ratio] for peer, ratio in others]
    print_table(title, ["env", "peer", unit, "ratio"], lines, 2)
    if missing:
        print(f"More peers: pip install {' '.join(dict.fromkeys(missing))}\n")


def _envs(report: Report, seconds: float) -> None:
    _rates("envs", envs.CASES, report, seconds)
    report["state_bytes"] = {name: envs.state_bytes(name) for name in (envs.MISSION, envs.DUEL)}
    sizes = ", ".join(f"{size:,} in {name}" for name, size in report["state_bytes"].items())
    print(f"Bytes of state an env: {sizes}\n")


def _multi_agent(report: Report, seconds: float) -> None:
    from baselines.studies.online import DECISION_TIMES, decision_times

    _rates("multi_agent", multi_agent.CASES, report, seconds, unit="agent-steps/s")
    report["microseconds_per_decision"] = times = decision_times()
    print(f"The online EA: {DECISION_TIMES.format(**times)}.\n")


PARTS: dict[str, Callable[[Report, float], None]] = {
    "envs": _envs,
    "training": partial(_rates, "training", envs.TRAINING_CASES),
    "learning": partial(_rates, "learning", learning.CASES, title="Training on one core"),
    "studies": partial(_rates, "studies", envs.STUDY_CASES),
    "scaling": partial(_rates, "scaling", envs.SCALING_CASES),
    "multi-agent": _multi_agent,
    "battles": tanks.battles,
    "evolution": tanks.evolution,
    "hooks": partial(_rates, "hooks", hooks.CASES, unit="each second", title="Programs and hooks"),
    "planners": processes.planners,
    "starting": processes.starting,
}
