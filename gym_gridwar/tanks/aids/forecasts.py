"""`observation="forecasts"`: the likely outcome of each move, each aim and each fire power.

The estimates come from the tank's own events over a battle, by the methods of `sparring-elite`.
docs/environments/tanks.md describes each value.
"""

import math
from typing import Annotated, Protocol

import numpy as np

from gym_gridwar.compiled.hints import as_int64, unsigned
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.pointers import element
from gym_gridwar.compiled.records import Array, Float64, Int32, record_dtype
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.agent.controls import AIMS, MOVES, POWERS, RELATIVE_LEVELS
from gym_gridwar.tanks.agent.sensors import SENSOR_SIZE, write_clipped
from gym_gridwar.tanks.agent.views import FORECAST_SHAPES, FORECASTS, layout_of
from gym_gridwar.tanks.aids import relative
from gym_gridwar.tanks.combat import (
    danger,
    intersection,
    neighbour_gun,
    precise_surfing,
    surfing,
    tactics,
    waves,
)
from gym_gridwar.tanks.constants import NOBODY
from gym_gridwar.tanks.geometry import clamp
from gym_gridwar.tanks.physics.energy import bullet_damage, bullet_reward, bullet_speed, gun_heat
from gym_gridwar.tanks.state import Tank, event_at

AIMING_TICKS = 3.5  # The aims are estimated once the gun will be cool within this time.
PREFERRED_GAP, FLATTENING = 520.0, 0.2
NEGLIGIBLE_RISK = 0.002

AIM_BINS = np.array([int(intersection.fine_bin_of(aim)) for aim in RELATIVE_LEVELS[2]])

_LAYOUT = layout_of(FORECASTS, 2, 0)
_ORBIT, _INCOMING, _OUTGOING, _MOVES, _AIMS, _HIT_PROBABILITY, _POWERS, _RESERVES, _RECORD, _END = (
    *(_LAYOUT[part].start for part in FORECAST_SHAPES),
    _LAYOUT.size,
)
_RISKS = _MOVES + 2 * MOVES


class Forecaster(Protocol):
    enemy: tactics.Enemy
    power: Float64  # The power of the latest shot, which sets the speed of the gun's waves.
    retreat: Float64  # The retreat angle of the latest action, which the forecasts keep.
    hits: Int32
    random_gun_hits: Float64  # The number of hits that its shots would score with a random aim.
    damage_dealt: Float64
    damage_taken: Float64
    shot_probabilities: Annotated[Array, (np.float64, danger.SHOTS)]  # Estimated at firing.
    dangers: danger.DangerMap
    gun: neighbour_gun.NeighbourGun


FORECASTER = record_dtype(Forecaster)
_BYTES = FORECASTER.itemsize


