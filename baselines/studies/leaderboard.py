"""Every baseline and trained agent, ranked on one page of Markdown."""

import statistics
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import pettingzoo

import baselines
from baselines.figures import check_plot_path
from baselines.registry import make, names
from baselines.results.summary import Summary
from baselines.runs.jobs import run_jobs
from baselines.stats import Estimate, estimate, scaled
from gym_gridwar.tanks import OPPONENTS
from gym_gridwar.utils.checks import check_bool
from gym_gridwar.utils.extras import require
from gym_gridwar.utils.files import expand_path
from gym_gridwar.utils.options import Options, integer, option, split_options, takes_options

_MEMBERS_PER_BATTLE = 20
_FEWER_MAPS = 120  # Used where a planner drives, or where many runs are scored.
_TRACK_AGENTS, _TRACK_MEMBERS = ("ppo-sensors", "ppo-view", "ppo-duel"), 30


def _path(name: str, value: Any) -> Path:
    return expand_path(value)


@dataclass(frozen=True)
class LeaderboardOptions(Options):
    """What the leaderboard measures."""

    seeds: int = option(10, "The number of seeds for the mission's policies.", integer(1))
    battles: int = option(10, "The number of battles for each pair of tanks.", integer(1))
    rounds: int = option(10, "The number of rounds in each battle.", integer(1))
    held_out: bool = option(False, "Add the reference agents on the test split.", check_bool)
    track: int | None = option(None, "Add agents trained for this many steps.", integer(1))
    ladder: Path | None = option(None, "Add each tank's APS against this folder of jars.", _path)
    journals: Path | None = option(None, "Let the ladders resume from this folder.", _path)
    plot: Path | None = option(None, "Plot sparring against the ladder in this file.", _path)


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
    if settings.track:
        require("train", "torch")
    if settings.journals:
        settings.journals.mkdir(parents=True, exist_ok=True)
    run = {"executor": executor, "progress": progress}
    tanks = [*_tank_section(settings, **run)]  # First, so that a bad ladder fails at once.
    parts = ["# Leaderboard", f"`{_command(settings)} --out FILE` writes this page."]
    if settings.held_out:
        parts += _test_split_section(**run)
    parts += [*_mission_section(settings.seeds, **run), *tanks]
    if settings.track:
        parts += _track_section(settings.track, **run)
    return "\n\n".join(parts) + "\n"


def _command(settings: LeaderboardOptions) -> str:
    flags = [f"--{name} {getattr(settings, name)}" for name in ("seeds", "battles", "rounds")]
    if settings.held_out:
        flags.append("--held-out")
    if settings.track:
        flags.append(f"--track {settings.track}")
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
        lead = scaled(results.compare(agent, baseline).solved, 1 / ours.worlds)
        rows.append([game, f"`{agent}`", f"{ours.worlds:,}", _success_rate(ours).text(3), ""])
        rows.append(["", f"`{baseline}`", "", _success_rate(theirs).text(3), lead.text(3)])
    yield "## On the test split"
    yield (
        "[The reference agents](agents.md), on generated worlds that they never met. Each world is "
        "played once,\nand the intervals are over maps."
    )
    yield _table(["Game", "Policy", "Worlds", "Success", "The agent's lead"], rows)


def _mission_section(seeds: int, **run: Any) -> Iterator[str]:
    # An agent that needs a view cannot play the default env. It is ranked on the test split.
    policies = [n for n in names() if make(n).env_options.get("observation") != "view"]
    results = baselines.evaluate(policies, seeds=seeds, **run)
    rows, summaries = [], map(results.summary, policies)
    for summary in sorted(summaries, key=lambda s: s.regret.mean if s.regret else 0):
        privileged = "yes" if make(summary.policy).privileged else "no"
        solved = summary.solved.text(1), _success_rate(summary).text(3)
        regret = summary.regret.text(3) if summary.regret else ""
        rows.append([f"`{summary.policy}`", privileged, *solved, regret])
    yield "## The mission"
    yield (
        f"The 60 worlds, on {seeds} seeds. The [intervals](evaluation.md#intervals) are over maps "
        "and seeds.\nRegret is the optimum's return less the policy's. A privileged policy plans "
        "on the whole\nworld; the others have the sensors."
    )
    yield _table(["Policy", "Privileged", "Solved", "Success", "Regret"], rows)


