"""Every baseline and trained agent, ranked on one page of Markdown."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import pettingzoo

import baselines
from baselines.evaluation.ladder import ROUNDS, LadderResults, ladder
from baselines.figures import check_plot_path, new_figure, save
from baselines.registry import make, names
from baselines.runs.jobs import run_jobs
from baselines.stats import Estimate, rate
from baselines.studies.mission import PAPER_SOLVED
from baselines.studies.options import LeaderboardOptions
from baselines.studies.sparring import score_against_member
from baselines.tables import markdown_page, markdown_table
from gym_gridwar.tanks import OPPONENTS
from gym_gridwar.tanks.opponents.sparring.members import TEST
from gym_gridwar.utils.files import PathLike
from gym_gridwar.utils.options import split_options, takes_options

_MEMBERS_PER_BATTLE = 20
_FEWER_MAPS = 120  # Used where a planner drives.
_LABEL_HEIGHT = 2.6  # In points of APS.


class TransferScores(NamedTuple):
    """A tank's scores against opponents that it was not made for."""

    sparring: Estimate  # The APS against members of the test split.
    ladder: LadderResults


@takes_options(LeaderboardOptions)
def leaderboard(*, executor: Executor | None = None, progress: bool = False, **options: Any) -> str:
    """Rank every baseline and trained agent, and return a page of Markdown.

    Args:
        executor: A `concurrent.futures.Executor` that runs the jobs. It changes no result.
        progress: Show a progress bar, if standard error is a terminal.
    """
    (settings,) = split_options(options, LeaderboardOptions)
    if (settings.journals or settings.plot) and not settings.ladder:
        raise ValueError("--journals and --plot are for a --ladder")
    if settings.plot:
        check_plot_path(settings.plot)
    if settings.journals:
        settings.journals.mkdir(parents=True, exist_ok=True)
    run = {"executor": executor, "progress": progress}
    tanks = [*_tank_section(settings, **run)]  # First, so that a bad ladder fails at once.
    parts = [
        "# Leaderboard",
        "This page ranks the [baselines and reference agents](baselines.md). Each ± or range is a "
        "95% [confidence interval](../guides/evaluation.md#confidence-intervals). The command "
        f"`{_command(settings)} --out FILE` writes the whole page. To compare learning "
        "algorithms at equal cost, see the [benchmark tracks](../guides/tracks.md).",
    ]
    if settings.held_out:
        parts += _test_split_section(**run)
    parts += [*_mission_section(settings.seeds, **run), *tanks]
    return markdown_page(parts)


def _command(settings: LeaderboardOptions) -> str:
    flags = [f"--{name} {getattr(settings, name)}" for name in ("seeds", "battles", "rounds")]
    if settings.held_out:
        flags.append("--held-out")
    if settings.ladder:
        flags.append("--ladder JARS")
    return f"gridwar leaderboard {' '.join(flags)}"


def _test_split_section(**run: Any) -> Iterator[str]:
    hunts: Any = {"split": "test", "maps": _FEWER_MAPS}
    escape = gym.make("GridWar/Escape-v0", observation="view", **hunts)
    enemies = pettingzoo.make("parallel", "GridWar/Enemies-v0", **hunts)
    rows = []
    for game, env, agent, baseline in (
        ("Mission, sensors", _test_missions(), "ppo-sensors", "rbp"),
        ("Mission, view", _test_missions(observation="view"), "ppo-view", "rbp"),
        ("Escape from `online-ea`", escape, "ppo-escape", "replan"),
        ("Enemies of `replan`", enemies, "ppo-enemy", "online-ea"),
    ):
        results = baselines.evaluate([agent, baseline], env, **run)
        ours, theirs = results.summary(agent), results.summary(baseline)
        lead = results.compare(agent, baseline).success_rate
        rows.append([game, f"`{agent}`", f"{ours.worlds:,}", ours.success_rate.text(3), ""])
        rows.append(["", f"`{baseline}`", "", theirs.success_rate.text(3), lead.text(3)])
    yield "## On the test split"
    yield (
        "Each reference agent and a baseline play generated worlds that neither was trained on. "
        "Each world is played once, and the intervals are over maps. Success is the success rate "
        "of the side that the policy plays. See also [which test data were seen]"
        "(results.md#which-test-data-were-seen)."
    )
    yield markdown_table(["Game", "Policy", "Worlds", "Success", "The agent's lead"], rows, 2)


def _mission_section(seeds: int, **run: Any) -> Iterator[str]:
    # An agent that needs a view cannot play the default env. It is ranked on the test split.
    policies = [n for n in names() if make(n).env_options.get("observation") != "view"]
    results = baselines.evaluate(policies, seeds=seeds, **run)
    rows, summaries = [], map(results.summary, policies)
    for summary in sorted(summaries, key=lambda s: s.regret.mean if s.regret else 0):
        privileged = "yes" if make(summary.policy).privileged else "no"
        paper = str(PAPER_SOLVED.get(summary.policy, ""))
        solved = summary.solved.text(1), paper, summary.success_rate.text(3)
        regret = summary.regret.text(3) if summary.regret else ""
        rows.append([f"`{summary.policy}`", privileged, *solved, regret])
    yield "## The mission"
    yield (
        f"Each policy plays the 60 benchmark worlds on {seeds} random seeds. Solved counts its "
        "successes on these worlds, with an interval over seeds, and Paper is the count in [the "
        "mission paper](results.md#the-vehicle-mission). Success and Regret are estimates for "
        "other worlds of the same kind, so their intervals are over maps and seeds. Regret is the "
        "optimal return minus the policy's return. A privileged policy reads the whole world, "
        "while the other policies see only the sensors."
    )
    yield markdown_table(["Policy", "Privileged", "Solved", "Paper", "Success", "Regret"], rows, 2)


