"""A policy's figures over its episodes."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from baselines.results.bootstrap import Bootstrap, Metric, margin_of
from baselines.results.episode import Episode, time_ratio
from baselines.stats import Estimate, at_least, estimate, on_scale, rate


@dataclass(frozen=True)
class Summary:
    """One policy's figures. Each estimate is a mean over seeds of a figure over the worlds.

    Its interval covers the choice of maps and of seeds, by a bootstrap.

    Attributes:
        policy: Its name.
        seeds: How many.
        worlds: How many.
        solved: Worlds that ended in success. For the enemies, those where they stopped the vehicle.
        worlds_by_size: By the map's longer side.
        solved_by_size: Likewise.
        outcomes: Episodes by their ending, over all seeds.
        time_ratio: Time over optimal time, in the worlds that were solved.
        at_optimal_time: Worlds solved in the optimum's time.
        regret: The optimum's return less the policy's.
        seconds: For one episode.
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


def summary_of(episodes: list[Episode], for_these_worlds: bool = False) -> Summary:
    """`for_these_worlds` alone, an interval covers only the seeds."""
    by_seed = defaultdict(list)
    for episode in episodes:
        by_seed[episode.seed].append(episode)
    runs = list(by_seed.values())

    # Then the seed has no say, and the counts are exact.
    is_fixed = len({tuple((e.world, e.actions, e.outcome) for e in run) for run in runs}) == 1

    sizes = dict(sorted(Counter(episode.size for episode in runs[0]).items()))
    bootstraps = {
        size: Bootstrap([e for e in episodes if size in (None, e.size)]) for size in (None, *sizes)
    }

    def count(holds: Callable[[Episode], bool], size: int | None = None) -> Estimate:
        chosen = [[holds(e) for e in run if size in (None, e.size)] for run in runs]
        counts, worlds, draws = [*map(sum, chosen)], max(map(len, chosen)), bootstraps[size]
        if for_these_worlds or draws.units == 1:
            return estimate(counts) if is_fixed else rate(counts, worlds, most=worlds)
        margin = worlds * margin_of(draws.means(holds), draws.units)
        return on_scale(Estimate(statistics.fmean(counts), margin), draws.units, worlds)

    def mean(figure: Metric, least: float) -> Estimate | None:
        known = [[value for value in map(figure, run) if value is not None] for run in runs]
        if not any(known):
            return None
        by_seeds, draws = (
            estimate(map(statistics.fmean, filter(None, known)), least),
            bootstraps[None],
        )
        if for_these_worlds or draws.units == 1:
            return by_seeds
        if (units := draws.units_with(figure)) == 1:
            return Estimate(by_seeds.mean, None)
        return at_least(least, by_seeds.mean, margin_of(draws.means(figure), units))

    return Summary(
        policy=episodes[0].policy,
        seeds=len(runs),
        worlds=len(runs[0]),
        solved=count(lambda e: e.is_success),
        worlds_by_size=sizes,
        solved_by_size={size: count(lambda e: e.is_success, size) for size in sizes},
        outcomes=dict(Counter(episode.outcome for episode in episodes).most_common()),
        time_ratio=mean(time_ratio, least=1),
        at_optimal_time=count(lambda e: time_ratio(e) == 1),
        regret=mean(lambda e: e.regret, least=0),
        seconds=statistics.fmean(episode.seconds for episode in episodes),
    )