def _tank_section(settings: LeaderboardOptions, **run: Any) -> Iterator[str]:
    from baselines.studies import real_robots

    kinds = dict.fromkeys(OPPONENTS, "built in") | dict.fromkeys(names("tanks"), "evolved")
    kinds |= {"random": "random", "trained": "trained"}
    if "ppo-duel" in kinds:
        kinds["ppo-duel"] = "trained"
    header = ["Tank", "Kind", "APS", "Win rate"]
    members, transfer = _MEMBERS_PER_BATTLE * settings.battles, {}
    if jars := settings.ladder:
        header += ["Sparring", "Ladder", "About rank"]
        for tank in kinds:
            transfer[tank] = real_robots.measure_transfer(
                tank, jars, members, settings.journals, **run
            )
    if settings.plot:
        real_robots.plot_transfer(transfer, settings.plot)
    rows, battles, rounds = [], settings.battles, settings.rounds
    for entry in baselines.round_robin([*kinds], battles=battles, rounds=rounds, **run):
        row = [f"`{entry.name}`", kinds[entry.name], entry.aps.text(1), entry.win_rate.text(3)]
        if transfer:
            sparring, ladder = transfer[entry.name]
            row += [sparring.text(1), ladder.aps.text(1), str(ladder.rank or "")]
        rows.append(row)
    yield "## The tanks"
    yield (
        f"Every pair plays {battles} battles of {rounds} rounds, with intervals over battles.\n"
        "APS is the mean share of the points, in per cent. No tank is privileged: each has only\n"
        "its own radar and events."
    )
    yield _table(header, rows)
    if ladders := [scores.ladder for scores in transfer.values()]:
        yield (
            f"Sparring is the APS against the first {members} members of [`sparring`]"
            "(opponents.md#sparring)'s test split,\nwith intervals over members. Ladder is the APS "
            "against [real robots](robocode.md#the-ladder) in\nreal Robocode. Both have one battle "
            "of 35 rounds for each opponent. Over these tanks their rank\n"
            f"correlation is {real_robots.rank_correlation([*transfer.values()]):.2f}.\n\n"
            f"Of the ladders' {sum(len(ladder.against) for ladder in ladders)} battles, "
            f"{sum(len(ladder.troubles) for ladder in ladders)} had a round in which a robot "
            "skipped a turn or failed.\n"
            f"{sum(len(ladder.failed) for ladder in ladders)} could not be played."
        )


def _track_section(steps: int, **run: Any) -> Iterator[str]:
    rows = []
    for name in _TRACK_AGENTS:
        scores = run_jobs(partial(_train_and_score, name, steps), range(3), unit="runs", **run)
        by_seed = ", ".join(f"{score:.1f}" for score in scores)
        rows.append([f"`{name}`", by_seed, estimate(scores, least=0).text(1)])
    yield "## At a fixed budget"
    yield (
        f"To compare an algorithm with ours, give it {steps:,} steps of an agent's "
        "[env](agents.md), on each of three\nseeds. These are from "
        f"`gridwar train AGENT --steps {steps} --seeds 3`. A mission's score is the per cent that "
        f"it\nsolves of the test split with `maps={_FEWER_MAPS}`. A tank's is its APS "
        f"against the first {_TRACK_MEMBERS} members of `sparring`'s\ntest split, in one "
        "battle of 35 rounds each. The interval is over the seeds."
    )
    yield _table(["Recipe", "Seeds 0, 1 and 2", "Mean"], rows)


def _train_and_score(name: str, steps: int, seed: int) -> float:
    """Train the agent `name`, and return its success rate or its APS, in per cent."""
    from baselines.studies.real_robots import score_against_member
    from gym_gridwar.tanks.opponents.sparring.traits import TEST

    agent = baselines.train(name, steps=steps, seed=seed)
    if name == "ppo-duel":
        return statistics.fmean(score_against_member(agent, m) for m in TEST[:_TRACK_MEMBERS])
    env = _test_missions(maps=_FEWER_MAPS, observation=name.removeprefix("ppo-"))
    return 100 * _success_rate(baselines.evaluate(agent, env).summary()).mean


def _test_missions(**options: Any) -> Any:
    return gym.make("GridWar/MissionRandom-v0", split="test", **options)


def _success_rate(summary: Summary) -> Estimate:
    return scaled(summary.solved, 1 / summary.worlds)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    lines.insert(1, "|---|---|" + "--:|" * (len(header) - 2))
    return "\n".join(lines)
