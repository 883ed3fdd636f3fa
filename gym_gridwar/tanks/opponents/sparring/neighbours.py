"""A gun that fires at the GuessFactor on which the most alike of past waves agree."""

import math
from typing import Annotated, Protocol

import numpy as np

from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array, Int32
from gym_gridwar.tanks.combat import waves
from gym_gridwar.tanks.combat.tactics import Foe
from gym_gridwar.tanks.combat.waves import BINS, Wave

_ROOM, _FEATURES, _MOST_NEIGHBOURS = 768, 5, 24
_UNKNOWN = -1.0


class Cases(Protocol):
    count: Int32  # Of all that it has seen. The arrays are rings of the latest.
    steady_since: Int32  # When the foe last changed its speed.
    gaps: Annotated[Array, (np.float32, _MOST_NEIGHBOURS)]  # The nearest first.
    nearest: Annotated[Array, (np.float32, _MOST_NEIGHBOURS)]  # Their bins.
    bins: Annotated[Array, (np.float32, _ROOM)]  # Where each wave found the foe.
    features: Annotated[Array, (np.float32, (_ROOM, _FEATURES))]


@inline
def watch(cases: Cases, foe: Foe) -> None:
    if abs(foe.acceleration) > 0.2 or cases.steady_since > foe.time:
        cases.steady_since = foe.time


@inline
def open_case(cases: Cases, wave: Wave, foe: Foe, circular: float) -> None:
    """For a wave just sent. `circular` is the bin of a circular aim, which knows of the walls."""
    row, flight = cases.count % _ROOM, foe.distance / wave.speed + 1
    features = (
        abs(foe.velocity * math.sin(foe.heading - foe.direction)) / 4,
        flight / 30,
        foe.acceleration / 2,
        min((foe.time - cases.steady_since) / flight, 1.0),
        3 * circular / BINS,
    )
    for index in range(_FEATURES):
        cases.features[row, index] = features[index]
    wave.segment, cases.bins[row] = row, _UNKNOWN
    cases.count += 1


@inline
def close_case(cases: Cases, wave: Wave, foe: Foe) -> None:
    wave.active, cases.bins[wave.segment] = False, waves.bin_at(wave, foe.x, foe.y)


@noinline
def aim(cases: Cases, wave: Wave, foe: Foe, circular: float, wanted: int) -> float:
    found = _find_nearest(cases, wave.segment, min(wanted, _MOST_NEIGHBOURS))
    best, most, width = circular, 0.0, waves.bins_covered(wave, foe.x, foe.y)
    for one in range(found):
        support = 0.0
        for other in range(found):
            off = (cases.nearest[one] - cases.nearest[other]) / width
            support += 1 / ((1 + off * off) * (0.1 + cases.gaps[other]))
        if support > most:
            best, most = cases.nearest[one], support
    return waves.heading_of_bin(wave, best)


@inline
def _find_nearest(cases: Cases, own: int, wanted: int) -> int:
    found = 0
    for row in range(min(cases.count, _ROOM)):
        gap = 0.0
        for index in range(_FEATURES):
            gap += (cases.features[row, index] - cases.features[own, index]) ** 2
        if cases.bins[row] == _UNKNOWN or (found == wanted and gap >= cases.gaps[found - 1]):
            continue
        found = min(found + 1, wanted)
        place = found - 1
        while place > 0 and cases.gaps[place - 1] > gap:
            cases.gaps[place] = cases.gaps[place - 1]
            cases.nearest[place] = cases.nearest[place - 1]
            place -= 1
        cases.gaps[place], cases.nearest[place] = gap, cases.bins[row]
    return found
