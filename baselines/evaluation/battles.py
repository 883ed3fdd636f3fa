"""Battles and round robins, with the figures that Robocode's players use."""

import itertools
import math
import os
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from time import process_time
from typing import Any

import numpy as np

from baselines.evaluation.stats import Estimate, estimate
from baselines.policy import RandomPolicy
from baselines.registry import is_weight_file, make
from baselines.robocode.engine import BattleSettings
from baselines.runner.progress import progress_bar
from baselines.tanks.genome import is_meant_as_genome
from baselines.tanks.genome_tank import GenomeTank
from gym_gridwar._util.checks import one_of, shown, whole_number
from gym_gridwar.tanks.match import Match, RoundResult
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.seats.roster import Roster


@dataclass(frozen=True)
class BattleResults:
    """Lists go by seat. Intervals are over battles: memory ties a battle's rounds together."""

    names: list[str]
    rounds: int  # In all.
    win_rate: list[Estimate]  # The share of rounds that it alone survived.
    score_share: list[Estimate]
    mean_ticks: Estimate
    cpu_seconds: float  # Without compiling.


@dataclass(frozen=True)
class Standing:
    name: str
    aps: Estimate  # Average percentage score: the mean over opponents of 100 x its score share.
    win_rate: Estimate
    against: dict[str, float]  # Its percentage score against each opponent.


def roster_of(players: Sequence[Any]) -> Roster:
    if not isinstance(players, list | tuple):
        raise ValueError(f"players: found {shown(players)}; use a list of 2 to 10")
    return Roster([*map(_player, players)])


def _player(spec: Any) -> Any:
    if isinstance(spec, list | tuple):
        return [*map(_player, spec)]
    if is_weight_file(spec):
        policy: Any = make(spec)
        if policy.network.lock_radar or policy.network.frame_skip > 1:
            raise ValueError(
                f"{spec}: it learned with lock_radar or frame_skip, which a battle does not have; "
                "evaluate it in an env with those options, or use the engine robocode"
            )
        return policy
    if isinstance(spec, str) and spec.lower().endswith((".zip", ".jar")):
        raise ValueError(f"{spec}: this is for the engine robocode; here, use a weight file")
    if is_meant_as_genome(spec):
        return GenomeTank(spec, name=spec.strip())
    return RandomPolicy() if str(spec).lower() == "random" else spec


def battle(
    players: Sequence[Any],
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
    """Play `battles` battles of `rounds` rounds. A player is anything that `opponent=` takes.

    With `engine="robocode"` it is a sample robot, a robot's jar, or what `export` takes.
    """
    battles, rounds = whole_number("battles", battles, 1), whole_number("rounds", rounds, 1, 10**9)
    names, seed = _names_of(players, engine), whole_number("seed", seed, 0)
    ground = Field(len(players), field, cooling, inactivity)
    seats = range(ground.tanks)
    wins, scores, ticks = [], [], []

    def note(results: list[RoundResult]) -> None:
        wins.append([sum(result.winner == seat for result in results) / rounds for seat in seats])
        scores.append([sum(result.scores[seat] for result in results) for seat in seats])
        ticks.append(sum(result.ticks for result in results) / rounds)
        advance("")

    with progress_bar("battles", battles, progress) as advance:
        if _is_real(engine):
            from baselines.robocode.battles import play_in_robocode

            settings = BattleSettings(
                battles, rounds, seed, ground.size, ground.cooling, ground.inactivity
            )
            seconds = play_in_robocode(players, settings, note)
        else:
            match = Match(roster_of(players), ground, rounds, seed)
            match.compile()
            began = process_time()
            for _ in range(battles):
                note([match.play_round() for _ in range(rounds)])
            seconds = process_time() - began
    return BattleResults(
        names,
        battles * rounds,
        [estimate(own) for own in zip(*wins, strict=True)],
        [_share(np.array(scores), seat) for seat in seats],
        estimate(ticks),
        seconds,
    )


def _is_real(engine: str) -> bool:
    return one_of("engine", engine, ("gridwar", "robocode")) == "robocode"


def _names_of(players: Sequence[Any], engine: str) -> list[str]:
    if _is_real(engine) and isinstance(players, list | tuple):
        named = str, os.PathLike
        return [str(each) if isinstance(each, named) else type(each).__name__ for each in players]
    roster = roster_of(players)
    pairs = itertools.pairwise(roster.first_player)
    return ["|".join(roster.names[first:stop]) for first, stop in pairs]


def round_robin(
    players: Sequence[Any], *, progress: bool = False, **options: Any
) -> list[Standing]:
    """A duel for each pair, with `battle`'s options. The best APS comes first."""
    names = _names_of(players, options.get("engine", "gridwar"))
    if len(set(names)) != len(players) or len(players) < 2:
        raise ValueError(f"players: found {shown(names)}; use two or more, with different names")
    shares: list[dict[str, Estimate]] = [{} for _ in names]
    wins: list[list[Estimate]] = [[] for _ in names]
    pairs = list(itertools.combinations(range(len(names)), 2))
    with progress_bar("pairs", len(pairs), progress) as advance:
        for pair in pairs:
            results = battle([players[index] for index in pair], **options)
            for seat, index in enumerate(pair):
                shares[index][names[pair[1 - seat]]] = results.score_share[seat]
                wins[index].append(results.win_rate[seat])
            advance(" and ".join(results.names))
    standings = [
        Standing(
            name,
            _mean(list(own.values()), 100),
            _mean(won, 1),
            {other: 100 * share.mean for other, share in own.items()},
        )
        for name, own, won in zip(names, shares, wins, strict=True)
    ]
    return sorted(standings, key=lambda standing: -standing.aps.mean)


def _share(scores: Any, seat: int) -> Estimate:
    """Of all points in all battles; the interval is the usual one for a ratio of sums."""
    totals = scores.sum(axis=1)
    if not totals.any():
        return Estimate(1 / scores.shape[1], None)
    share = float(scores[:, seat].sum() / totals.sum())
    residuals = (scores[:, seat] - share * totals) / totals.mean()
    return Estimate(share, estimate(residuals.tolist()).margin)


def _mean(estimates: list[Estimate], scale: float) -> Estimate:
    margins = [each.margin for each in estimates if each.margin is not None]
    margin = scale * math.hypot(*margins) / len(estimates) if margins else None
    return Estimate(scale * statistics.fmean(each.mean for each in estimates), margin)
