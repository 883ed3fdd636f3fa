"""A paired comparison of two policies on the same worlds."""

import statistics
from dataclasses import dataclass, field

from boltons.iterutils import bucketize

from baselines.results.bootstrap import Bootstrap, Metric, margin_of
from baselines.results.episode import Episode
from baselines.stats import Estimate, between, estimate, interval_of, on_scale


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
    _check_paired(ours, theirs)
    ranks, other_ranks = _ranks(ours), _ranks(theirs)
    solved, units = _difference(ours, theirs, lambda episode: episode.is_success, len(ranks))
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
        _difference(ours, theirs, lambda episode: episode.regret, 1)[0] if has_regret else None,
        tuple(world for world, rank in ranks.items() if rank > other_ranks[world]),
        tuple(world for world, rank in ranks.items() if rank < other_ranks[world]),
    )


def _check_paired(ours: list[Episode], theirs: list[Episode]) -> None:
    names = f"{ours[0].policy!r} and {theirs[0].policy!r}"
    our_runs, their_runs = _by_world_and_seed(ours), _by_world_and_seed(theirs)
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


def _by_world_and_seed(episodes: list[Episode]) -> dict[tuple[str, int], Episode]:
    return {(episode.world, episode.seed): episode for episode in episodes}


def _ranks(episodes: list[Episode]) -> dict[str, tuple[float, float]]:
    return {
        world: (
            statistics.fmean(episode.is_success for episode in world_episodes),
            -statistics.fmean(episode.regret or 0 for episode in world_episodes),
        )
        for world, world_episodes in bucketize(episodes, lambda episode: episode.world).items()
    }


def _difference(
    ours: list[Episode], theirs: list[Episode], metric: Metric, scale: int
) -> tuple[Estimate, int]:
    """Return the metric's mean paired difference, and how many bootstrap units have the metric."""
    their_runs = _by_world_and_seed(theirs)

    def lead(episode: Episode) -> float | None:
        value, other = metric(episode), metric(their_runs[episode.world, episode.seed])
        return None if value is None or other is None else scale * (value - other)

    leads, bootstrap = [value for value in map(lead, ours) if value is not None], Bootstrap(ours)
    mean, units = statistics.fmean(leads), bootstrap.units_with(lead)
    if units == 1:
        return (estimate(leads) if bootstrap.units == 1 else Estimate(mean, None)), units
    return Estimate(mean, margin_of(bootstrap.means(lead), units)), units
