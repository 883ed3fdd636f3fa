"""Battles and round robins, with the figures that Robocode's players use."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from time import process_time
from typing import Any

import numpy as np

from baselines.runs.jobs import run_jobs
from baselines.runs.progress import progress_bar
from baselines.stats import Estimate, estimate, mean_of, on_scale, rate, scaled
from gym_gridwar.policies.registry import as_policy_list, is_policy_collection
from gym_gridwar.tanks.match import Match
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.robocode.roster import roster_in
from gym_gridwar.utils.checks import check_int, short_repr
from gym_gridwar.utils.docstrings import with_options_of


@dataclass(frozen=True)
class BattleResults:
    """Lists go by seat. Intervals are over battles: memory ties a battle's rounds together.

    Attributes:
        names: The tanks'.
        rounds: In all.
        win_rate: The share of rounds that a tank alone survived.
        score_share: Its points over everyone's.
        mean_ticks: A round's length.
        cpu_seconds: Without compiling.
        troubles: In words, how each robot in real Robocode skipped turns, hung, crashed or was
            disabled. Its figures count those rounds too.
    """

    names: list[str]
    rounds: int
    win_rate: list[Estimate]
    score_share: list[Estimate]
    mean_ticks: Estimate
    cpu_seconds: float
    troubles: list[list[str]] = dataclasses.field(default_factory=list, init=False)


@dataclass(frozen=True)
class Standing:
    """One tank's place in a round robin.

    Attributes:
        name: The tank's.
        aps: Average percentage score: the mean over opponents of 100 x its score share.
        win_rate: The mean over opponents.
        against: Its percentage score against each opponent.
    """

    name: str
    aps: Estimate
    win_rate: Estimate
    against: dict[str, float]


def _seats(players: object) -> list[Any]:
    if not is_policy_collection(players):
        raise ValueError(f"players: found {short_repr(players)}; use a list or a dict of 2 to 10")
    return as_policy_list(players)


def battle(
    players: Sequence[Any] | Mapping[str, Any],
    *,
    battles: int = 10,
    rounds: int = 10,
    seed: int = 0,
    field: tuple[int, int] = (800, 600),
    cooling: float = 0.1,
    inactivity: int = 450,
    engine: str = "gridwar",
    progress: bool = False,
) -> BattleResults:
    """Let two to ten tanks fight. Each policy plays with the options that it learned with.

    Args:
        players: A list of what `make` takes, or a dict that names them.
        battles: How many. Two or more give intervals.
        rounds: In each battle. A tank's memory lasts for a battle.
        seed: Fixes the starts and the shuffles.
        field: Its width and height.
        cooling: The heat that a gun loses each tick.
        inactivity: Idle ticks before all tanks begin to drain.
        engine: "gridwar", or "robocode" for the real game. A player there may also be a robot's
            jar.
        progress: Show a bar, if standard error is a terminal.
    """
    battles, rounds = check_int("battles", battles, 1), check_int("rounds", rounds, 1, 10**9)
    players, seed = _seats(players), check_int("seed", seed, 0)
    ground = Field(len(players), field, cooling, inactivity)
    roster = roster_in(engine, players, ground, rounds, watched=False)
    seats = range(ground.tanks)
    wins, scores, ticks = [], [], []
    with progress_bar("battles", battles, progress) as advance, closing(roster):
        roster.open()
        match = Match(roster, ground, rounds, seed)
        match.compile()
        began = process_time() + roster.engine_seconds
        for _ in range(battles):
            results = [match.play_round() for _ in range(rounds)]
            wins.append([sum(each.winner == seat for each in results) / rounds for seat in seats])
            scores.append([sum(each.scores[seat] for each in results) for seat in seats])
            ticks.append(sum(each.ticks for each in results) / rounds)
            advance("")
        seconds = process_time() + roster.engine_seconds - began
    measured = BattleResults(
        roster.seat_names,
        battles * rounds,
        [rate(own, rounds) for own in zip(*wins, strict=True)],
        [share_of(np.array(scores), seat, battles * rounds) for seat in seats],
        estimate(ticks, least=0),
        seconds,
    )
    measured.troubles.extend(map(roster.troubles_in, seats))
    return measured


def _duel(players: list[Any], options: dict[str, Any], pair: tuple[int, int]) -> BattleResults:
    return battle([players[index] for index in pair], **options)


@with_options_of(battle)
def round_robin(
    players: Sequence[Any] | Mapping[str, Any], *, progress: bool = False, **options: Any
) -> list[Standing]:
    """A duel for each pair. The best APS comes first.

    Args:
        executor: A `concurrent.futures.Executor` that shares the work out. It changes no result.
    """
    players, executor = _seats(players), options.pop("executor", None)
    names = roster_in(options.get("engine", "gridwar"), players, Field(2), 1).seat_names
    if len(set(names)) != len(players) or len(players) < 2:
        raise ValueError(
            f"players: found {short_repr(names)}; use two or more, with different names"
        )
    shares: list[dict[str, Estimate]] = [{} for _ in names]
    wins: list[list[Estimate]] = [[] for _ in names]
    pairs = list(itertools.combinations(range(len(names)), 2))
    duels = run_jobs(
        partial(_duel, players, options), pairs, executor, progress=progress, unit="pairs"
    )
    for pair, results in zip(pairs, duels, strict=True):
        for seat, index in enumerate(pair):
            shares[index][names[pair[1 - seat]]] = results.score_share[seat]
            wins[index].append(results.win_rate[seat])
    standings = [
        Standing(
            name,
            scaled(mean_of([*own.values()]), 100),
            mean_of(won),
            {other: 100 * share.mean for other, share in own.items()},
        )
        for name, own, won in zip(names, shares, wins, strict=True)
    ]
    return sorted(standings, key=lambda standing: -standing.aps.mean)


def share_of(scores: Any, seat: int, rounds: int) -> Estimate:
    """Of all points in all battles; the interval is the usual one for a ratio of sums."""
    totals = scores.sum(axis=1)
    if not totals.any():
        return Estimate(1 / scores.shape[1], None)
    share = float(scores[:, seat].sum() / totals.sum())
    residuals = (scores[:, seat] - share * totals) / totals.mean()
    return on_scale(Estimate(share, estimate(residuals.tolist()).margin), rounds)
