"""Plays a tank against its opponents, and measures what it does."""

import functools
import itertools
import statistics
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any

import numpy as np

from baselines.evaluation.profiles import Profile, pooled
from gym_gridwar.compiled.records import Array
from gym_gridwar.policies.registry import as_policy_list, is_policy_collection
from gym_gridwar.tanks.behaviour_stats import STATS, irregularities, mean_distances
from gym_gridwar.tanks.constants import BULLET_DAMAGE, RAM_POINTS
from gym_gridwar.tanks.match import Match, RoundResult
from gym_gridwar.tanks.options import ENGINES
from gym_gridwar.tanks.physics.collisions import DAMAGE_PER_RAM_POINT
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.robocode.robots import is_jar
from gym_gridwar.tanks.robocode.roster import roster_in, uses_robocode
from gym_gridwar.utils.checks import check_bool, check_int, short_repr

_BATCH = 1000  # Rounds whose records are held at once.


class Matchups:
    """A duel with each opponent, or one melee with all. A battle has `rounds` rounds."""

    def __init__(
        self,
        opponents: Any,
        melee: bool = False,
        field: tuple[int, int] = (800, 600),
        cooling: float = 0.1,
        tank: Any = "000000",
        engine: str | None = None,
        rounds: int = 1,
    ) -> None:
        """With no `engine`, it is Robocode if a tank is a jar."""
        seats = as_policy_list(opponents)
        engine = ENGINES[any(map(is_jar, [tank, *seats]))] if engine is None else engine
        if not seats or any(
            is_policy_collection(seat) and not isinstance(seat, Mapping) for seat in seats
        ):
            raise ValueError(
                f"opponents: found {short_repr(opponents)}; use one, or a list of some"
            )
        self.melee, self.rounds = check_bool("melee", melee), rounds
        groups = [seats] if melee else [[seat] for seat in seats]
        self.field, self.uses_robocode = (
            Field(1 + len(groups[0]), field, cooling),
            uses_robocode(engine),
        )
        self.rosters = [roster_in(engine, [tank, *group], self.field, rounds) for group in groups]
        self.opponents = [name for roster in self.rosters for name in roster.names[1:]]
        self.labels = [" + ".join(roster.names[1:]) for roster in self.rosters]

    @functools.cached_property
    def _matches(self) -> list[Match]:
        return [Match(roster, self.field, self.rounds, 0, watched=True) for roster in self.rosters]

    def compile(self) -> None:
        for match in self._matches:
            match.compile()

    def play(self, seed: int, rounds: int) -> list[Profile]:
        """A profile for each label."""
        return [
            _play(match, seed + index, rounds, self.rounds)
            for index, match in enumerate(self._matches)
        ]

    def close(self) -> None:
        for roster in self.rosters:
            roster.close()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_matches"}


def profile(
    tank: Any,
    opponents: Any = "walls",
    *,
    melee: bool = False,
    rounds: int = 100,
    seed: int = 0,
    field: tuple[int, int] = (800, 600),
    cooling: float = 0.1,
    engine: str | None = None,
) -> Profile:
    """Measure what a tank does. If any tank is a robot's jar, they play in real Robocode.

    Args:
        tank: Anything that `make` takes.
        opponents: Likewise; or a list of those, or a dict that names them.
        melee: Fight them all at once, and not one by one.
        rounds: Against each.
        seed: Fixes the starts and the shuffles.
        field: Its width and height.
        cooling: The heat that a gun loses each tick.
        engine: "gridwar", or "robocode" for the real game. By default it is "robocode" if any tank
            is a robot's jar.
    """
    return profile_in(Matchups(opponents, melee, field, cooling, tank, engine), seed, rounds)


def profile_in(matchups: Matchups, seed: int, rounds: int) -> Profile:
    seed, rounds = check_int("seed", seed, 0), check_int("rounds", rounds, 1)
    with closing(matchups):
        return pooled(*matchups.play(seed, rounds))


def _play(match: Match, seed: int, rounds: int, in_battle: int) -> Profile:
    results = _results(match, seed, in_battle)
    sizes = (min(_BATCH, rounds - done) for done in range(0, rounds, _BATCH))
    return pooled(*(_profile_of([*itertools.islice(results, size)]) for size in sizes))


def _results(match: Match, seed: int, in_battle: int) -> Iterator[RoundResult]:
    """Each battle of several rounds has a seed of its own, so any tank meets the same opponents.

    Single rounds go on in one stream, as released runs need.
    """
    for battle in itertools.count():
        if in_battle > 1 or battle == 0:
            match.restart(seed + (battle << 64))
        for _ in range(in_battle):
            yield match.play_round()


def _profile_of(results: list[RoundResult]) -> Profile:
    rounds = len(results)
    wins = sum(each.winner == 0 for each in results)
    scores = np.array([each.score_parts for each in results])
    seen = np.frombuffer(b"".join(each.stats for each in results), STATS)
    share = _mean_share(scores[:, 0].sum(axis=1), scores.sum(axis=(1, 2)), 1 / scores.shape[1])
    rammed = scores[:, 0, RAM_POINTS] * DAMAGE_PER_RAM_POINT
    shots = int(seen["shots"].sum())
    return Profile(
        rounds,
        win_rate=wins / rounds,
        fitness=(wins / rounds + share) / 2,
        shots=shots / rounds,
        accuracy=int(seen["hits"].sum()) / max(shots, 1),
        ram_share=_mean_share(rammed, rammed + scores[:, 0, BULLET_DAMAGE], 0.0),
        distance=_mean(mean_distances(seen)),
        irregularity=_mean(irregularities(seen)),
    )


def _mean_share(parts: Array, wholes: Array, otherwise: float) -> float:
    return _mean(np.divide(parts, wholes, out=np.full(len(parts), otherwise), where=wholes > 0))


def _mean(values: Array) -> float:
    return statistics.fmean(values.tolist())
