"""Estimates where on each enemy wave the bullet is, from the tank's own scans and events.

The estimate mixes three kinds of model: simple guns, the neighbours among the bullets that the
tank has seen, and the neighbours among the places where it has been, which a learning gun aims at.
"""

import math
from typing import Annotated, Protocol

import numpy as np

from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.pointers import copy_record
from gym_gridwar.compiled.records import Array, Float64, Int32
from gym_gridwar.tanks.combat import intersection, neighbours, situations, surfing, tactics, waves
from gym_gridwar.tanks.combat.intersection import FINE_BINS, NO_SPAN, Span, fine_bin
from gym_gridwar.tanks.combat.situations import FEATURES, Situation
from gym_gridwar.tanks.combat.waves import Wave
from gym_gridwar.tanks.geometry import unit_vector
from gym_gridwar.tanks.physics.energy import bullet_speed, gun_heat
from gym_gridwar.tanks.state import Event, Tank

_WAVES, SHOTS, _BULLETS, _VISITS = surfing.CAPACITY, 8, 512, 1024
_MAX_FLIGHT = 100  # In ticks.
_MAX_COLLISION_GAP = 45.0  # After a tick, two bullets that have collided in it are this near.

# The simple guns aim head-on, with a linear lead, a circular lead, and a lead by the usual speed.
SIMPLE_PRIORS = np.array([0.6, 0.4, 0.4, 0.1])
_SIMPLE_GUNS = len(SIMPLE_PRIORS)
_SIMPLE_WIDTH, _SIMPLE_BLUR, _SIMPLE_MASS = 4.0, 0.6, 4.8
# The metrics' weights maximise the likelihood of real robots' bullets. Of the two that compare
# bullets, the first suits guns with fixed habits, and the second guns that adapt.
BULLET_METRICS = np.array(
    [
        [1.4, 2.1, 0.8, 0.67, 0.03, 0.05, 0.03, 0.29, 0.04, 0.7, 0.07, 0.3, 0.04, 0, 0.005, 0.79],
        [0.96, 0.71, 0.57, 0.27, 0.13, 0.04, 0.02, 0.07, 0.02, 0.04, 0.06, 0.63, 1.3, 0, 0.1, 0.5],
    ],
    np.float32,
)
VISIT_METRIC = np.array(
    [9.8, 5, 0.26, 1.2, 2.5, 2.5, 0.21, 0.12, 0.24, 1.4, 0.2, 0.2, 0.71, 0, 0.026, 0.4], np.float32
)


class Shots(Protocol):
    """The tank's own bullets, each as a wave whose direction is the bullet's heading."""

    waves: Annotated[Array, (np.uint8, SHOTS * waves.WAVE.itemsize)]
    last_ticks: Annotated[Array, (np.int32, SHOTS)]
    launched: Int32


class DangerMap(Protocol):
    waves: Annotated[Array, (np.uint8, _WAVES * waves.WAVE.itemsize)]
    spans: Annotated[Array, (np.float64, (_WAVES, 2))]  # The bins that the tank has covered.
    features: Annotated[Array, (np.uint8, (_WAVES, FEATURES))]
    simple_aims: Annotated[Array, (np.float32, (_WAVES, _SIMPLE_GUNS))]
    density: Annotated[Array, (np.float32, (_WAVES, FINE_BINS))]  # Each row has a sum of 1.
    unshadowed: Annotated[Array, (np.float32, (_WAVES, FINE_BINS))]  # 0 in a bullet's shadow.
    launched: Int32
    shots: Shots
    last: Situation  # The tank as its enemy saw it one tick ago, and two ticks ago.
    before: Situation
    reloaded_at: Float64  # The earliest tick at which the enemy can fire again.
    flattening: Float64  # A factor on the weight of the visits.
    hits_taken: Int32
    random_gun_hits: Float64  # The number of hits that a gun with a random aim would have scored.
    explained: Annotated[Array, (np.float64, _SIMPLE_GUNS)]  # The bullets that fit each gun.
    workspace: neighbours.Workspace
    bullet_count: Int32
    visit_count: Int32
    bullets: Annotated[Array, (np.uint8, (neighbours.ROWS, _BULLETS))]
    visits: Annotated[Array, (np.uint8, (neighbours.ROWS, _VISITS))]


