"""Statistics of the first tank's behaviour in a round, computed from the true state."""

import math
from typing import Annotated, Protocol

import numpy as np

from gym_gridwar.compiled.hints import unsigned
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array, Float64, Int32, record_dtype
from gym_gridwar.tanks.constants import INTO_TANK, MAX_BODY_TURN, MAX_SPEED
from gym_gridwar.tanks.geometry import clamp
from gym_gridwar.tanks.state import Arena, Tank, bullet_at, tank_at

_SAMPLE_EVERY = 8
_SHORTEST_LAG, _LAGS = 16, 64
_HISTORY = _SHORTEST_LAG + _LAGS


class BehaviourStats(Protocol):
    shots: Int32
    hits: Int32
    samples: Int32  # The number of samples of the distance to the nearest opponent.
    distances: Float64
    comparisons: Int32  # The number of times that speed and turn were compared with the past.
    differences: Annotated[Array, (np.float32, _LAGS)]
    east: Float64
    north: Float64
    # Ring buffers, each stored twice in a row, so that any window of them is contiguous.
    speeds: Annotated[Array, (np.float32, 2 * _HISTORY)]
    turns: Annotated[Array, (np.float32, 2 * _HISTORY)]


STATS = record_dtype(BehaviourStats)


@inline
def start_watching(stats: BehaviourStats) -> None:
    stats.shots = stats.hits = stats.samples = stats.comparisons = 0
    stats.distances = stats.east = stats.north = 0.0
    for lag in range(_LAGS):
        stats.differences[lag] = 0


@noinline
def watch(arena: Arena, stats: BehaviourStats) -> None:
    """Update the statistics. Call this after each tick."""
    for index in range(arena.bullet_count):
        bullet = bullet_at(arena, index)
        stats.shots += (bullet.owner == 0) & (bullet.fired == arena.time)
        stats.hits += (bullet.owner == 0) & (bullet.fate == INTO_TANK)
    me, now = tank_at(arena, 0), unsigned(arena.time) % unsigned(_HISTORY)
    if not me.alive:
        return
    turn = me.body_east * stats.north - me.body_north * stats.east
    stats.east, stats.north = me.body_east, me.body_north
    for slot in (now, now + unsigned(_HISTORY)):
        stats.speeds[slot] = me.velocity * (1 / MAX_SPEED)
        stats.turns[slot] = turn * (1 / MAX_BODY_TURN)
    if arena.time % _SAMPLE_EVERY == 1 and arena.alive_count > 1:
        stats.samples += 1
        stats.distances += _distance_to_nearest(arena, me)
        if arena.time > _HISTORY:
            _compare_with_past(stats, now)


@inline
def _distance_to_nearest(arena: Arena, me: Tank) -> float:
    nearest = math.inf
    for seat in range(1, arena.tank_count):
        other = tank_at(arena, seat)
        if other.alive:
            nearest = clamp((other.x - me.x) ** 2 + (other.y - me.y) ** 2, 0.0, nearest)
    return math.sqrt(nearest)


@inline
def _compare_with_past(stats: BehaviourStats, now: int) -> None:
    stats.comparisons += 1
    speeds, turns, differences = stats.speeds, stats.turns, stats.differences
    speed, turn = speeds[now], turns[now]
    for lag in range(unsigned(_LAGS)):
        past = now + unsigned(1) + lag
        differences[lag] += abs(speed - speeds[past]) + abs(turn - turns[past])


def mean_distances(stats: Array) -> Array:
    means: Array = stats["distances"] / np.maximum(stats["samples"], 1)
    return means


def irregularities(stats: Array) -> Array:
    """Return how far the motion differs from its past at the best lag. Periodic motion gives 0."""
    means: Array = stats["differences"].min(axis=-1) / np.maximum(stats["comparisons"], 1)
    return means / 2
