"""Summaries and paired comparisons of episodes."""

import statistics
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

import numpy as np

from baselines.results.episode import Episode, HuntEpisode, time_ratio
from baselines.results.joining import check_paired, episode_grid
from baselines.results.old_formats import map_name
from baselines.stats import (
    Estimate,
    at_least,
    crossed_estimate,
    on_scale,
    scaled,
    with_rare_extremes,
)
from gym_gridwar.compiled.records import Array

_is_success = attrgetter("is_success")
_regret = attrgetter("regret")
_trajectory = attrgetter("world", "actions", "outcome")

_MAX_REGRET = 2  # A success returns less than 2, and a failure returns 0.


@dataclass(frozen=True)
class Summary:
    """One policy's statistics.

    A count is about these worlds: it is the mean over seeds, and its interval covers only the
    choice of seeds. The intervals of the other estimates also cover the choice of maps. With one
    seed, no interval covers the choice of seeds, so a count has no interval.

    Attributes:
        policy: The policy's name.
        seeds: The number of seeds.
        worlds: The number of worlds.
        solved: The count of worlds won. The enemies win a world by stopping the vehicle.
        success_rate: The fraction of episodes won.
        worlds_by_size: `worlds`, split by the map's longer side.
        solved_by_size: `solved`, split in the same way.
        outcomes: The number of episodes with each outcome, over all seeds.
        time_ratio: Time divided by optimal time, in the episodes that were won. None if no episode
            was won, or if `at_optimal_time` is None.
        at_optimal_time: The count of worlds solved in the optimal time. None if the policy won a
            world whose optimum is unknown.
        regret: The optimal return minus the policy's return. None if any world's is unknown.
        too_hard: The worlds whose optimum is unknown because the solver gave up.
        seconds: The mean computing time of an episode.
    """

    policy: str
    seeds: int
    worlds: int
    solved: Estimate
    success_rate: Estimate
    worlds_by_size: dict[int, int]
    solved_by_size: dict[int, Estimate]
    outcomes: dict[str, int]
    time_ratio: Estimate | None
    at_optimal_time: Estimate | None
    regret: Estimate | None
    too_hard: tuple[str, ...]
    seconds: float


def summarise_episodes(episodes: list[Episode], for_these_worlds: bool = False) -> Summary:
    """Summarise one policy's episodes. With `for_these_worlds`, intervals cover only the seeds."""
    table = EpisodeTable(episodes)
    episodes, units = [*table.grid.values()], table.units(for_these_worlds)
    wins, regrets = table.values(_is_success), table.values(_regret)
    ratios = table.values(time_ratio)
    sizes = np.array([row[0].size for row in table.rows])
    worlds_by_size = dict(sorted(Counter(sizes.tolist()).items()))
    unknown = [episode for episode in episodes if episode.regret is None]
    knows_ratios = not any(map(_is_success, unknown))

    ratio = regret = None
    if knows_ratios and not np.isnan(ratios).all():
        ratio = at_least(1, crossed_estimate(ratios, units))
    if not unknown:
        regret = _mean_regret(regrets, units, least=0)
    return Summary(
        policy=episodes[0].policy,
        seeds=len(table.seeds),
        worlds=len(table.rows),
        solved=_count(wins, table.is_deterministic),
        success_rate=_rate(wins, units, table.is_deterministic),
        worlds_by_size=worlds_by_size,
        solved_by_size={
            size: _count(wins[sizes == size], table.is_deterministic) for size in worlds_by_size
        },
        outcomes=dict(Counter(episode.outcome for episode in episodes).most_common()),
        time_ratio=ratio,
        at_optimal_time=_count(ratios == 1, table.is_deterministic) if knows_ratios else None,
        regret=regret,
        too_hard=tuple(dict.fromkeys(e.world for e in unknown if not isinstance(e, HuntEpisode))),
        seconds=statistics.fmean(episode.seconds for episode in episodes),
    )


def too_hard_note(summaries: Iterable[Summary]) -> str:
    """Return why figures that need the optimum are missing, or "" if no world was too hard."""
    if not (worlds := [*dict.fromkeys(name for s in summaries for name in s.too_hard)]):
        return ""
    others = f" and {len(worlds) - 1} more" if len(worlds) > 1 else ""
    return f"Figures that need the optimum are unknown: the solver gave up on {worlds[0]}{others}."


@dataclass(frozen=True, repr=False)
class Comparison:
    """The paired differences between two policies. The maps' effect on both policies cancels out.

    The intervals cover what they cover in a `Summary`.

    Attributes:
        policy: The first policy's name.
        other: The name of the policy whose results are subtracted.
        worlds: The number of worlds.
        solved: How many more of these worlds `policy` solves.
        success_rate: How much higher the success rate of `policy` is.
        regret: How much more regret `policy` has, so negative is better. None if any is unknown.
        better: The worlds that `policy` solves more often, or, in the mission, as often and faster.
        worse: The worlds where `other` is better in that sense.
    """

    policy: str
    other: str
    worlds: int
    solved: Estimate
    success_rate: Estimate
    regret: Estimate | None
    better: tuple[str, ...] = field(repr=False)
    worse: tuple[str, ...] = field(repr=False)

    def __repr__(self) -> str:
        regret = f", regret {self.regret.text(3)}" if self.regret else ""
        return (
            f"<{self.policy} minus {self.other}: solved {self.solved.text(1)} of {self.worlds}, "
            f"success rate {self.success_rate.text(3)}{regret}; "
            f"better in {len(self.better)} worlds, worse in {len(self.worse)}>"
        )


