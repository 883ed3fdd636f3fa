"""Summaries and paired comparisons of episodes, with intervals from a bootstrap."""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

import numpy as np
from boltons.iterutils import bucketize

from baselines.results.episode import Episode, time_ratio
from baselines.results.old_formats import map_name
from baselines.stats import (
    Estimate,
    at_least,
    between,
    estimate,
    interval_of,
    on_scale,
    rate,
    t_critical,
)
from gym_gridwar.compiled.records import Array
from gym_gridwar.utils.caching import lru_cached

_is_success = attrgetter("is_success")
_regret = attrgetter("regret")
_world_and_seed = attrgetter("world", "seed")
_trajectory = attrgetter("world", "actions", "outcome")
Metric = Callable[[Episode], float | None]

_RESAMPLES, _MIN_RESAMPLES, _MAX_COUNTS = 2000, 200, 4_000_000


@dataclass(frozen=True)
class Summary:
    """One policy's statistics. Each estimate is a mean over seeds of a statistic over the worlds.

    The intervals come from a bootstrap, and cover the choice of both maps and seeds.

    Attributes:
        policy: The policy's name.
        seeds: The number of seeds.
        worlds: The number of worlds.
        solved: The number of worlds won. The enemies win a world by stopping the vehicle.
        worlds_by_size: `worlds`, split by the map's longer side.
        solved_by_size: `solved`, split in the same way.
        outcomes: The number of episodes with each outcome, over all seeds.
        time_ratio: Time divided by optimal time, in the worlds that were solved.
        at_optimal_time: The number of worlds solved in the optimal time.
        regret: The optimal return minus the policy's return.
        seconds: The mean computing time of an episode.
    """

    policy: str
    seeds: int
    worlds: int
    solved: Estimate
    worlds_by_size: dict[int, int]
    solved_by_size: dict[int, Estimate]
    outcomes: dict[str, int]
    time_ratio: Estimate | None
    at_optimal_time: Estimate
    regret: Estimate | None
    seconds: float


def summarise_episodes(episodes: list[Episode], for_these_worlds: bool = False) -> Summary:
    """Summarise one policy's episodes. With `for_these_worlds`, intervals cover only the seeds."""
    runs = list(bucketize(episodes, "seed").values())
    # If every seed plays the same episodes, the counts for these worlds are exact.
    is_deterministic = len({tuple(map(_trajectory, run)) for run in runs}) == 1
    sizes = dict(sorted(Counter(episode.size for episode in runs[0]).items()))
    bootstraps = {size: _Bootstrap(_of_size(episodes, size)) for size in (None, *sizes)}

    def count(predicate: Callable[[Episode], bool], size: int | None = None) -> Estimate:
        selected, bootstrap = [_of_size(run, size) for run in runs], bootstraps[size]
        counts, worlds = [sum(map(predicate, run)) for run in selected], max(map(len, selected))
        if for_these_worlds or bootstrap.units == 1:
            return estimate(counts) if is_deterministic else rate(counts, worlds, most=worlds)
        margin = worlds * _t_margin(bootstrap.means(predicate), bootstrap.units)
        return on_scale(Estimate(statistics.fmean(counts), margin), bootstrap.units, worlds)

    def mean(metric: Metric, least: float) -> Estimate | None:
        values = [[value for value in map(metric, run) if value is not None] for run in runs]
        if not any(values):
            return None
        over_seeds = estimate(map(statistics.fmean, filter(None, values)), least)
        bootstrap = bootstraps[None]
        if for_these_worlds or bootstrap.units == 1:
            return over_seeds
        if (units := bootstrap.units_with(metric)) == 1:
            return Estimate(over_seeds.mean, None)
        return at_least(least, over_seeds.mean, _t_margin(bootstrap.means(metric), units))

    return Summary(
        policy=episodes[0].policy,
        seeds=len(runs),
        worlds=len(runs[0]),
        solved=count(_is_success),
        worlds_by_size=sizes,
        solved_by_size={size: count(_is_success, size) for size in sizes},
        outcomes=dict(Counter(episode.outcome for episode in episodes).most_common()),
        time_ratio=mean(time_ratio, least=1),
        at_optimal_time=count(lambda episode: time_ratio(episode) == 1),
        regret=mean(_regret, least=0),
        seconds=statistics.fmean(episode.seconds for episode in episodes),
    )


