"""Every baseline and trained agent on one page."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any, NamedTuple

from baselines.evaluation.battles import round_robin
from baselines.evaluation.evaluating import evaluate
from baselines.registry import make, names
from baselines.stats import scaled
from baselines.studies import agents
from baselines.studies.outside import Outside, measure_outside, rank_correlation
from gym_gridwar.tanks import OPPONENTS
from gym_gridwar.utils.checks import check_int
from gym_gridwar.utils.extras import require

_MEMBERS_PER_BATTLE = 20


class Page(NamedTuple):
    markdown: str
    outside: dict[str, Outside]


def leaderboard(
    seeds: int,
    battles: int,
    rounds: int,
    executor: Executor | None,
    progress: bool,
    jars: Path | None = None,
    journals: Path | None = None,
    held_out: bool = False,
    track: int | None = None,
) -> Page:
    for name, count in (("seeds", seeds), ("battles", battles), ("rounds", rounds)):
        check_int(name, count, 1)
    if track is not None:
        check_int("track", track, 1)
        require("train", "torch")
    command = f"gridwar leaderboard --seeds {seeds} --battles {battles} --rounds {rounds}"
    kinds = dict.fromkeys(OPPONENTS, "built in") | dict.fromkeys(names("tanks"), "evolved")
    kinds |= {"random": "random", "trained": "trained"}
    kinds |= dict.fromkeys(kinds.keys() & {"ppo-duel"}, "trained")
    command += " --held-out" * held_out + f" --track {track}" * bool(track)
    members, outside = _MEMBERS_PER_BATTLE * battles, {}
    if jars:
        command += " --ladder JARS"
        outside = measure_outside([*kinds], jars, members, journals, executor, progress)
    options: dict[str, Any] = {"battles": battles, "rounds": rounds, "executor": executor}
    parts = [
        "# Leaderboard",
        f"`{command} --out FILE` writes this page.",
        *(_held_out(executor, progress) if held_out else ()),
        "## The mission",
        f"The 60 worlds, on {seeds} seeds. The [intervals](evaluation.md#intervals) are over maps"
        " and seeds."
        "\nRegret is the optimum's return less the policy's. A privileged policy plans on the whole"
        "\nworld; the others have the sensors.",
        _mission_table(seeds, executor, progress),
        "## The tanks",
        f"Every pair plays {battles} battles of {rounds} rounds, with intervals over battles.\n"
        "APS is the mean share of the points, in per cent. No tank is privileged: each has only\n"
        "its own radar and events.",
        _tank_table(kinds, outside, **options, progress=progress),
        *(_about(outside, members) if outside else ()),
        *(_track(track, executor, progress) if track else ()),
    ]
    return Page("\n\n".join(parts) + "\n", outside)


def _held_out(executor: Executor | None, progress: bool) -> list[str]:
    header = ["Game", "Policy", "Worlds", "Success", "The agent's lead"]
    return [
        "## On the test split",
        "[The reference agents](agents.md), on generated worlds that they never met. Each world is "
        "played once,\nand the intervals are over maps.",
        _table(header, agents.agent_rows(executor, progress)),
    ]


def _track(steps: int, executor: Executor | None, progress: bool) -> list[str]:
    return [
        "## At a fixed budget",
        f"To compare an algorithm with ours, give it {steps:,} steps of an agent's "
        "[env](agents.md), on each of three\nseeds. These are from "
        f"`gridwar train AGENT --steps {steps} --seeds 3`. A mission's score is the per cent that "
        f"it\nsolves of the test split with `maps={agents.FEWER_MAPS}`. A tank's is its APS "
        f"against the first {agents.TRACK_MEMBERS} members of `sparring`'s\ntest split, in one "
        "battle of 35 rounds each. The interval is over the seeds.",
        _table(
            ["Recipe", "Seeds 0, 1 and 2", "Mean"], agents.track_rows(steps, executor, progress)
        ),
    ]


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


def _tank_table(kinds: dict[str, str], outside: dict[str, Outside], **options: Any) -> str:
    rows = []
    for each in round_robin(list(kinds), **options):
        rows.append([f"`{each.name}`", kinds[each.name], each.aps.text(1), each.win_rate.text(3)])
        if own := outside.get(each.name):
            rows[-1] += [own.sparring.text(1), own.ladder.aps.text(1), str(own.ladder.rank or "")]
    more = ["Sparring", "Ladder", "About rank"] * bool(outside)
    return _table(["Tank", "Kind", "APS", "Win rate", *more], rows)


def _about(outside: dict[str, Outside], members: int) -> list[str]:
    ladders = [each.ladder for each in outside.values()]
    troubled = sum(len(each.troubles) for each in ladders)
    left_out = sum(len(each.failed) for each in ladders)
    return [
        f"Sparring is the APS against the first {members} members of [`sparring`]"
        "(opponents.md#sparring)'s test split,\nwith intervals over members. Ladder is the APS "
        "against [real robots](robocode.md#the-ladder) in\nreal Robocode. Both have one battle of "
        "35 rounds for each opponent. Over these tanks their rank\n"
        f"correlation is {rank_correlation([*outside.values()]):.2f}.",
        f"Of the ladders' {sum(len(each.against) for each in ladders)} battles, {troubled} had a "
        f"round in which a robot skipped a turn or failed.\n{left_out} could not be played.",
    ]


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = "|---|---|" + "--:|" * (len(header) - 2)
    first, *rest = (f"| {' | '.join(row)} |" for row in (header, *rows))
    return "\n".join([first, rule, *rest])
