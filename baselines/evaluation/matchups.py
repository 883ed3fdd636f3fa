"""Plays a tank against its opponents, and measures what it does."""

import functools
import statistics
from collections.abc import Mapping
from contextlib import closing
from typing import Any

import numpy as np

from baselines.evaluation.profiles import Profile, pooled
from gym_gridwar.compiled.records import Array
from gym_gridwar.policies.registry import as_policy_list, is_policy_collection
from gym_gridwar.tanks.constants import BULLET_DAMAGE, DAMAGE_PER_RAM_POINT, RAM_POINTS
from gym_gridwar.tanks.match import STATS, Match, RoundResult, irregularities, mean_distances
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.robocode.robots import is_jar
from gym_gridwar.tanks.robocode.roster import roster_in, uses_robocode
from gym_gridwar.tanks.seats.roster import ExternalSeat
from gym_gridwar.utils.checks import check_bool, check_int, short_repr

_BATCH = 1000  # The number of rounds whose results are held in memory at once.
# Hashing a seed takes microseconds, and every candidate of a generation has the same seeds.
_seed_sequence = functools.lru_cache(maxsize=64)(np.random.SeedSequence)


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
        """If `engine` is None, the tanks play in Robocode only if one of them is a jar."""
        seats = as_policy_list(opponents)
        if engine is None:
            engine = "robocode" if any(map(is_jar, [tank, *seats])) else "gridwar"
        is_nested = any(is_policy_collection(s) and not isinstance(s, Mapping) for s in seats)
        if not seats or is_nested:
            raise ValueError(
                f"opponents: found {short_repr(opponents)}; use one, or a list of some"
            )
        self.melee, self.rounds = check_bool("melee", melee), rounds
        groups = [seats] if melee else [[seat] for seat in seats]
        self.field = Field(1 + len(groups[0]), field, cooling)
        self.uses_robocode = uses_robocode(engine)
        self.rosters = [roster_in(engine, [tank, *group], self.field, rounds) for group in groups]
        self.opponents = [name for roster in self.rosters for name in roster.names[1:]]
        self.players = [self.rosters[0].players[0]]  # The tank, and then all its opponents.
        self.players += [player for roster in self.rosters for player in roster.players[1:]]
        self.labels = [" + ".join(roster.names[1:]) for roster in self.rosters]

    @functools.cached_property
    def matches(self) -> list[Match]:
        return [Match(roster, self.field, self.rounds, 0, watched=True) for roster in self.rosters]

    def play(self, seed: int, rounds: int) -> list[Profile]:
        """Return a profile for each label. With one seed, every tank gets the same starts."""
        return [self._play(match, seed + index, rounds) for index, match in enumerate(self.matches)]

    def _play(self, match: Match, seed: int, rounds: int) -> Profile:
        rng, profiles = np.random.default_rng(_seed_sequence(seed)), []
        for first in range(0, rounds, _BATCH):
            results = []
            for index in range(first, min(first + _BATCH, rounds)):
                if index % self.rounds == 0:
                    self._begin_battle(match, seed, index // self.rounds, rng)
                results.append(match.play_round())
            profiles.append(_profile_of(results))
        return pooled(*profiles)

    def _begin_battle(self, match: Match, seed: int, battle: int, rng: np.random.Generator) -> None:
        """Play consumes the arena's random stream, so each battle restarts it from `rng`."""
        match.restart(rng)

    def in_own_engine(self) -> "Matchups":
        """Return these matchups in our deterministic engine, with Walls for each Java robot."""
        tank, *opponents = ["walls" if isinstance(p, ExternalSeat) else p for p in self.players]
        size, cooling = self.field.size, self.field.cooling
        return Matchups(opponents, self.melee, size, cooling, tank, "gridwar", self.rounds)

    def close(self) -> None:
        for roster in self.rosters:
            roster.close()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "matches"}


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
    """Measure how a tank plays against its opponents.

    Args:
        tank: Anything that `make` takes.
        opponents: Anything that `make` takes, a list of those, or a dict that names them.
        melee: Fight all the opponents at once instead of one by one.
        rounds: The number of rounds against each opponent.
        seed: The seed of the rounds.
        field: The width and height of the field.
        cooling: The heat that a gun loses each tick.
        engine: "gridwar" or "robocode". The default is "robocode" only if a tank is a jar.
    """
    seed, rounds = check_int("seed", seed, 0), check_int("rounds", rounds, 1)
    with closing(Matchups(opponents, melee, field, cooling, tank, engine)) as matchups:
        return pooled(*matchups.play(seed, rounds))


def _profile_of(results: list[RoundResult]) -> Profile:
    rounds = len(results)
    wins = sum(result.winner == 0 for result in results)
    scores = np.array([result.score_parts for result in results])
    stats = np.frombuffer(b"".join(result.stats for result in results), STATS)
    share = _mean_share(scores[:, 0].sum(axis=1), scores.sum(axis=(1, 2)), 1 / scores.shape[1])
    rammed = scores[:, 0, RAM_POINTS] * DAMAGE_PER_RAM_POINT
    shots = int(stats["shots"].sum())
    return Profile(
        rounds,
        win_rate=wins / rounds,
        fitness=(wins / rounds + share) / 2,
        shots=shots / rounds,
        accuracy=int(stats["hits"].sum()) / max(shots, 1),
        ram_share=_mean_share(rammed, rammed + scores[:, 0, BULLET_DAMAGE], 0.0),
        distance=_mean(mean_distances(stats)),
        irregularity=_mean(irregularities(stats)),
    )


def _mean_share(parts: Array, wholes: Array, default: float) -> float:
    return _mean(np.divide(parts, wholes, out=np.full(len(parts), default), where=wholes > 0))


def _mean(values: Array) -> float:
    return statistics.fmean(values.tolist())