def _of_size(episodes: list[Episode], size: int | None) -> list[Episode]:
    return [episode for episode in episodes if size in (None, episode.size)]


@dataclass(frozen=True, repr=False)
class Comparison:
    """The paired differences between two policies. The maps' effect on both policies cancels out.

    Attributes:
        policy: The first policy's name.
        other: The name of the policy whose results are subtracted.
        worlds: The number of worlds.
        solved: How many more worlds `policy` solves.
        regret: How much more regret `policy` has, so negative is better. None if unknown.
        better: The worlds that `policy` solves more often, or as often and with less regret.
        worse: The worlds where `other` is better in that sense.
    """

    policy: str
    other: str
    worlds: int
    solved: Estimate
    regret: Estimate | None
    better: tuple[str, ...] = field(repr=False)
    worse: tuple[str, ...] = field(repr=False)

    def __repr__(self) -> str:
        regret = f", regret {self.regret.text(3)}" if self.regret else ""
        return (
            f"<{self.policy} less {self.other}: solved {self.solved.text(1)} of {self.worlds}"
            f"{regret}; better in {len(self.better)} worlds, worse in {len(self.worse)}>"
        )


def comparison_of(ours: list[Episode], theirs: list[Episode]) -> Comparison:
    partners = _pair_episodes(ours, theirs)
    ranks, other_ranks = _ranks(ours), _ranks(theirs)
    solved, units = _difference(ours, partners, _is_success, len(ranks))
    # Keep the interval within the possible differences, and give it a nonzero width.
    if units > 1 and (solved.mean or solved.margin):
        shifted = Estimate(solved.mean + len(ranks), solved.margin)
        low, high = interval_of(on_scale(shifted, units, 2 * len(ranks)))
        solved = between(solved.mean, low - len(ranks), high - len(ranks))
    has_regret = all(any(episode.regret is not None for episode in run) for run in (ours, theirs))
    return Comparison(
        ours[0].policy,
        theirs[0].policy,
        len(ranks),
        solved,
        _difference(ours, partners, _regret, 1)[0] if has_regret else None,
        tuple(world for world, rank in ranks.items() if rank > other_ranks[world]),
        tuple(world for world, rank in ranks.items() if rank < other_ranks[world]),
    )


def _pair_episodes(ours: list[Episode], theirs: list[Episode]) -> dict[Any, Episode]:
    """Return `theirs` by world and seed, after checking that `ours` played the same games."""
    names = f"{ours[0].policy!r} and {theirs[0].policy!r}"
    our_runs = {_world_and_seed(episode): episode for episode in ours}
    their_runs = {_world_and_seed(episode): episode for episode in theirs}
    if unpaired := our_runs.keys() ^ their_runs.keys():
        world, seed = min(unpaired)
        raise ValueError(
            f"only one of {names} played {world!r} on seed {seed}; pair their episodes"
        )
    if len(our_runs) < max(len(ours), len(theirs)):
        raise ValueError(f"one of {names} played a world twice on one seed; name the runs apart")
    for key, episode in our_runs.items():
        other = their_runs[key]
        world, other_world = episode.source_world, other.source_world
        same_world = world is None or other_world is None or world == other_world
        if not same_world or getattr(episode, "side", None) != getattr(other, "side", None):
            raise ValueError(f"{names} played different games under the name {episode.world!r}")
    return their_runs


