"""Battles and round robins, with the statistics that Robocode's players use."""

import itertools
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, field
from time import process_time
from typing import Any

import numpy as np

from baselines.runs.jobs import run_jobs
from baselines.runs.progress import progress_bar
from baselines.stats import Estimate, estimate, mean_of, on_scale, rate, scaled
from gym_gridwar.errors import JarError
from gym_gridwar.policies.registry import as_policy_list, is_policy_collection
from gym_gridwar.tanks.match import Match
from gym_gridwar.tanks.options import ENGINES, FieldOptions
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.robocode.roster import breakdown, roster_in
from gym_gridwar.utils.checks import short_repr
from gym_gridwar.utils.options import choice, integer, option, split_options, takes_options


@dataclass(frozen=True)
class ContestOptions(FieldOptions):
    """The options of `battle` and `round_robin`."""

    battles: int = option(10, "The number of battles. Two or more give intervals.", integer(1))
    rounds: int = option(
        10, "The number of rounds in a battle, over which tanks keep memory.", integer(1, 10**9)
    )
    seed: int = option(0, "The seed of the starting positions and the shuffles.", integer(0))
    engine: str = option(
        "gridwar", '"gridwar", or "robocode" for the real game, which takes jars.', choice(ENGINES)
    )


@dataclass(frozen=True)
class BattleResults:
    """Lists are indexed by seat. Intervals are over battles, since memory links their rounds.

    Attributes:
        names: The tanks' names.
        rounds: The total number of rounds.
        win_rate: The fraction of rounds in which a tank was the only survivor.
        score_share: A tank's fraction of all the points.
        mean_ticks: The mean length of a round.
        cpu_seconds: The CPU time of the battles, without compiling.
        troubles: Messages on how each robot in real Robocode skipped turns, hung, crashed or was
            disabled. Those rounds count in its statistics too.
    """

    names: list[str]
    rounds: int
    win_rate: list[Estimate]
    score_share: list[Estimate]
    mean_ticks: Estimate
    cpu_seconds: float
    troubles: list[list[str]] = field(default_factory=list)


@dataclass(frozen=True)
class Standing:
    """One tank's place in a round robin.

    Attributes:
        name: The tank's name.
        aps: The average percentage score, which is the mean of `against`.
        win_rate: The mean of its win rates against the opponents.
        against: Its percentage of the points against each opponent.
        failed: The trouble of each real robot that crashed, hung or was disabled in most of its
            rounds against this tank. Those pairings do not count.
    """

    name: str
    aps: Estimate
    win_rate: Estimate
    against: dict[str, float]
    failed: dict[str, str] = field(default_factory=dict)


@takes_options(ContestOptions)
def battle(
    players: Sequence[Any] | Mapping[str, Any], *, progress: bool = False, **options: Any
) -> BattleResults:
    """Let two to ten tanks fight. Each policy plays with the options that it was trained with.

    Args:
        players: A list of anything that `make` takes, or a dict that names the players.
        progress: Show a progress bar, if standard error is a terminal.
    """
    (settings,) = split_options(options, ContestOptions)
    players, battles, rounds = _player_list(players), settings.battles, settings.rounds
    arena = Field(len(players), settings.field, settings.cooling, settings.inactivity)
    roster = roster_in(settings.engine, players, arena, rounds, watched=False)
    seats = range(len(players))
    wins, scores, ticks = [], [], []
    with progress_bar("battles", battles, progress) as advance, closing(roster):
        roster.open()
        match = Match(roster, arena, rounds, settings.seed)
        match.compile()
        start = process_time() + roster.engine_seconds
        for _ in range(battles):
            results = [match.play_round() for _ in range(rounds)]
            wins.append([sum(result.winner == seat for result in results) for seat in seats])
            scores.append([sum(result.scores[seat] for result in results) for seat in seats])
            ticks.append(sum(result.ticks for result in results) / rounds)
            advance("")
        cpu_seconds = process_time() + roster.engine_seconds - start
    return BattleResults(
        names=roster.seat_names,
        rounds=battles * rounds,
        win_rate=[rate([counts[seat] / rounds for counts in wins], rounds) for seat in seats],
        score_share=[share_of(np.array(scores), seat, battles * rounds) for seat in seats],
        mean_ticks=estimate(ticks, least=0),
        cpu_seconds=cpu_seconds,
        troubles=[roster.troubles_in(seat) for seat in seats],
    )


@takes_options(ContestOptions)
def round_robin(
    players: Sequence[Any] | Mapping[str, Any],
    *,
    executor: Executor | None = None,
    progress: bool = False,
    **options: Any,
) -> list[Standing]:
    """Play a `battle` between each pair of players, and return the standings, best APS first.

    Args:
        players: A list of anything that `make` takes, or a dict that names the players.
        executor: A `concurrent.futures.Executor` that plays pairs in parallel, with equal results.
        progress: Show a progress bar, if standard error is a terminal.
    """
    (settings,) = split_options(options, ContestOptions)
    players = _player_list(players)
    names = roster_in(settings.engine, players, Field(2), 1).seat_names
    if len(set(names)) != len(players) or len(players) < 2:
        raise ValueError(
            f"players: found {short_repr(names)}; use two or more, with different names"
        )

    def duel(pair: tuple[int, int]) -> BattleResults:
        return battle([players[index] for index in pair], **vars(settings))

    pairs = list(itertools.combinations(range(len(names)), 2))
    duels = run_jobs(duel, pairs, executor, progress=progress, unit="pairs")
    shares: list[dict[str, Estimate]] = [{} for _ in names]
    win_rates: list[list[Estimate]] = [[] for _ in names]
    failed: list[dict[str, str]] = [{} for _ in names]
    for pair, results in zip(pairs, duels, strict=True):
        for seat, index in enumerate(pair):
            opponent = names[pair[1 - seat]]
            if trouble := breakdown(results.troubles[1 - seat], results.rounds):
                failed[index][opponent] = trouble
            else:
                shares[index][opponent] = results.score_share[seat]
                win_rates[index].append(results.win_rate[seat])
    for name, troubles in zip(names, failed, strict=True):
        if len(troubles) == len(names) - 1:
            opponent, trouble = next(iter(troubles.items()))
            raise JarError(f"{name} has no opponent that can play: {opponent} {trouble}")
    standings = [
        Standing(
            name=name,
            aps=scaled(mean_of([*shares[index].values()]), 100),
            win_rate=mean_of(win_rates[index]),
            against={opponent: 100 * share.mean for opponent, share in shares[index].items()},
            failed=failed[index],
        )
        for index, name in enumerate(names)
    ]
    return sorted(standings, key=lambda standing: -standing.aps.mean)


def _player_list(players: object) -> list[Any]:
    if not is_policy_collection(players):
        raise ValueError(f"players: found {short_repr(players)}; use a list or a dict of 2 to 10")
    return as_policy_list(players)


def share_of(scores: Any, seat: int, rounds: int) -> Estimate:
    """Return a seat's fraction of all the points, with the interval of a ratio estimator."""
    totals = scores.sum(axis=1)
    if not totals.any():
        return Estimate(1 / scores.shape[1], None)
    share = float(scores[:, seat].sum() / totals.sum())
    residuals = (scores[:, seat] - share * totals) / totals.mean()
    return on_scale(Estimate(share, estimate(residuals.tolist()).margin), rounds)