def _tank_section(settings: LeaderboardOptions, **run: Any) -> Iterator[str]:
    kinds = dict.fromkeys(OPPONENTS, "built in") | dict.fromkeys(names("tanks"), "evolved")
    kinds |= {name: "trained" for name in kinds if name.startswith("ppo-")}
    kinds |= {"random": "random", "trained": "trained"}
    header = ["Tank", "Kind", "APS", "Win rate"]
    members, transfer = _MEMBERS_PER_BATTLE * settings.battles, {}
    if settings.ladder:
        header += ["Sparring", "Ladder", "Approximate rank"]
        for tank in kinds:
            journal = settings.journals / f"{tank}.journal" if settings.journals else None
            results = ladder(tank, settings.ladder, journal=journal, **run)
            play = partial(score_against_member, tank)
            shares = run_jobs(play, TEST[:members], unit="members", **run)
            transfer[tank] = TransferScores(rate(shares, ROUNDS, 100), results)
    if settings.plot:
        _plot_transfer(transfer, settings.plot)
    rows, battles, rounds = [], settings.battles, settings.rounds
    for entry in baselines.round_robin([*kinds], battles=battles, rounds=rounds, **run):
        row = [f"`{entry.name}`", kinds[entry.name], entry.aps.text(1), entry.win_rate.text(3)]
        if transfer:
            sparring, results = transfer[entry.name]
            row += [sparring.text(1), results.aps.text(1), str(results.rank or "")]
        rows.append(row)
    yield "## The tanks"
    yield (
        f"Every pair of tanks plays {battles} battles of {rounds} rounds, and the intervals are "
        "over battles. APS, the average percentage score, is a tank's share of the points, "
        "averaged over its opponents. The win rate is the share of rounds that it alone survives. "
        "No tank is privileged: each sees only its own radar and events."
    )
    yield markdown_table(header, rows, 2)
    if ladders := [scores.ladder for scores in transfer.values()]:
        yield (
            f"Sparring is the APS against the first {members} test opponents of [the sparring "
            "family](../guides/opponents.md#the-sparring-family), with intervals over opponents. "
            "Ladder is the APS against [a ladder of real robots](../guides/robocode.md#the-ladder) "
            "in Robocode, and the last column is the RoboRumble rank that this APS suggests. Both "
            f"scores come from one battle of {ROUNDS} rounds against each opponent. Their rank "
            f"correlation over these tanks is {rank_correlation([*transfer.values()]):.2f}."
        )
        yield (
            f"Of the ladders' {sum(len(results.against) for results in ladders)} battles, "
            f"{sum(len(results.troubles) for results in ladders)} had a round in which a robot "
            "skipped a turn or failed, and "
            f"{sum(len(results.failed) for results in ladders)} could not be played."
        )


def _test_missions(**options: Any) -> Any:
    return gym.make("GridWar/MissionRandom-v0", split="test", **options)


def rank_correlation(tanks: Sequence[TransferScores]) -> float:
    """Return Spearman's correlation of the two scores, or NaN if either is the same for all."""
    scores = np.array([(tank.sparring.mean, tank.ladder.aps.mean) for tank in tanks])
    ranks = np.sign(scores[:, None] - scores[None]).sum(axis=1)  # Ties share a rank.
    with np.errstate(invalid="ignore"):
        return float(np.corrcoef(ranks.T)[0, 1])


def _plot_transfer(tanks: Mapping[str, TransferScores], path: PathLike) -> None:
    points = {name: (tank.sparring.mean, tank.ladder.aps.mean) for name, tank in tanks.items()}
    figure = new_figure(6, 5)
    axes = figure.subplots()
    axes.plot([0, 100], [0, 100], color="0.8", linewidth=1)
    axes.plot(*zip(*points.values(), strict=True), "o", color="#0072B2", markersize=4.5)
    label_y, line = -_LABEL_HEIGHT, {"arrowstyle": "-", "color": "0.7"}
    for name, (x, y) in sorted(points.items(), key=lambda item: item[1][1]):
        label_y = max(y - 3, label_y + _LABEL_HEIGHT)
        position = max(x, label_y) + 8, label_y
        axes.annotate(name, (x, y), position, fontsize=8, va="center", arrowprops=line)
    correlation = rank_correlation([*tanks.values()])
    axes.set(xlim=(0, 100), ylim=(-3, 100), title=f"Rank correlation {correlation:.2f}")
    axes.set(xlabel="APS against sparring's test split", ylabel="APS on the ladder, in Robocode")
    save(figure, path)