def _ranks(episodes: list[Episode]) -> dict[str, tuple[float, float]]:
    """Return each world's success rate and negated regret, so that a greater pair is better."""
    return {
        world: (
            statistics.fmean(episode.is_success for episode in world_episodes),
            -statistics.fmean(episode.regret or 0 for episode in world_episodes),
        )
        for world, world_episodes in bucketize(episodes, "world").items()
    }


def _difference(
    ours: list[Episode], partners: dict[Any, Episode], metric: Metric, scale: int
) -> tuple[Estimate, int]:
    """Return the metric's mean paired difference, and how many bootstrap units have the metric."""

    def difference(episode: Episode) -> float | None:
        value, other = metric(episode), metric(partners[_world_and_seed(episode)])
        return None if value is None or other is None else scale * (value - other)

    differences = [value for value in map(difference, ours) if value is not None]
    bootstrap = _Bootstrap(ours)
    mean, units = statistics.fmean(differences), bootstrap.units_with(difference)
    if units == 1:
        return (estimate(differences) if bootstrap.units == 1 else Estimate(mean, None)), units
    return Estimate(mean, _t_margin(bootstrap.means(difference), units)), units


class _Bootstrap:
    """Resamples maps and seeds with replacement.

    The unit of resampling is a map, since its worlds share their terrain and enemies. If there is
    only one map, the unit is a world.
    """

    def __init__(self, episodes: Sequence[Episode]) -> None:
        self._episodes = episodes
        self._units = _numbered(episodes, [_map_of(episode) for episode in episodes])
        if not self._units.any():
            self._units = _numbered(episodes, [episode.world for episode in episodes])
        self._seeds = np.unique([str(episode.seed) for episode in episodes], return_inverse=True)[1]
        self.units = int(self._units.max()) + 1

    def means(self, metric: Metric) -> Array:
        """Return the metric's mean in each resample, or NaN if no episode in it has the metric."""
        values = np.array([*map(metric, self._episodes)], float)
        shape, known = (self.units, int(self._seeds.max()) + 1), ~np.isnan(values)
        sums, counts = np.zeros(shape), np.zeros(shape)
        np.add.at(sums, (self._units[known], self._seeds[known]), values[known])
        np.add.at(counts, (self._units[known], self._seeds[known]), 1)
        units, seeds = _resample_counts(*shape)
        with np.errstate(invalid="ignore"):
            means: Array = (units @ sums * seeds).sum(1) / (units @ counts * seeds).sum(1)
        return means

    def units_with(self, metric: Metric) -> int:
        has_metric = [metric(episode) is not None for episode in self._episodes]
        return len(np.unique(self._units[has_metric]))


def _t_margin(resampled_means: Array, units: int) -> float:
    """Return Student's t margin. Percentile intervals are too narrow for a dozen maps."""
    standard_error = float(np.nanstd(resampled_means)) * math.sqrt(units / (units - 1))
    return t_critical(units - 1) * round(standard_error, 12)


def _map_of(episode: Episode) -> Hashable:
    if episode.source_world is None:
        return map_name(episode.world)
    return tuple(episode.source_world.scenario.map)


def _numbered(episodes: Sequence[Episode], units: Sequence[Hashable]) -> Array:
    """Number the units in the order of their worlds' names, whatever the episodes' order."""
    numbers: dict[Hashable, int] = {}
    for index in sorted(range(len(units)), key=lambda index: episodes[index].world):
        numbers.setdefault(units[index], len(numbers))
    return np.array([numbers[unit] for unit in units])


@lru_cached(64, lambda arrays: sum(array.nbytes for array in arrays))
def _resample_counts(*sizes: int) -> tuple[Array, ...]:
    generator = np.random.default_rng(0)
    resamples = max(min(_RESAMPLES, _MAX_COUNTS // max(sizes)), _MIN_RESAMPLES)
    counts = (generator.multinomial(size, np.full(size, 1 / size), resamples) for size in sizes)
    return tuple(array.astype(float) for array in counts)
