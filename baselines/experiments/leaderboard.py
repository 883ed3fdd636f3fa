"""Every baseline and trained agent on one page."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from typing import Any

from baselines.evaluation.battles import round_robin
from baselines.evaluation.missions import evaluate
from baselines.evaluation.stats import scaled
from baselines.registry import make, names
from gym_gridwar._util.checks import whole_number
from gym_gridwar.tanks import OPPONENTS


def leaderboard(
    seeds: int, battles: int, rounds: int, executor: Executor | None, progress: bool
) -> str:
    """The page, in Markdown."""
    for name, count in (("seeds", seeds), ("battles", battles), ("rounds", rounds)):
        whole_number(name, count, 1)
    command = f"gridwar leaderboard --seeds {seeds} --battles {battles} --rounds {rounds}"
    parts = [
        "# Leaderboard",
        f"`{command} --out FILE` writes this page.",
        "## The mission",
        f"The 60 worlds, on {seeds} seeds. The [intervals](baselines.md#intervals) are over seeds."
        "\nRegret is the optimum's return less the policy's. A privileged policy plans on the whole"
        "\nworld; the others have the sensors.",
        _mission_table(seeds, executor, progress),
        "## The tanks",
        f"Every pair plays {battles} battles of {rounds} rounds, with intervals over battles.\n"
        "APS is the mean share of the points, in per cent. No tank is privileged: each has only\n"
        "its own radar and events.",
        _tank_table(battles=battles, rounds=rounds, executor=executor, progress=progress),
    ]
    return "\n\n".join(parts) + "\n"


def _mission_table(seeds: int, executor: Executor | None, progress: bool) -> str:
    results = evaluate(names(), seeds=seeds, executor=executor, progress=progress)
    summaries = sorted(map(results.summary, results.policies), key=lambda each: each.regret or (0,))
    rows = (
        [
            f"`{each.policy}`",
            "yes" if make(each.policy).privileged else "no",
            each.solved.text(1),
            scaled(each.solved, 1 / each.worlds).text(3),
            each.regret.text(3) if each.regret else "",
        ]
        for each in summaries
    )
    return _table(["Policy", "Privileged", "Solved", "Success", "Regret"], rows)


def _tank_table(**options: Any) -> str:
    kinds = dict.fromkeys(OPPONENTS, "built in") | dict.fromkeys(names("tanks"), "evolved")
    kinds |= {"random": "random", "trained": "trained"}
    standings = round_robin(list(kinds), **options)
    rows = ([f"`{s.name}`", kinds[s.name], s.aps.text(1), s.win_rate.text(3)] for s in standings)
    return _table(["Tank", "Kind", "APS", "Win rate"], rows)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = "|---|---|" + "--:|" * (len(header) - 2)
    first, *rest = (f"| {' | '.join(row)} |" for row in (header, *rows))
    return "\n".join([first, rule, *rest])
