"""One policy's statistics over its episodes."""

import statistics
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

from boltons.iterutils import bucketize

from baselines.results.bootstrap import Bootstrap, Metric, margin_of
from baselines.results.episode import Episode, time_ratio
from baselines.stats import Estimate, at_least, estimate, on_scale, rate

_is_success = attrgetter("is_success")
_trajectory = attrgetter("world", "actions", "outcome")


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
    bootstraps = {size: Bootstrap(_of_size(episodes, size)) for size in (None, *sizes)}

    def count(holds: Callable[[Episode], bool], size: int | None = None) -> Estimate:
        selected, bootstrap = [_of_size(run, size) for run in runs], bootstraps[size]
        counts, worlds = [sum(map(holds, run)) for run in selected], max(map(len, selected))
        if for_these_worlds or bootstrap.units == 1:
            return estimate(counts) if is_deterministic else rate(counts, worlds, most=worlds)
        margin = worlds * margin_of(bootstrap.means(holds), bootstrap.units)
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
        return at_least(least, over_seeds.mean, margin_of(bootstrap.means(metric), units))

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
        regret=mean(lambda episode: episode.regret, least=0),
        seconds=statistics.fmean(episode.seconds for episode in episodes),
    )


def _of_size(episodes: list[Episode], size: int | None) -> list[Episode]:
    return [episode for episode in episodes if size in (None, episode.size)]
