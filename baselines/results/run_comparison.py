"""The comparison of two algorithms, each of which may have several training runs."""

from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from baselines.results.bootstrap import bootstrap, interquartile_mean, probability_of_improvement
from baselines.results.episode import Episode
from baselines.results.joining import check_paired
from baselines.results.summary import Comparison, EpisodeTable, ranked_worlds, time_of_success
from baselines.stats import Estimate
from gym_gridwar.compiled.records import Array


@dataclass(frozen=True, repr=False)
class RunComparison(Comparison):
    """The differences between the means over the runs of two algorithms.

    The fields `policy`, `other`, `worlds`, `solved`, `success_rate`, `regret`, `better` and `worse`
    are as in `Comparison`. The intervals come from a bootstrap over runs and maps, or for `solved`
    over runs alone.

    Attributes:
        iqm: The difference between the interquartile means of the success rates by run and map.
        probability_of_improvement: The probability that a run of `policy` has a higher success rate
            than a run of `other` on a random map. A tie counts as half.
    """

    iqm: Estimate
    probability_of_improvement: Estimate


def run_comparison_of(
    our_runs: list[list[Episode]], their_runs: list[list[Episode]], has_interval: bool
) -> RunComparison:
    sides = [[*map(EpisodeTable, runs)] for runs in (our_runs, their_runs)]
    names = [[episodes[0].policy for episodes in runs] for runs in (our_runs, their_runs)]
    first, units = sides[0][0], sides[0][0].units()
    for table, name in zip(sides[0] + sides[1], names[0] + names[1], strict=True):
        check_paired(first.grid, table.grid, f"{names[0][0]!r} and {name!r}")
    # Each of these has a table for each side, with a row for each run and a column for each world.
    wins, regrets, times = (
        [np.array([table.values(metric).mean(axis=1) for table in side]) for side in sides]
        for metric in (attrgetter("is_success"), attrgetter("regret"), time_of_success)
    )
    rates = [np.array([table.map_successes() for table in side]) for side in sides]
    worlds_by_map = np.bincount(units)
    sizes = len(our_runs), len(their_runs), len(worlds_by_map)

    def gaps(tables: list[Array], ours: Array | slice, theirs: Array | slice) -> Array:
        return tables[0][ours].mean(axis=0) - tables[1][theirs].mean(axis=0)  # type: ignore[no-any-return]

    def mean_gap(tables: list[Array]) -> Estimate:
        def gap(ours: Array, theirs: Array, maps: Array) -> float:
            by_map = np.bincount(units, gaps(tables, ours, theirs))
            return float(by_map[maps].sum() / worlds_by_map[maps].sum())

        return bootstrap(gap, sizes, has_interval)

    def iqm_gap(ours: Array, theirs: Array, maps: Array) -> float:
        our_rates, their_rates = rates[0][ours][:, maps], rates[1][theirs][:, maps]
        return interquartile_mean(our_rates) - interquartile_mean(their_rates)

    leads = (gaps(tables, slice(None), slice(None)).round(9) for tables in (wins, times))
    return RunComparison(
        policy=", ".join(names[0]),
        other=", ".join(names[1]),
        worlds=len(first.worlds),
        solved=bootstrap(lambda *runs: gaps(wins, *runs).sum(), sizes[:2], has_interval),
        success_rate=mean_gap(wins),
        regret=None if np.isnan(np.vstack(regrets)).any() else mean_gap(regrets),
        **ranked_worlds(our_runs[0], first.worlds, *leads),
        iqm=bootstrap(iqm_gap, sizes, has_interval),
        probability_of_improvement=probability_of_improvement(rates[0], rates[1], has_interval),
    )
