"""Tactics that the built-in robots share. They use only the tank's own state and events."""

import math
from typing import Any, Protocol

from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Flag, Float64, Int32
from gym_gridwar.tanks.agent.sensors import is_shot, known_energy_change, radar_lock_turn
from gym_gridwar.tanks.constants import HALF_SIDE, MAX_POWER, MIN_POWER, NOBODY, ROBOT_DEATH
from gym_gridwar.tanks.geometry import clamp, relative_angle
from gym_gridwar.tanks.java_math import direction
from gym_gridwar.tanks.physics.energy import bullet_damage, bullet_speed
from gym_gridwar.tanks.programs import orders
from gym_gridwar.tanks.programs.orders import DONE
from gym_gridwar.tanks.state import Event, Tank

_WALL_STICK = 130.0  # Wall smoothing keeps this much of the course ahead clear of the walls.
_WALL_MARGIN = 26.0
_FORGET_AFTER = 8


class Shooter(Protocol):
    """A position, and the size of the field."""

    x: Float64
    y: Float64
    width: Float64
    height: Float64


class Target(Protocol):
    x: Float64
    y: Float64
    heading: Float64
    turn_rate: Float64
    velocity: Float64


class Enemy(Protocol):
    seat: Int32
    time: Int32  # The tick of the last scan.
    followed: Flag  # Whether the enemy was also scanned in the tick before that.
    x: Float64
    y: Float64
    direction: Float64
    distance: Float64
    heading: Float64
    turn_rate: Float64
    velocity: Float64
    acceleration: Float64
    energy: Float64
    shot: Float64  # The bullet power that the last scan's energy drop implies, or 0.


@inline
def begin_round(me: Tank, enemy: Enemy) -> None:
    orders.set_adjust(me, True, True, True)
    enemy.seat = NOBODY


def on_scan(me: Tank, memory: Any, event: Event, step: int) -> int:
    follow(me, memory.enemy, event)
    return DONE


@inline
def follow(me: Tank, enemy: Enemy, event: Event) -> None:
    """Record a scan. Keep the same enemy until it is lost or another tank is much nearer."""
    is_same = event.other == enemy.seat
    is_lost = enemy.seat == NOBODY or event.time - enemy.time > _FORGET_AFTER
    if not (is_same or is_lost or event.distance < 0.7 * enemy.distance):
        return
    enemy.followed = is_same and event.time == enemy.time + 1
    enemy.turn_rate = relative_angle(event.heading - enemy.heading) if enemy.followed else 0.0
    enemy.acceleration = abs(event.velocity) - abs(enemy.velocity) if enemy.followed else 0.0
    crashed = enemy.acceleration < -2.01  # No tank brakes that hard.
    drop = enemy.energy - event.energy
    enemy.shot = min(drop, MAX_POWER) if enemy.followed and is_shot(drop) and not crashed else 0.0
    enemy.seat, enemy.time, enemy.distance = event.other, event.time, event.distance
    enemy.direction = me.body + event.bearing
    enemy.x = me.x + event.distance * math.sin(enemy.direction)
    enemy.y = me.y + event.distance * math.cos(enemy.direction)
    enemy.heading, enemy.velocity, enemy.energy = event.heading, event.velocity, event.energy


@inline
def track_energy(enemy: Enemy, event: Event) -> None:
    if event.other == enemy.seat:
        enemy.energy += known_energy_change(event)
        if event.kind == ROBOT_DEATH:
            enemy.seat = NOBODY


def on_energy_change(me: Tank, memory: Any, event: Event, step: int) -> int:
    """Handle hits, rams and deaths, so that their energy changes are not mistaken for shots."""
    track_energy(memory.enemy, event)
    return DONE


_ENERGY_EVENTS = ("on_hit_by_bullet", "on_bullet_hit", "on_hit_robot", "on_robot_death")
HANDLERS: dict[str, Any] = {"on_scan": on_scan} | dict.fromkeys(_ENERGY_EVENTS, on_energy_change)


@inline
def control_radar(me: Tank, enemy: Enemy) -> bool:
    """Lock the radar on the enemy, or search. Return whether there is an enemy to fight."""
    # In a melee, the radar locks only just before a shot, and otherwise sweeps.
    locks = enemy.seat != NOBODY and me.time - enemy.time <= 1 and (me.others == 1 or me.heat < 0.5)
    orders.set_turn_radar(me, radar_lock_turn(me, enemy.x, enemy.y) if locks else math.tau)
    return enemy.seat != NOBODY