@inline
def begin_round(dangers: DangerMap) -> None:
    waves.clear(dangers)
    waves.clear(dangers.shots)
    dangers.reloaded_at = 0.0


@noinline
def watch(me: Tank, dangers: DangerMap, enemy: tactics.Enemy) -> None:
    """Record a fresh scan. A shot detected now was fired a tick ago, and aimed a tick earlier."""
    if enemy.shot > 0 and me.time >= dangers.reloaded_at:
        dangers.reloaded_at = me.time + gun_heat(enemy.shot) / me.cooling - 1
        _add_wave(me, dangers, enemy.shot)
    copy_record(dangers.before, dangers.last)
    situations.place_shooter(dangers.last, me, enemy.x, enemy.y)
    situations.move_target(dangers.last, me.x, me.y, me.body, me.velocity)
    for index in range(_WAVES):
        wave, spans = waves.wave_at(dangers, index), dangers.spans
        if not wave.active:
            continue
        span = spans[index, 0], spans[index, 1]
        if intersection.has_passed(wave, me.x, me.y, me.time - 1):  # A hit is known a tick later.
            _retire(dangers, index)
        else:
            spans[index, 0], spans[index, 1] = intersection.widen(span, wave, me.x, me.y, me.time)


@inline
def _add_wave(me: Tank, dangers: DangerMap, power: float) -> None:
    wave, index, aimed = waves.next_wave(dangers), dangers.launched % _WAVES, dangers.before
    aims = dangers.simple_aims[index]
    aims[2] = situations.launch(wave, aimed, power, 0.0, dangers.features[index])
    aims[0] = fine_bin(wave, wave.direction)
    aims[1] = fine_bin(wave, wave.direction + math.asin(aimed.lateral / wave.speed))
    aims[3] = fine_bin(wave, wave.direction + math.asin(aimed.usual_lateral / wave.speed))
    wave.fired, wave.x, wave.y = me.time - 1, dangers.last.shooter.x, dangers.last.shooter.y
    dangers.spans[index, 0], dangers.spans[index, 1] = NO_SPAN
    _estimate(dangers, index)
    _cast_shadows(dangers, index)


@noinline
def _retire(dangers: DangerMap, index: int) -> None:
    waves.wave_at(dangers, index).active = False
    span, features = (dangers.spans[index, 0], dangers.spans[index, 1]), dangers.features[index]
    if span[0] <= span[1]:
        dangers.random_gun_hits += (span[1] - span[0]) / FINE_BINS
        count = dangers.visit_count
        dangers.visit_count = neighbours.add_case(dangers.visits, count, features, span)


@inline
def _relative_hit_rate(dangers: DangerMap) -> float:
    """Return the enemy's hit rate as a multiple of a random gun's."""
    return dangers.hits_taken / (dangers.random_gun_hits + 3)


@noinline
def _estimate(dangers: DangerMap, index: int) -> None:
    density, features, work = dangers.density[index], dangers.features[index], dangers.workspace
    for bin_index in range(FINE_BINS):
        density[bin_index] = work.votes[bin_index] = 0.0
    simple_mass, seen = 0.0, dangers.bullet_count
    for gun in range(_SIMPLE_GUNS):
        trust = ((SIMPLE_PRIORS[gun] + dangers.explained[gun]) / (1 + seen)) ** 2
        work.votes[int(dangers.simple_aims[index, gun])] += trust
        simple_mass += _SIMPLE_MASS * trust
    bullet_mass = seen / (seen + 1)
    visit_mass = dangers.flattening * _relative_hit_rate(dangers) ** 2
    total = simple_mass + bullet_mass + visit_mass
    neighbours.add_votes(density, simple_mass / total, work.votes, _SIMPLE_BLUR)
    for metric in BULLET_METRICS:
        mass = bullet_mass / total / len(BULLET_METRICS)
        neighbours.add_estimate(density, mass, dangers.bullets, seen, features, metric, work)
    visits, count = dangers.visits, dangers.visit_count
    neighbours.add_estimate(
        density, visit_mass / total, visits, count, features, VISIT_METRIC, work
    )


