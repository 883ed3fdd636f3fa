"""Two policies on the same worlds."""

import statistics
from dataclasses import dataclass, field

from boltons.iterutils import bucketize

from baselines.results.bootstrap import Bootstrap, Metric, margin_of
from baselines.results.episode import Episode
from baselines.stats import Estimate, between, ends_of, estimate, on_scale


@dataclass(frozen=True, repr=False)
class Comparison:
    """One policy less another, world by world. What the maps do to both drops out of the intervals.

    Attributes:
        policy: Its name.
        other: Likewise.
        worlds: How many.
        solved: How many more worlds it solves.
        regret: How much more regret it has, so less than 0 is better. None if that is unknown.
        better: The worlds that it solves more often, or as often and with less regret.
        worse: Likewise for the other.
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
    if units > 1 and (solved.mean or solved.margin):  # Keep it on its scale, and of some width.
        shifted = Estimate(solved.mean + len(ranks), solved.margin)
        low, high = ends_of(on_scale(shifted, units, 2 * len(ranks)))
        solved = between(solved.mean, low - len(ranks), high - len(ranks))
    has_regret = all(any(e.regret is not None for e in each) for each in (ours, theirs))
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
    played, others = ({(e.world, e.seed): e for e in each} for each in (ours, theirs))
    for world, seed in sorted(played.keys() ^ others.keys())[:1]:
        raise ValueError(
            f"only one of {names} played {world!r} on seed {seed}; pair their episodes"
        )
    if len(played) < max(len(ours), len(theirs)):
        raise ValueError(f"one of {names} played a world twice on one seed; name the runs apart")
    for key, one in played.items():
        other = others[key]
        same_world = (
            None in (one.source_world, other.source_world) or one.source_world == other.source_world
        )
        if not same_world or getattr(one, "side", None) != getattr(other, "side", None):
            raise ValueError(f"{names} played different games under the name {one.world!r}")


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
    """With the number of maps, or of worlds, that have the `figure`."""
    others = {(each.world, each.seed): metric(each) for each in theirs}

    def lead(episode: Episode) -> float | None:
        one, other = metric(episode), others[episode.world, episode.seed]
        return None if one is None or other is None else scale * (one - other)

    leads, draws = [each for each in map(lead, ours) if each is not None], Bootstrap(ours)
    if (units := draws.units_with(lead)) == 1:
        return (estimate(leads) if draws.units == 1 else Estimate(statistics.fmean(leads), None)), 1
    return Estimate(statistics.fmean(leads), margin_of(draws.means(lead), units)), units
