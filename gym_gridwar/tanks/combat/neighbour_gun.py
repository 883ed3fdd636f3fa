"""A nearest-neighbour gun, which learns from virtual waves as well as from its real shots."""

from typing import Annotated, Protocol

import numpy as np

from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array, Float64, Int32
from gym_gridwar.tanks.combat import intersection, neighbours, situations, tactics, waves
from gym_gridwar.tanks.combat.intersection import FINE_BINS, NO_SPAN
from gym_gridwar.tanks.combat.situations import FEATURES, Situation
from gym_gridwar.tanks.physics.energy import gun_heat
from gym_gridwar.tanks.state import Tank

_WAVES, _CASES = 48, 8192
_VIRTUAL_EVERY = 3  # Waves of consecutive ticks are nearly alike, and would only fill the table.
_PRIOR_CASES = 3.0  # The circular aim counts as much as this many cases.

# The weights maximise the likelihood of where real robots went. See docs/guides/opponents.md.
METRIC = np.array(
    [2.8, 0.36, 0.81, 0.47, 1.6, 0.33, 0.27, 0.35, 0.28, 0.18, 0.4, 1.7, 0.24, 0.18, 0.001, 0.5],
    np.float32,
)


class NeighbourGun(Protocol):
    waves: Annotated[Array, (np.uint8, _WAVES * waves.WAVE.itemsize)]
    spans: Annotated[Array, (np.float64, (_WAVES, 2))]  # The bins that the enemy has covered.
    features: Annotated[Array, (np.uint8, (_WAVES, FEATURES))]
    launched: Int32
    situation: Situation
    circular: Float64  # The fine bin of the latest wave's circular aim.
    density: Annotated[Array, (np.float32, FINE_BINS)]
    workspace: neighbours.Workspace
    count: Int32
    cases: Annotated[Array, (np.uint8, (neighbours.ROWS, _CASES))]


@noinline
def watch(me: Tank, gun: NeighbourGun, enemy: tactics.Enemy, power: float, is_due: bool) -> None:
    """Learn from a fresh scan. If `is_due`, send the wave of a shot ordered in the next tick."""
    for index in range(_WAVES):
        wave, spans = waves.wave_at(gun, index), gun.spans
        if not wave.active:
            continue
        span = spans[index, 0], spans[index, 1]
        if not intersection.has_passed(wave, enemy.x, enemy.y, me.time):
            spans[index, 0], spans[index, 1] = intersection.widen(
                span, wave, enemy.x, enemy.y, me.time
            )
            continue
        wave.active = False
        if span[0] <= span[1] and enemy.energy > 0:  # A disabled tank shows nothing of its habits.
            gun.count = neighbours.add_case(gun.cases, gun.count, gun.features[index], span)

    x, y = me.x + me.velocity * me.body_east, me.y + me.velocity * me.body_north
    situations.place_shooter(gun.situation, me, x, y)
    situations.move_target(gun.situation, enemy.x, enemy.y, enemy.heading, enemy.velocity)
    if is_due or me.time % _VIRTUAL_EVERY == 0:
        wave, index = waves.next_wave(gun), gun.launched % _WAVES
        cooled = max(me.heat - me.cooling, 0.0) / gun_heat(power)
        phase = 2 * min(cooled, 1 - cooled)
        gun.circular = situations.launch(wave, gun.situation, power, phase, gun.features[index])
        wave.fired = me.time + 1
        gun.spans[index, 0], gun.spans[index, 1] = NO_SPAN


@noinline
def estimate(gun: NeighbourGun, metric: Array) -> None:
    """Fill `density` with how likely each bin of the latest wave is to hit, with a sum of 1."""
    prior = _PRIOR_CASES / (_PRIOR_CASES + gun.count)
    total = 0.0
    for index in range(FINE_BINS):
        gun.density[index] = 1 / (1 + ((index + 0.5 - gun.circular) / 4) ** 2)
        total += gun.density[index]
    for index in range(FINE_BINS):
        gun.density[index] *= prior / total
    features = gun.features[gun.launched % _WAVES]
    neighbours.add_estimate(
        gun.density, 1 - prior, gun.cases, gun.count, features, metric, gun.workspace
    )


@inline
def best_heading(gun: NeighbourGun) -> float:
    best = 0
    for index in range(FINE_BINS):
        best = index if gun.density[index] > gun.density[best] else best
    return intersection.heading_of_fine_bin(waves.wave_by_number(gun, gun.launched), best + 0.5)