@noinline
def orbit_course(
    me: Tank, x: float, y: float, enemy_x: float, enemy_y: float, orientation: int, gap: float
) -> float:
    """Return a heading that orbits the enemy toward distance `gap`. Orientation 1 is clockwise."""
    retreat = clamp(1.3 * (1 - math.hypot(x - enemy_x, y - enemy_y) / gap), -0.35, 1.1)
    return retreating_course(me, x, y, enemy_x, enemy_y, orientation, retreat)


@inline
def retreating_course(
    me: Tank, x: float, y: float, enemy_x: float, enemy_y: float, orientation: int, retreat: float
) -> float:
    """Return a heading that orbits the enemy, turned away from it by the angle `retreat`."""
    course = direction(x - enemy_x, y - enemy_y) + orientation * (math.pi / 2 - retreat)
    return wall_smooth(me, x, y, course, orientation)


@inline
def wall_smooth(me: Tank, x: float, y: float, course: float, orientation: int) -> float:
    """Return `course` from (x, y), turned just clear of the walls. Orientation 1 is clockwise."""
    stick = min(_WALL_STICK, min(me.width, me.height) / 4)
    last_attempt = 4
    # Each wall in the way turns the course just enough to slide along it.
    for attempt in range(8):
        wall = orientation * attempt % 4
        room = (me.height - y, me.width - x, y, x)[wall] - _WALL_MARGIN
        if room < stick and stick * math.cos(course - wall * math.pi / 2) > room:
            before = course
            course = wall * math.pi / 2 + orientation * math.acos(max(room, -stick / 4) / stick)
            last_attempt = last_attempt if course == before else attempt + 4
        if attempt + 1 == last_attempt:  # The course is clear of all four walls.
            break
    return course


@inline
def steering(body: float, course: float) -> tuple[float, float]:
    """Return the turn onto `course`, and the gear: 1, or -1 if reversing needs less turning."""
    offset = relative_angle(course - body)
    return (offset, 1.0) if abs(offset) <= math.pi / 2 else (relative_angle(offset + math.pi), -1.0)


@inline
def drive_along(me: Tank, course: float, distance: float) -> None:
    turn, gear = steering(me.body, course)
    orders.set_turn(me, turn)
    orders.set_drive(me, gear * distance)


@inline
def choose_power(me: Tank, enemy: Enemy, preferred: float) -> float:
    """Return a bullet power that is no more than a kill needs, and lower when energy is low."""
    lethal = enemy.energy / 4 if enemy.energy <= bullet_damage(1.0) else (enemy.energy + 2) / 6
    affordable = me.energy / (3 if enemy.distance < 150 else 10)
    return clamp(min(preferred, lethal + 0.01, affordable), MIN_POWER, MAX_POWER)


@noinline
def circular_aim(me: Shooter, enemy: Target, power: float) -> float:
    """Return the heading that hits if the enemy keeps its speed and turn rate, up to a wall."""
    x, y, heading, flown = enemy.x, enemy.y, enemy.heading, 0.0
    east, north = math.sin(heading), math.cos(heading)
    while flown**2 < (x - me.x) ** 2 + (y - me.y) ** 2:
        flown += bullet_speed(power)
        if enemy.turn_rate and enemy.velocity:
            heading += enemy.turn_rate
            east, north = math.sin(heading), math.cos(heading)
        x = clamp(x + enemy.velocity * east, HALF_SIDE, me.width - HALF_SIDE)
        y = clamp(y + enemy.velocity * north, HALF_SIDE, me.height - HALF_SIDE)
    return direction(x - me.x, y - me.y)


@inline
def shoot_along(me: Tank, enemy: Enemy, aim: float, power: float) -> None:
    """Fire if the gun is on target and energy would remain. Then turn the gun to the new aim."""
    on_target = abs(relative_angle(aim - me.gun)) * enemy.distance < 1.5 * HALF_SIDE + 12
    is_fresh = me.time - enemy.time <= 1
    if on_target and abs(me.gun_left) < 0.02 and is_fresh and me.energy > power + 0.1:
        orders.set_fire(me, power)
    orders.set_turn_gun(me, relative_angle(aim - me.gun))
