"""The statistics over training runs of Agarwal et al. (2021), as their library rliable has them.

A table of scores has a row for each training run and a column for each map.
"""

from collections.abc import Callable

import numpy as np

from baselines.stats import Estimate, between
from gym_gridwar.compiled.records import Array

MIN_RUNS = 3  # Fewer runs say too little about how runs vary, and so get no interval.
_RESAMPLES = 4000


def interquartile_mean(scores: Array) -> float:
    """Return the mean of all the scores, without their lowest quarter and their highest."""
    ordered, cut = np.sort(scores, axis=None), scores.size // 4
    return float(ordered[cut : scores.size - cut].mean())


def probability_of_improvement(ours: Array, theirs: Array, has_interval: bool) -> Estimate:
    """Return the probability that one of our runs beats one of theirs on a map. A tie is half."""
    wins = (1 + np.sign(ours[:, None] - theirs)) / 2

    def mean(our_runs: Array, their_runs: Array, maps: Array) -> float:
        return float(wins[our_runs][:, their_runs].mean(axis=(0, 1))[maps].mean())

    return bootstrap(mean, wins.shape, has_interval)


def bootstrap(
    statistic: Callable[..., float], sizes: tuple[int, ...], has_interval: bool
) -> Estimate:
    """Return a statistic with its 95% percentile interval. Equal arguments give equal intervals.

    `statistic` takes an array of indices for each of `sizes`, such as those of runs and of maps.
    Whole runs are resampled. rliable resamples them anew for each map, which suits tasks that each
    have their own runs. Here one run plays all the maps, and that would average its luck away.
    """
    value = float(statistic(*map(np.arange, sizes)))
    if not has_interval:
        return Estimate(value, None)
    generator = np.random.default_rng(0)
    values = [
        statistic(*(generator.integers(size, size=size) for size in sizes))
        for _ in range(_RESAMPLES)
    ]
    low, high = np.percentile(values, [2.5, 97.5]).tolist()
    return between(value, min(low, value), max(high, value))
