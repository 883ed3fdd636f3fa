"""Checks that episodes, which may come from several evaluations, can be counted together."""

import itertools
from collections.abc import Hashable, Iterable

from baselines.results.episode import Episode, HuntEpisode

EpisodeGrid = dict[tuple[str, int], Episode]  # One policy's episodes, by world and seed.


def episode_grid(episodes: Iterable[Episode]) -> EpisodeGrid:
    """Return one policy's episodes without repeats, or raise a ValueError.

    The episodes must be of one game, and every world must have been played on every seed.
    """
    grid: EpisodeGrid = {}
    first_in_world: dict[str, Episode] = {}
    for episode in episodes:
        policy, world, seed = episode.policy, episode.world, episode.seed
        if not _is_same_game(first_in_world.setdefault(world, episode), episode):
            raise ValueError(
                f"{policy!r} played different games under the name {world!r}; "
                "give each world, or the policy in each evaluation, a name of its own"
            )
        if (first := grid.setdefault((world, seed), episode)) is not episode and first != episode:
            raise ValueError(
                f"{policy!r} has two different episodes in {world!r} on seed {seed}; "
                "give the policy another name in each evaluation"
            )
    if len({*map(_rules, grid.values())}) > 1:
        raise ValueError(
            f"{policy!r} has episodes of different games, sides or options of the enemies; "
            "give the policy another name in each evaluation"
        )
    for world, seed in itertools.product(first_in_world, sorted({seed for _, seed in grid})):
        if (world, seed) not in grid:
            raise ValueError(
                f"{policy!r} played other worlds on seed {seed}, but not {world!r}; "
                "join evaluations that have the same worlds or the same seeds"
            )
    return grid


def check_paired(ours: EpisodeGrid, theirs: EpisodeGrid, names: str) -> None:
    """Raise a ValueError unless the two policies called `names` played the same games."""
    if unpaired := ours.keys() ^ theirs.keys():
        world, seed = min(unpaired)
        raise ValueError(
            f"only one of {names} played {world!r} on seed {seed}; pair their episodes"
        )
    for key, episode in ours.items():
        if not _is_same_game(episode, theirs[key]):
            raise ValueError(f"{names} played different games under the name {episode.world!r}")


def _is_same_game(episode: Episode, other: Episode) -> bool:
    """The optimal times differ if a step limit applied to only one of the episodes."""
    world, other_world = episode.source_world, other.source_world
    knows_optima = episode.regret is not None and other.regret is not None
    return (
        (world is None or other_world is None or world == other_world)
        and (not knows_optima or episode.optimal_time == other.optimal_time)
        and episode.size == other.size
        and _rules(episode) == _rules(other)
    )


def _rules(episode: Episode) -> Hashable:
    if isinstance(episode, HuntEpisode):
        return episode.side, episode.enemy_pace, episode.enemy_actions
    return None