@inline
def forecaster_of(me: Tank) -> Forecaster:
    """Return the record, which is stored as a robot's memory, so that each battle clears it."""
    return element(me, me.memory_at, 4 * me.memory_words // _BYTES, 0, FORECASTER)


@noinline
def begin_round(me: Tank) -> None:
    forecaster = forecaster_of(me)
    tactics.begin_round(me, forecaster.enemy)
    danger.begin_round(forecaster.dangers)
    waves.clear(forecaster.gun)
    forecaster.power, forecaster.retreat = relative.FIRST_POWER, 0.0
    forecaster.dangers.flattening = FLATTENING


@noinline
def update_from_events(me: Tank) -> None:
    forecaster = forecaster_of(me)
    enemy, dangers = forecaster.enemy, forecaster.dangers
    for index in range(me.queue_length):
        event = event_at(me, index)
        if event.kind == constants.SCAN:
            tactics.follow(me, enemy, event)
            continue
        tactics.track_energy(enemy, event)
        if event.kind == constants.BULLET_HIT:
            forecaster.hits += 1
            forecaster.damage_dealt += bullet_damage(event.power)
        elif event.kind == constants.HIT_BY_BULLET:
            forecaster.damage_taken += bullet_damage(event.power)
            danger.learn_from_hit(me, dangers, event)
        elif event.kind == constants.BULLET_HIT_BULLET:
            danger.learn_from_collision(me, dangers, event)
    if enemy.seat != NOBODY and enemy.time == me.time:
        danger.watch(me, dangers, enemy)
        neighbour_gun.watch(me, forecaster.gun, enemy, forecaster.power, _is_aiming(me))


@inline
def _is_aiming(me: Tank) -> bool:
    return me.heat < AIMING_TICKS * me.cooling


@inline
def give_relative_orders(me: Tank, action: Array) -> None:
    forecaster = forecaster_of(me)
    forecaster.retreat, side = action[1], forecaster.gun.situation.side
    relative.give_orders(me, action, forecaster.enemy, side, forecaster.power)


@noinline
def note_shot(me: Tank) -> None:
    """Record the shot that the tank has just ordered."""
    forecaster = forecaster_of(me)
    forecaster.power = me.shot
    danger.note_shot(me, forecaster.dangers)
    gun, probability = forecaster.gun, 0.0
    if forecaster.enemy.seat != NOBODY and gun.launched:
        neighbour_gun.estimate(gun, neighbour_gun.METRIC)
        aim = int(intersection.fine_bin(waves.wave_by_number(gun, gun.launched), me.gun))
        probability = _hit_probability(forecaster, gun.density[aim])
        forecaster.random_gun_hits += _random_gun_probability(forecaster.enemy, me.shot)
    forecaster.shot_probabilities[forecaster.dangers.shots.launched % danger.SHOTS] = probability


@inline
def _random_gun_probability(enemy: tactics.Enemy, power: float) -> float:
    return min(20 / enemy.distance / waves.max_escape_angle(bullet_speed(power)), 1.0)


@inline
def _hit_probability(forecaster: Forecaster, density: float) -> float:
    """Multiply a bin's density by the number of bins that the enemy covers."""
    wave = waves.wave_by_number(forecaster.gun, forecaster.gun.launched)
    width = 40 / forecaster.enemy.distance / abs(wave.escape_angle)
    return min(density * (intersection.fine_bin_of(width) - intersection.fine_bin_of(0.0)), 1.0)


@noinline
def write_forecasts(me: Tank, out: Array) -> None:
    """Write the values that follow the sensors."""
    for index in range(unsigned(SENSOR_SIZE), unsigned(_END)):
        out[index] = 0
    forecaster = forecaster_of(me)
    enemy, dangers = forecaster.enemy, forecaster.dangers
    fired, damage = dangers.shots.launched, forecaster.damage_dealt + forecaster.damage_taken
    hit_rates = 2 * forecaster.hits / (fired + 5), 4 * dangers.hits_taken / (dangers.launched + 5)
    lead = (forecaster.damage_dealt - forecaster.damage_taken) / (damage + 50)
    write_clipped(out, _RECORD, (*hit_rates, lead, fired / (fired + 100)))
    if me.time == 0 or enemy.seat == NOBODY:  # At tick 0, `enemy` is from the last round.
        return
    relative.write_orbit(me, enemy, out, _ORBIT)
    energies = me.energy / (me.energy + 10), enemy.energy / (abs(enemy.energy) + 10)
    reloading = max(dangers.reloaded_at - me.time, 0.0) / 16
    energy_lead = (me.energy - enemy.energy) / (abs(me.energy - enemy.energy) + 15)
    write_clipped(out, _RESERVES, (*energies, energy_lead, reloading, forecaster.retreat))
    first, second = surfing.two_soonest(me, dangers)
    for rank, index in enumerate((first, second)):
        if index >= 0:
            wave = waves.wave_at(dangers, index)
            ticks = waves.ticks_to(wave, me.x, me.y, me.time) / waves.LONG_FLIGHT
            write_clipped(out, _INCOMING + 3 * rank, (1.0, ticks, waves.scaled_power(wave)))
    _write_outgoing(me, forecaster, out)
    _write_moves(me, forecaster, first, second, out)
    if _is_aiming(me) and forecaster.gun.launched:
        _write_aims(forecaster, out)
        _write_powers(me, forecaster, out)


@inline
def _write_outgoing(me: Tank, forecaster: Forecaster, out: Array) -> None:
    """Write the damage in flight. Without it, a critic takes each shot for a loss of energy."""
    enemy, shots = forecaster.enemy, forecaster.dangers.shots
    in_flight = expected = on_course = 0.0
    for index in range(danger.SHOTS):
        shot = waves.wave_at(shots, index)
        ticks = waves.ticks_to(shot, enemy.x, enemy.y, me.time) if shot.active else 0.0
        if ticks > 1 and shots.last_ticks[index] > me.time:
            damage = bullet_damage(3 * waves.scaled_power(shot))
            miss = waves.miss_distances(shot, enemy, ticks)[1] / (20 + 3 * ticks)
            in_flight += damage
            expected += damage * forecaster.shot_probabilities[index]
            on_course += damage / (1 + miss**4)
    write_clipped(out, _OUTGOING, (in_flight / 48, expected / 16, on_course / 32))


@inline
def _write_moves(me: Tank, forecaster: Forecaster, first: int, second: int, out: Array) -> None:
    """Predict each move until the first wave has passed, and the best move after it."""
    dangers, start = forecaster.dangers, (me.x, me.y, me.body, me.velocity, as_int64(me.time))
    total_risk = 0.0
    for move in range(MOVES):
        probability, crowding, pose = _predict(me, forecaster, first, start, move - 1)
        next_probability = math.inf if second >= 0 else 0.0
        for onward in (0, -1, 1):
            if next_probability > NEGLIGIBLE_RISK:
                next_probability = min(
                    next_probability, _predict(me, forecaster, second, pose, onward)[0]
                )
        risk = NEGLIGIBLE_RISK + precise_surfing.risk(me, dangers, first, probability)
        risk += precise_surfing.risk(me, dangers, second, next_probability)
        total_risk += risk
        values = (
            min(probability, 1.0),
            min(next_probability, 1.0),
            risk,
            min(math.log(crowding) / 6, 1.0),
        )
        for row in range(len(values)):
            out[_MOVES + row * MOVES + move] = values[row]
    for index in range(_RISKS, _RISKS + MOVES):
        out[index] /= total_risk


@inline
def _predict(
    me: Tank, forecaster: Forecaster, wave: int, start: precise_surfing.Pose, orientation: int
) -> tuple[float, float, precise_surfing.Pose]:
    """Predict a relative action's move. An `orientation` of 0 stops the tank."""
    enemy, retreat = forecaster.enemy, forecaster.retreat * abs(orientation)
    orbit = enemy.x, enemy.y, PREFERRED_GAP, orientation if orientation else 1, abs(orientation)
    return precise_surfing.predict(me, forecaster.dangers, enemy, wave, start, orbit, retreat)


@inline
def _write_aims(forecaster: Forecaster, out: Array) -> None:
    gun = forecaster.gun
    neighbour_gun.estimate(gun, neighbour_gun.METRIC)
    peak = 1e-9
    for aim in range(AIMS):
        peak = max(peak, gun.density[AIM_BINS[aim]])
    for aim in range(AIMS):
        out[_AIMS + aim] = gun.density[AIM_BINS[aim]] / peak
    out[_HIT_PROBABILITY] = _hit_probability(forecaster, peak)


@inline
def _write_powers(me: Tank, forecaster: Forecaster, out: Array) -> None:
    """Write what each power would bring, if the tank goes on hitting as well as it has so far."""
    enemy, skill = forecaster.enemy, (forecaster.hits + 3) / (forecaster.random_gun_hits + 2)
    for level in range(1, len(POWERS)):
        power = POWERS[level]
        probability = min(skill * _random_gun_probability(enemy, power), 1.0)
        damage = probability * clamp(enemy.energy, 0.0, bullet_damage(power)) / gun_heat(power)
        gain = damage + (probability * bullet_reward(power) - power) / gun_heat(power)
        values = damage / (damage + 4), gain / (abs(gain) + 4), power / (me.energy + power)
        for row in range(len(values)):
            out[_POWERS + row * len(POWERS) + level] = values[row]
