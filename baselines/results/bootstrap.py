"""Confidence intervals over maps and seeds, by a bootstrap."""

import math
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from baselines.results.episode import Episode
from baselines.results.old_formats import map_name
from baselines.stats import t_critical
from gym_gridwar.compiled.records import Array
from gym_gridwar.utils.caching import lru_cached

Metric = Callable[[Episode], float | None]

_RESAMPLES, _MIN_RESAMPLES, _MAX_COUNTS = 2000, 200, 4_000_000


class Bootstrap:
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


def margin_of(resampled_means: Array, units: int) -> float:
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
