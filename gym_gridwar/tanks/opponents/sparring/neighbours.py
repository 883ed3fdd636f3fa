"""A k-nearest-neighbours gun, which fires at the densest GuessFactor among similar past waves."""

import math
from typing import Annotated, Protocol

import numpy as np

from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array, Int32
from gym_gridwar.tanks.combat import waves
from gym_gridwar.tanks.combat.tactics import Enemy
from gym_gridwar.tanks.combat.waves import BINS, Wave

_CAPACITY, _FEATURES, _MAX_NEIGHBOURS = 768, 5, 24
_UNKNOWN = -1.0


class Cases(Protocol):
    count: Int32  # The number of waves so far. The arrays are ring buffers of the latest waves.
    steady_since: Int32  # The tick at which the enemy last changed its speed.
    distances: Annotated[Array, (np.float32, _MAX_NEIGHBOURS)]  # Nearest first.
    nearest: Annotated[Array, (np.float32, _MAX_NEIGHBOURS)]  # The neighbours' bins.
    bins: Annotated[Array, (np.float32, _CAPACITY)]  # The bin in which each wave met the enemy.
    features: Annotated[Array, (np.float32, (_CAPACITY, _FEATURES))]


@inline
def watch(cases: Cases, enemy: Enemy) -> None:
    if abs(enemy.acceleration) > 0.2 or cases.steady_since > enemy.time:
        cases.steady_since = enemy.time


@inline
def open_case(cases: Cases, wave: Wave, enemy: Enemy, circular: float) -> None:
    """Store the features of a wave that was just sent. `circular` is the circular aim's bin."""
    row, flight = cases.count % _CAPACITY, enemy.distance / wave.speed + 1
    features = (
        abs(enemy.velocity * math.sin(enemy.heading - enemy.direction)) / 4,
        flight / 30,
        enemy.acceleration / 2,
        min((enemy.time - cases.steady_since) / flight, 1.0),
        3 * circular / BINS,
    )
    for index in range(_FEATURES):
        cases.features[row, index] = features[index]
    wave.segment, cases.bins[row] = row, _UNKNOWN
    cases.count += 1


@inline
def close_case(cases: Cases, wave: Wave, enemy: Enemy) -> None:
    wave.active, cases.bins[wave.segment] = False, waves.bin_at(wave, enemy.x, enemy.y)


@noinline
def aim(cases: Cases, wave: Wave, enemy: Enemy, circular: float, k: int) -> float:
    count = _find_nearest(cases, wave.segment, min(k, _MAX_NEIGHBOURS))
    best, best_support, width = circular, 0.0, waves.bins_covered(wave, enemy.x, enemy.y)
    for candidate in range(count):
        support = 0.0
        for other in range(count):
            offset = (cases.nearest[candidate] - cases.nearest[other]) / width
            support += 1 / ((1 + offset * offset) * (0.1 + cases.distances[other]))
        if support > best_support:
            best, best_support = cases.nearest[candidate], support
    return waves.heading_of_bin(wave, best)


@inline
def _find_nearest(cases: Cases, query: int, k: int) -> int:
    count = 0
    for row in range(min(cases.count, _CAPACITY)):
        distance = 0.0
        for index in range(_FEATURES):
            distance += (cases.features[row, index] - cases.features[query, index]) ** 2
        if cases.bins[row] == _UNKNOWN or (count == k and distance >= cases.distances[count - 1]):
            continue
        count = min(count + 1, k)
        position = count - 1
        while position > 0 and cases.distances[position - 1] > distance:
            cases.distances[position] = cases.distances[position - 1]
            cases.nearest[position] = cases.nearest[position - 1]
            position -= 1
        cases.distances[position], cases.nearest[position] = distance, cases.bins[row]
    return count
