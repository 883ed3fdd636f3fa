"""The members' movement styles."""

import math
from typing import Protocol

from gym_gridwar.compiled.hints import as_int64
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Float64, Int32
from gym_gridwar.compiled.rng import uniform
from gym_gridwar.tanks.combat import surfing, tactics, waves
from gym_gridwar.tanks.combat.tactics import Enemy
from gym_gridwar.tanks.geometry import clamp, unit_vector
from gym_gridwar.tanks.java_math import direction
from gym_gridwar.tanks.opponents.sparring import traits as kinds
from gym_gridwar.tanks.opponents.sparring.traits import Traits
from gym_gridwar.tanks.physics.energy import bullet_speed
from gym_gridwar.tanks.programs import orders
from gym_gridwar.tanks.state import Event, Tank

_FAR = 100.0  # A drive of this length is renewed before it ends.
_STEERS_EVERY = 3
_WALL_AHEAD, _WALL_MARGIN = 70.0, 20.0
_LEAD_IN_ENERGY, _CLOSE_GAP = 20.0, 130.0


class Driver(Protocol):
    orientation: Int32  # 1 is clockwise round the enemy.
    reversed_at: Int32
    hits_taken: Int32  # Counted over the whole battle.
    enemy_bullet_speed: Float64
    hop_left: Float64
    surfer: surfing.Surfer


@inline
def begin_round(me: Tank, driver: Driver, traits: Traits) -> None:
    driver.orientation = driver.surfer.orientation = 1 if uniform(me.stream) < 0.5 else -1
    driver.reversed_at, driver.enemy_bullet_speed, driver.hop_left = 0, bullet_speed(2.0), 0.0
    orders.set_max_velocity(me, traits.speed)
    if traits.movement == kinds.SURFER:
        waves.clear(driver.surfer)


@inline
def note_hit_taken(me: Tank, driver: Driver, traits: Traits, hit: Event) -> None:
    driver.hits_taken += 1
    if traits.movement == kinds.SURFER:
        surfing.learn_from_hit(me, driver.surfer, hit)


@inline
def turn_back(me: Tank, driver: Driver) -> None:
    driver.orientation, driver.reversed_at = -driver.orientation, me.time


@noinline
def drive(me: Tank, driver: Driver, traits: Traits, enemy: Enemy) -> None:
    kind = as_int64(traits.movement)
    if 0 < traits.hits_to_change <= driver.hits_taken:
        kind = kinds.RANDOM_WALK
    if kind == kinds.SURFER:
        _surf(me, driver.surfer, traits, enemy)
        return
    distance = _distance_to_go(me, driver, traits, enemy, kind)
    sets_off = driver.reversed_at == me.time or distance == traits.hop
    if me.time % _STEERS_EVERY and not sets_off:
        return  # The previous orders carry on.
    if kind == kinds.RAMMER:
        east, north = unit_vector(enemy.heading)
        ahead = enemy.velocity * min(enemy.distance / 16, 12.0)
        _go_to(me, enemy.x + ahead * east, enemy.y + ahead * north, _FAR)
    elif kind == kinds.MIRROR:
        _go_to(me, me.width - enemy.x, me.height - enemy.y, 0.0)
    elif kind == kinds.WALL_HUGGER:
        orientation, gap = as_int64(driver.orientation), 4 * (me.width + me.height)
        course = tactics.orbit_course(me, me.x, me.y, me.width / 2, me.height / 2, orientation, gap)
        tactics.drive_along(me, course, _FAR)
    else:
        _circle(me, driver, traits, enemy, distance)


@inline
def _surf(me: Tank, surfer: surfing.Surfer, traits: Traits, enemy: Enemy) -> None:
    if enemy.time == me.time:
        surfing.watch(me, surfer, enemy)
    since = me.time % traits.thinks_every
    if since == 0:
        surfing.plan(me, surfer, enemy, traits.gap)
    if since % 2 == 0:
        surfing.follow_plan(me, surfer, enemy, traits.gap)


@inline
def _go_to(me: Tank, x: float, y: float, beyond: float) -> None:
    east, north = x - me.x, y - me.y
    tactics.drive_along(me, direction(east, north), math.sqrt(east**2 + north**2) + beyond)


@inline
def _distance_to_go(me: Tank, driver: Driver, traits: Traits, enemy: Enemy, kind: int) -> float:
    """Return the distance to drive, and reverse the direction if a reversal is due."""
    under_fire = enemy.shot > 0 and enemy.time == me.time
    if under_fire:
        driver.enemy_bullet_speed = bullet_speed(enemy.shot)
    if kind == kinds.STOP_AND_GO:
        driver.hop_left = traits.hop if under_fire else max(driver.hop_left - abs(me.velocity), 0.0)
        return driver.hop_left
    if kind == kinds.OSCILLATOR and me.time - driver.reversed_at >= traits.period:
        turn_back(me, driver)
    if kind == kinds.RANDOM_WALK:
        flight = max(enemy.distance, 150.0) / driver.enemy_bullet_speed
        if uniform(me.stream) * flight < traits.restlessness:
            turn_back(me, driver)
    return _FAR


@inline
def _circle(me: Tank, driver: Driver, traits: Traits, enemy: Enemy, distance: float) -> None:
    gap, orientation = traits.gap, as_int64(driver.orientation)
    if traits.distance_rule == kinds.ANY_DISTANCE:
        gap = enemy.distance + 1e-9
    elif traits.distance_rule == kinds.CLOSES_IN and me.energy > enemy.energy + _LEAD_IN_ENERGY:
        gap = _CLOSE_GAP
    if traits.wall_rule == kinds.SLIDES:
        course = tactics.orbit_course(me, me.x, me.y, enemy.x, enemy.y, orientation, gap)
    else:
        retreat = clamp(1 - enemy.distance / gap, -0.35, 0.6)
        course = enemy.direction - orientation * (math.pi / 2 + retreat)
        if traits.wall_rule == kinds.TURNS_BACK and _meets_wall(me, course):
            if me.time - driver.reversed_at > 8:
                turn_back(me, driver)
            else:  # The tank is in a corner.
                course = tactics.orbit_course(me, me.x, me.y, enemy.x, enemy.y, orientation, gap)
    tactics.drive_along(me, course, distance)


@inline
def _meets_wall(me: Tank, course: float) -> bool:
    east, north = unit_vector(course)
    x, y = me.x + _WALL_AHEAD * east, me.y + _WALL_AHEAD * north
    return min(x, me.width - x, y, me.height - y) < _WALL_MARGIN
