"""How far a metric would move with other maps and other seeds."""

import math
import re
from collections.abc import Callable, Hashable, Iterable, Sequence

import numpy as np

from baselines.results.episode import Episode
from baselines.stats import t_critical
from gym_gridwar.compiled.records import Array
from gym_gridwar.utils.caching import lru_cached

Metric = Callable[[Episode], float | None]

_RESAMPLES, _MIN_RESAMPLES, _MAX_COUNTS = 2000, 200, 4_000_000
_MAP_IN_NAME = re.compile(r"((?:[mg][0-9]+|hard)-[0-9]+)[a-z]")


class Bootstrap:
    """Draws maps and seeds again, each with replacement. The worlds of a map go together, since
    they share its terrain and enemies. If there is only one map, its worlds are drawn.
    """

    def __init__(self, episodes: Sequence[Episode]) -> None:
        self._episodes = episodes
        self._units = _numbered(episodes, map(_map_of, episodes))
        if not self._units.any():
            self._units = _numbered(episodes, (episode.world for episode in episodes))
        self._seeds = np.unique([str(episode.seed) for episode in episodes], return_inverse=True)[1]
        self.units = int(self._units.max()) + 1

    def means(self, metric: Metric) -> Array:
        """In each draw, over the episodes that have the `metric`. NaN where none is drawn."""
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
        return len(
            np.unique(self._units[[metric(episode) is not None for episode in self._episodes]])
        )


def margin_of(resampled_means: Array, units: int) -> float:
    """Student's, since with a dozen maps the draws' own percentiles lie too close together."""
    standard_error = float(np.nanstd(resampled_means)) * math.sqrt(units / (units - 1))
    return t_critical(units - 1) * round(standard_error, 12)


def _map_of(episode: Episode) -> Hashable:
    if episode.source_world is not None:
        return tuple(episode.source_world.scenario.map)
    # Results of version 0.1.0 have only names. One that is not ours counts as a map of its own.
    return match[1] if (match := _MAP_IN_NAME.fullmatch(episode.world)) else episode.world


def _numbered(episodes: Sequence[Episode], units: Iterable[Hashable]) -> Array:
    """By their worlds' names, so that the order of the episodes changes nothing."""
    own, numbers = [*units], dict[Hashable, int]()
    for at in sorted(range(len(own)), key=lambda at: episodes[at].world):
        numbers.setdefault(own[at], len(numbers))
    return np.array([numbers[unit] for unit in own])


@lru_cached(64, lambda arrays: sum(array.nbytes for array in arrays))
def _resample_counts(*sizes: int) -> tuple[Array, ...]:
    generator = np.random.default_rng(0)
    resamples = max(min(_RESAMPLES, _MAX_COUNTS // max(sizes)), _MIN_RESAMPLES)
    return tuple(
        generator.multinomial(size, np.full(size, 1 / size), resamples).astype(float)
        for size in sizes
    )