def comparison_of(our_episodes: list[Episode], their_episodes: list[Episode]) -> Comparison:
    policy, other = our_episodes[0].policy, their_episodes[0].policy
    ours, theirs = EpisodeTable(our_episodes), EpisodeTable(their_episodes)
    check_paired(ours.grid, theirs.grid, f"{policy!r} and {other!r}")
    wins, regrets, times = (
        ours.values(metric) - theirs.values(metric)
        for metric in (_is_success, _regret, time_of_success)
    )
    units, is_deterministic = ours.units(), ours.is_deterministic and theirs.is_deterministic
    return Comparison(
        policy,
        other,
        worlds=len(ours.worlds),
        solved=_count(wins, is_deterministic, least=-1),
        success_rate=_rate(wins, units, is_deterministic, least=-1),
        regret=None if np.isnan(regrets).any() else _mean_regret(regrets, units, -_MAX_REGRET),
        **ranked_worlds(our_episodes, ours.worlds, wins.sum(axis=1), times.sum(axis=1)),
    )


def ranked_worlds(
    episodes: list[Episode], worlds: list[str], more_wins: Array, more_time: Array
) -> dict[str, Any]:
    """Return a comparison's `better` and `worse`, in the order in which `episodes` were played."""
    leads = dict(zip(worlds, np.where(more_wins, more_wins, -more_time), strict=True))
    in_order_played = dict.fromkeys(episode.world for episode in episodes)
    return {
        "better": tuple(world for world in in_order_played if leads[world] > 0),
        "worse": tuple(world for world in in_order_played if leads[world] < 0),
    }


class EpisodeTable:
    """One policy's episodes, with a row for each world and a column for each seed, both sorted."""

    def __init__(self, episodes: Iterable[Episode]) -> None:
        self.grid = episode_grid(episodes)
        self.worlds = sorted({world for world, _ in self.grid})
        self.seeds = sorted({seed for _, seed in self.grid})
        self.rows = [[self.grid[world, seed] for seed in self.seeds] for world in self.worlds]
        self.is_deterministic = len({*map(_trajectory, self.grid.values())}) == len(self.worlds)

    def values(self, metric: Callable[[Episode], float | None]) -> Array:
        """Return the metric of each episode, with NaN for None."""
        return np.array([[*map(metric, row)] for row in self.rows], float)

    def units(self, for_these_worlds: bool = False) -> Array:
        """Return the number of each world's sampling unit.

        The unit is a map, since its worlds share their terrain and enemies. If there is only one
        map, the unit is a world. Worlds that are not regarded as a sample are all one unit.
        """
        if for_these_worlds:
            return np.zeros(len(self.rows), int)
        numbers: dict[Hashable, int] = {}
        maps = [numbers.setdefault(_map_of(row[0]), len(numbers)) for row in self.rows]
        return np.array(maps) if len(numbers) > 1 else np.arange(len(maps))

    def map_successes(self) -> Array:
        """Return the success rate in each sampling unit."""
        units = self.units()
        return np.bincount(units, self.values(_is_success).mean(axis=1)) / np.bincount(units)


def _count(wins: Array, is_deterministic: bool, least: int = 0) -> Estimate:
    """Return the mean over seeds of the sum over worlds. Each of `wins` is from `least` to 1."""
    count = crossed_estimate(wins.sum(axis=0, keepdims=True), np.zeros(1, int))
    if is_deterministic:
        return count
    return on_scale(count, wins.size, most=len(wins), least=least * len(wins))


def _rate(wins: Array, units: Array, is_deterministic: bool, least: int = 0) -> Estimate:
    if not units.any():
        return scaled(_count(wins, is_deterministic, least), 1 / len(wins))
    return on_scale(crossed_estimate(wins, units), int(units.max()) + 1, least=least)


def _mean_regret(regrets: Array, units: Array, least: float) -> Estimate:
    """Regret is small in a success and large in a failure, so a few worlds can hide most of it."""
    trials = len(regrets) if units.any() else regrets.size
    return with_rare_extremes(crossed_estimate(regrets, units), trials, least, _MAX_REGRET)


def time_of_success(episode: Episode) -> int:
    return episode.time if episode.is_success and not isinstance(episode, HuntEpisode) else 0


def _map_of(episode: Episode) -> Hashable:
    if episode.source_world is None:
        return map_name(episode.world)
    return tuple(episode.source_world.scenario.map)