@noinline
def _cast_shadows(dangers: DangerMap, index: int) -> None:
    wave, unshadowed, shots = (
        waves.wave_at(dangers, index),
        dangers.unshadowed[index],
        dangers.shots,
    )
    for bin_index in range(FINE_BINS):
        unshadowed[bin_index] = 1.0
    for number in range(SHOTS):
        shot = waves.wave_at(shots, number)
        if shot.active:
            intersection.cast_shadow(wave, shot, shots.last_ticks[number], unshadowed)


@noinline
def note_shot(me: Tank, dangers: DangerMap) -> None:
    """Record the shot that the tank has just ordered, and its shadows."""
    shots = dangers.shots
    shot, last_tick = waves.record_shot(shots, me), me.time + _MAX_FLIGHT
    shots.last_ticks[shots.launched % SHOTS] = last_tick
    for index in range(_WAVES):
        wave = waves.wave_at(dangers, index)
        if wave.active:
            intersection.cast_shadow(wave, shot, last_tick, dangers.unshadowed[index])


@noinline
def learn_from_hit(me: Tank, dangers: DangerMap, hit: Event) -> None:
    dangers.hits_taken += 1
    for index in range(_WAVES):
        wave = waves.wave_at(dangers, index)
        if _may_carry(wave, hit.power) and abs(waves.ticks_to(wave, me.x, me.y, me.time)) < 4:
            _learn_bullet(dangers, index, hit.heading)
            return


@noinline
def learn_from_collision(me: Tank, dangers: DangerMap, collision: Event) -> None:
    """Learn from an enemy bullet that one of the tank's own bullets has destroyed."""
    for index in range(_WAVES):
        wave = waves.wave_at(dangers, index)
        x, y = _bullet_position(wave, collision.heading, me.time)
        for number in range(SHOTS if _may_carry(wave, collision.energy) else 0):
            shot = waves.wave_at(dangers.shots, number)
            shot_x, shot_y = _bullet_position(shot, shot.direction, me.time)
            if shot.active and math.hypot(shot_x - x, shot_y - y) < _MAX_COLLISION_GAP:
                dangers.shots.last_ticks[number] = me.time
                _learn_bullet(dangers, index, collision.heading)
                return


@inline
def _may_carry(wave: Wave, power: float) -> bool:
    return wave.active and abs(wave.speed - bullet_speed(power)) < 0.05


@inline
def _bullet_position(wave: Wave, heading: float, time: int) -> tuple[float, float]:
    east, north = unit_vector(heading)
    flown = wave.speed * (time - wave.fired)
    return wave.x + flown * east, wave.y + flown * north


@noinline
def _learn_bullet(dangers: DangerMap, index: int, heading: float) -> None:
    aim, features = fine_bin(waves.wave_at(dangers, index), heading), dangers.features[index]
    for gun in range(_SIMPLE_GUNS):
        error = (aim - dangers.simple_aims[index, gun]) / _SIMPLE_WIDTH
        dangers.explained[gun] += math.exp(-error * error)
    count = dangers.bullet_count
    dangers.bullet_count = neighbours.add_case(dangers.bullets, count, features, (aim, aim))
    _retire(dangers, index)
    for other in range(_WAVES):
        if waves.wave_at(dangers, other).active:
            _estimate(dangers, other)
            _cast_shadows(dangers, other)


@inline
def hit_probability(dangers: DangerMap, index: int, span: Span) -> float:
    """Return the estimated probability that the bullet of a wave is alive and within `span`."""
    total = 0.0
    if span[0] <= span[1]:
        for bin_index in range(int(span[0]), int(span[1]) + 1):
            probability = dangers.density[index, bin_index] * dangers.unshadowed[index, bin_index]
            total += probability * intersection.overlap(span, bin_index)
    return total
