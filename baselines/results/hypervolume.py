"""The share of the true hypervolume that a set of policies reaches."""

from collections.abc import Iterable, Sequence

import numpy as np

from baselines.results.episode import Episode, HuntEpisode
from baselines.results.joining import check_paired
from baselines.results.summary import EpisodeTable
from baselines.stats import Estimate, crossed_estimate, with_rare_extremes
from gym_gridwar.compiled.batch import NO_LIMIT, step_limit
from gym_gridwar.mission import Plan, World, pareto_front
from gym_gridwar.mission.optimum import with_step_limit


def hypervolume_share(policies: Sequence[list[Episode]], max_episode_steps: int | None) -> Estimate:
    """Return the mean share over worlds and seeds, given each policy's episodes."""
    limit = step_limit("max_episode_steps", max_episode_steps)
    first, *_ = tables = [*map(EpisodeTable, policies)]
    for table in tables:
        names = f"{first.rows[0][0].policy!r} and {table.rows[0][0].policy!r}"
        check_paired(first.grid, table.grid, names)
    shares = np.full((len(first.worlds), len(first.seeds)), np.nan)
    for index, rows in enumerate(zip(*(table.rows for table in tables), strict=True)):
        world, front = _world_and_front([episode for row in rows for episode in row], limit)
        if best := volume_of(world, front):  # A world with no volume has no share.
            successes = ([e for e in column if e.is_success] for column in zip(*rows, strict=True))
            shares[index] = [volume_of(world, episodes) / best for episodes in successes]
    if not (num_worlds := int(np.isfinite(shares[:, 0]).sum())):
        raise ValueError("hypervolume: no world can be won with both time and fuel left")
    return with_rare_extremes(crossed_estimate(shares, first.units()), num_worlds, 0, 1)


def volume_of(world: World, successes: Iterable[Plan | Episode]) -> int:
    """Return the volume that `successes` dominate, in whole units of time, fuel and resistance."""
    points = [(world.scenario.timeout - end.time, end.fuel, end.resistance) for end in successes]
    points.sort(reverse=True)
    volume = floor = 0
    # Between two neighbouring levels of resistance, every cross-section is the same staircase.
    for level in sorted({resistance for *_, resistance in points}):
        area = most_fuel = 0
        for time, fuel, resistance in points:
            if resistance >= level and fuel > most_fuel:
                area, most_fuel = area + time * (fuel - most_fuel), fuel
        volume, floor = volume + area * (level - floor), level
    return volume


def _world_and_front(episodes: list[Episode], limit: int) -> tuple[World, list[Plan]]:
    """Return the one world of `episodes` and its front, or raise if they do not fit `limit`."""
    name, world = episodes[0].world, episodes[0].source_world
    if isinstance(episodes[0], HuntEpisode):
        raise ValueError("hypervolume: a hunt has no exact front; use the results of missions")
    if world is None:
        raise ValueError(f"hypervolume: these results lack the world {name!r}; evaluate again")
    front = pareto_front(with_step_limit(world, limit))
    for episode in episodes:
        was_cut_short = episode.outcome == "running" and limit == NO_LIMIT
        has_other_optimum = episode.optimal_time != (front[0].time if front else None)
        has_other_optimum &= episode.regret is not None
        if was_cut_short or has_other_optimum or len(episode.actions) > limit:
            raise ValueError(
                f"hypervolume: {episode.policy!r} played {name!r} under another step limit; "
                "pass the env's limit as max_episode_steps"
            )
    return world, front
