"""The members' targeting methods and their rules for bullet power."""

import math
from typing import Protocol

from gym_gridwar.compiled.hints import as_int64
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Flag, Float64, Int32
from gym_gridwar.compiled.rng import uniform
from gym_gridwar.tanks.combat import gunnery, tactics, waves
from gym_gridwar.tanks.combat.tactics import Enemy
from gym_gridwar.tanks.constants import MAX_POWER, MIN_POWER
from gym_gridwar.tanks.geometry import clamp, relative_angle
from gym_gridwar.tanks.opponents.sparring import neighbours, patterns, traits as kinds
from gym_gridwar.tanks.opponents.sparring.traits import Traits
from gym_gridwar.tanks.physics.energy import bullet_speed
from gym_gridwar.tanks.programs import orders
from gym_gridwar.tanks.state import Tank

_TICKS_TO_AIM = 2.5  # Aiming only this long before the gun is cool keeps the family fast.
_REFERENCE_DISTANCE, _POINT_BLANK = 300.0, 180.0


class Gun(Protocol):
    lead: Float64  # The angle from the enemy's direction to the aim.
    is_aimed: Flag  # Whether the next shot has been aimed.
    arrived: Int32  # The number of waves that have arrived, assuming that they arrive in order.
    history: patterns.MoveHistory
    gunner: gunnery.Gunner
    cases: neighbours.Cases


@inline
def begin_round(gun: Gun) -> None:
    gun.lead, gun.is_aimed, gun.arrived = 0.0, False, gun.gunner.launched


@noinline
def shoot(me: Tank, gun: Gun, traits: Traits, enemy: Enemy) -> None:
    """Learn, aim and fire. Call this on a fresh scan."""
    _learn(me, gun, traits, enemy)
    power, is_due = _power(me, gun, traits, enemy), me.heat < _TICKS_TO_AIM * me.cooling
    aims_every_tick = traits.thinks_every == 1 and traits.gun >= kinds.GUESS_FACTOR
    keeps_aiming = traits.gun <= kinds.CIRCULAR and traits.aim_error == 0
    if aims_every_tick or (is_due and (keeps_aiming or not gun.is_aimed)) or not traits.locks_radar:
        error = traits.aim_error * (2 * uniform(me.stream) - 1)
        lead = relative_angle(_aim(me, gun, traits, enemy, power) - enemy.direction) + error
        gun.lead = lead if enemy.energy > 0 else 0.0
    if traits.locks_radar:
        tactics.shoot_along(me, enemy, enemy.direction + gun.lead, power)
    else:
        if me.gun_left == 0:  # Fire along the aim from the previous radar sweep.
            orders.set_fire(me, power)
        orders.set_turn_gun(me, relative_angle(enemy.direction + gun.lead - me.gun))
    gun.is_aimed = is_due and me.shot == 0


@inline
def _learn(me: Tank, gun: Gun, traits: Traits, enemy: Enemy) -> None:
    if traits.gun == kinds.PATTERN:
        patterns.watch(gun.history, enemy)
    if traits.gun == kinds.NEAREST:
        neighbours.watch(gun.cases, enemy)
    while traits.gun >= kinds.GUESS_FACTOR and gun.arrived < gun.gunner.launched:
        wave = waves.wave_by_number(gun.gunner, gun.arrived + 1)
        if wave.active and not gunnery.has_arrived(me, wave, enemy):
            break
        gun.arrived += 1
        if wave.active and traits.gun == kinds.NEAREST:
            neighbours.close_case(gun.cases, wave, enemy)
        elif wave.active:
            gunnery.record(gun.gunner, wave, enemy)


@inline
def _power(me: Tank, gun: Gun, traits: Traits, enemy: Enemy) -> float:
    if traits.power_rule == kinds.FIXED_POWER:
        return traits.power
    if traits.power_rule == kinds.BY_DISTANCE:
        power = traits.power * _REFERENCE_DISTANCE / (enemy.distance + 1)
        return clamp(power, MIN_POWER, MAX_POWER)
    is_confident = enemy.distance < _POINT_BLANK or (
        traits.gun == kinds.GUESS_FACTOR and gun.gunner.confidence > 0.45
    )
    return tactics.choose_power(me, enemy, MAX_POWER if is_confident else traits.power)


@inline
def _aim(me: Tank, gun: Gun, traits: Traits, enemy: Enemy, power: float) -> float:
    kind, speed, depth = traits.gun, bullet_speed(power), as_int64(traits.depth)
    if kind == kinds.LINEAR:
        lateral = enemy.velocity * math.sin(enemy.heading - enemy.direction)
        return enemy.direction + math.asin(lateral / speed)
    if kind == kinds.CIRCULAR:
        return tactics.circular_aim(me, enemy, power)
    if kind == kinds.RANDOM_AIM:
        spread = waves.max_escape_angle(speed) * (0.3 + 0.7 * abs(enemy.velocity) / 8)
        return enemy.direction + spread * (2 * uniform(me.stream) - 1)
    if kind == kinds.PATTERN:
        return patterns.aim(me, gun.history, enemy, power, depth)
    if kind == kinds.GUESS_FACTOR:
        return gunnery.guess(me, gun.gunner, enemy, power)
    if kind == kinds.NEAREST:
        wave = waves.next_wave(gun.gunner)
        circular = gunnery.launch(me, gun.gunner, wave, enemy, power)
        neighbours.open_case(gun.cases, wave, enemy, circular)
        return neighbours.aim(gun.cases, wave, enemy, circular, depth)
    return enemy.direction
