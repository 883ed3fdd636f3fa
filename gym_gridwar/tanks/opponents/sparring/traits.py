"""A member's traits, sampled with its number as the seed. A released member never changes."""

from typing import Protocol

import numpy as np

from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array, Flag, Float64, Int32, UInt8, record_dtype
from gym_gridwar.compiled.rng import Stream, below, uniform
from gym_gridwar.tanks.opponents.sparring.members import seed_traits

ORBIT, OSCILLATOR, STOP_AND_GO, RANDOM_WALK, WALL_HUGGER, RAMMER, MIRROR, SURFER = range(8)
HEAD_ON, LINEAR, CIRCULAR, RANDOM_AIM, PATTERN, GUESS_FACTOR, NEAREST = range(7)
FIXED_POWER, BY_DISTANCE, THRIFTY = range(3)
ANY_DISTANCE, KEEPS_GAP, CLOSES_IN = range(3)
CRASHES, TURNS_BACK, SLIDES = range(3)

# There are four skill levels, from novice to expert. The later tables have a row for each level.
_LEVELS = np.array([[25, 30, 30, 15]])
_MOVEMENTS = np.array(
    [
        [25, 25, 3, 12, 15, 12, 8, 0],
        [15, 22, 15, 28, 7, 7, 6, 0],
        [7, 8, 25, 45, 2, 3, 2, 8],
        [0, 0, 10, 15, 0, 0, 0, 75],
    ]
)
_GUNS = np.array(
    [
        [55, 25, 8, 12, 0, 0, 0],
        [15, 28, 25, 10, 14, 6, 2],
        [2, 6, 12, 3, 30, 35, 12],
        [0, 0, 0, 0, 10, 55, 35],
    ]
)
_POWER_RULES = np.array([[60, 35, 5], [35, 35, 30], [10, 20, 70], [0, 0, 100]])
_DISTANCE_RULES = np.array([[55, 40, 5], [30, 55, 15], [5, 75, 20], [0, 90, 10]])
_WALL_RULES = np.array([[55, 35, 10], [25, 45, 30], [0, 35, 65], [0, 0, 100]])


class Traits(Protocol):
    stream: Stream
    number: Int32
    movement: UInt8
    gun: UInt8
    power_rule: UInt8
    distance_rule: UInt8
    wall_rule: UInt8
    locks_radar: Flag
    hits_to_change: Int32  # After this many hits in a battle it moves at random. 0 means never.
    period: Int32  # Ticks between an oscillator's reversals.
    thinks_every: Int32  # Ticks between a surfer's plans. At 1, a learning gun also aims each tick.
    depth: Int32  # A pattern's greatest length, or how many neighbours count.
    speed: Float64
    gap: Float64
    restlessness: Float64  # A random walk's mean number of reversals in one bullet flight.
    hop: Float64  # How far stop-and-go goes.
    power: Float64
    aim_error: Float64  # The largest error, in radians.


TRAITS = record_dtype(Traits)


@noinline
def draw_traits(traits: Traits, number: int) -> None:
    stream = seed_traits(traits, number)
    level = _sample_index(stream, _LEVELS, 0)
    traits.movement = _sample_index(stream, _MOVEMENTS, level)
    traits.gun = _sample_index(stream, _GUNS, level)
    traits.power_rule = _sample_index(stream, _POWER_RULES, level)
    traits.distance_rule = _sample_index(stream, _DISTANCE_RULES, level)
    traits.wall_rule = _sample_index(stream, _WALL_RULES, level)
    traits.locks_radar = level > 0 or uniform(stream) < 0.6 or traits.movement == STOP_AND_GO
    adapts = traits.movement <= STOP_AND_GO and uniform(stream) < 0.45 * level
    traits.hits_to_change = 3 + below(stream, 8) if adapts else 0
    traits.period = 12 + below(stream, 50)
    traits.thinks_every = 1 if level == 3 and uniform(stream) < 0.08 else 6 + below(stream, 7)
    traits.depth = 5 + below(stream, 20)
    traits.speed = 8.0 if level > 1 or uniform(stream) < 0.6 else _uniform_in(stream, 3.0, 8.0)
    traits.gap = _uniform_in(stream, 100.0 + 100 * level, 520.0)
    traits.restlessness = _uniform_in(stream, 0.4, 3.0 - 0.5 * level)
    traits.hop = _uniform_in(stream, 30.0, 70.0)
    traits.power = _uniform_in(stream, 0.8 + 0.3 * level, 3.4 - 0.4 * level)
    traits.aim_error = (
        _uniform_in(stream, 0.0, 0.25) if level == 0 and uniform(stream) < 0.5 else 0.0
    )
    if traits.movement == RAMMER:
        traits.power = 3.0
    traits.power = min(traits.power, 3.0)
    if traits.movement >= WALL_HUGGER:  # These movements handle distance and walls themselves.
        traits.wall_rule = SLIDES
        traits.distance_rule = KEEPS_GAP if traits.movement == SURFER else ANY_DISTANCE


@noinline
def _sample_index(stream: Stream, percentages: Array, row: int) -> int:
    """Sample a column from one row of `percentages`, which adds up to 100."""
    remainder, choice = below(stream, 100), 0
    while remainder >= percentages[row, choice]:
        remainder, choice = remainder - percentages[row, choice], choice + 1
    return choice


@inline
def _uniform_in(stream: Stream, low: float, high: float) -> float:
    return low + (high - low) * uniform(stream)
