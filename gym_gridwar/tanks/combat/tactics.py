"""What our own robots share. All of it comes from the tank's own state and events."""

import math
from typing import Any, Protocol

from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Flag, Float64, Int32
from gym_gridwar.tanks.agent.inference import is_shot, unseen_energy_change
from gym_gridwar.tanks.agent.sensors import radar_lock_turn
from gym_gridwar.tanks.constants import HALF_SIDE, MAX_POWER, MIN_POWER, NOBODY, ROBOT_DEATH
from gym_gridwar.tanks.geometry import clamp, relative_angle
from gym_gridwar.tanks.java_math import direction
from gym_gridwar.tanks.physics.energy import bullet_damage, bullet_speed
from gym_gridwar.tanks.programs import orders
from gym_gridwar.tanks.programs.blocking import DONE
from gym_gridwar.tanks.state import Event, Tank

_FEELER = 130.0  # How far ahead a course must be clear of the walls.
_WALL_MARGIN = 26.0
_FORGET_AFTER = 8


class Foe(Protocol):
    seat: Int32
    time: Int32  # Of the last scan.
    followed: Flag  # Whether the tick before that had a scan too.
    x: Float64
    y: Float64
    direction: Float64
    distance: Float64
    heading: Float64
    turn_rate: Float64
    velocity: Float64
    acceleration: Float64
    energy: Float64
    shot: Float64  # The power that the last scan shows it to have fired, or 0.


@inline
def begin_round(me: Tank, foe: Foe) -> None:
    orders.set_adjust(me, True, True, True)
    foe.seat = NOBODY


def track(me: Tank, memory: Any, event: Event, step: int) -> int:
    """The scan handler."""
    follow(me, memory.foe, event)
    return DONE


@inline
def follow(me: Tank, foe: Foe, event: Event) -> None:
    """Note a scan. It keeps to one foe, until that is lost or another is much nearer."""
    same = event.other == foe.seat
    lost = foe.seat == NOBODY or event.time - foe.time > _FORGET_AFTER
    if not (same or lost or event.distance < 0.7 * foe.distance):
        return
    foe.followed = same and event.time == foe.time + 1
    foe.turn_rate = relative_angle(event.heading - foe.heading) if foe.followed else 0.0
    foe.acceleration = abs(event.velocity) - abs(foe.velocity) if foe.followed else 0.0
    crashed = foe.acceleration < -2.01  # No tank brakes that hard.
    drop = foe.energy - event.energy
    foe.shot = min(drop, MAX_POWER) if foe.followed and is_shot(drop) and not crashed else 0.0
    foe.seat, foe.time, foe.distance = event.other, event.time, event.distance
    foe.direction = me.body + event.bearing
    foe.x = me.x + event.distance * math.sin(foe.direction)
    foe.y = me.y + event.distance * math.cos(foe.direction)
    foe.heading, foe.velocity, foe.energy = event.heading, event.velocity, event.energy


@inline
def account_for(foe: Foe, event: Event) -> None:
    if event.other == foe.seat:
        foe.energy += unseen_energy_change(event)
        if event.kind == ROBOT_DEATH:
            foe.seat = NOBODY


def keep_account(me: Tank, memory: Any, event: Event, step: int) -> int:
    """The handler for hits, rams and deaths, so that none of them is taken for a shot."""
    account_for(memory.foe, event)
    return DONE


@inline
def work_radar(me: Tank, foe: Foe) -> bool:
    """Hold the radar on the foe, or search. Returns whether there is a foe to fight."""
    # In a melee it holds only just before a shot, and otherwise looks round.
    holds = foe.seat != NOBODY and me.time - foe.time <= 1 and (me.others == 1 or me.heat < 0.5)
    orders.set_turn_radar(me, radar_lock_turn(me, foe.x, foe.y) if holds else math.tau)
    return foe.seat != NOBODY


@noinline
def orbit_course(
    me: Tank, x: float, y: float, foe_x: float, foe_y: float, way: int, gap: float
) -> float:
    """A heading from (x, y) round the foe, clockwise if `way` is 1, toward distance `gap`."""
    retreat = clamp(1.3 * (1 - math.hypot(x - foe_x, y - foe_y) / gap), -0.35, 1.1)
    return clear_of_walls(
        me, x, y, direction(x - foe_x, y - foe_y) + way * (math.pi / 2 - retreat), way
    )


@inline
def clear_of_walls(me: Tank, x: float, y: float, course: float, way: int) -> float:
    """`course` from (x, y), turned clockwise if `way` is 1, as far as the walls demand."""
    feeler = min(_FEELER, min(me.width, me.height) / 4)
    settled = 4
    # Each wall in the way turns the course just enough to slide along it.
    for attempt in range(8):
        wall = way * attempt % 4
        room = (me.height - y, me.width - x, y, x)[wall] - _WALL_MARGIN
        if room < feeler and feeler * math.cos(course - wall * math.pi / 2) > room:
            course, before = (
                wall * math.pi / 2 + way * math.acos(max(room, -feeler / 4) / feeler),
                course,
            )
            settled = settled if course == before else attempt + 4
        if attempt + 1 == settled:  # Every wall has passed this course.
            break
    return course


@inline
def steering(body: float, course: float) -> tuple[float, float]:
    """The turn onto `course`, and whether to go forward (1) or, if that is quicker, back (-1)."""
    off = relative_angle(course - body)
    return (off, 1.0) if abs(off) <= math.pi / 2 else (relative_angle(off + math.pi), -1.0)


@inline
def head_for(me: Tank, course: float, distance: float) -> None:
    turn, gear = steering(me.body, course)
    orders.set_turn(me, turn)
    orders.set_drive(me, gear * distance)


@inline
def choose_power(me: Tank, foe: Foe, wanted: float) -> float:
    """No more than would kill, and ever less as its own energy runs low."""
    enough = foe.energy / 4 if foe.energy <= bullet_damage(1.0) else (foe.energy + 2) / 6
    spare = me.energy / (3 if foe.distance < 150 else 10)
    return clamp(min(wanted, enough + 0.01, spare), MIN_POWER, MAX_POWER)


@noinline
def circular_aim(me: Tank, foe: Foe, power: float) -> float:
    """Where to fire if the foe keeps its speed and its rate of turn, short of the walls."""
    x, y, heading, flown = foe.x, foe.y, foe.heading, 0.0
    east, north = math.sin(heading), math.cos(heading)
    while flown**2 < (x - me.x) ** 2 + (y - me.y) ** 2:
        flown += bullet_speed(power)
        if foe.turn_rate and foe.velocity:
            heading += foe.turn_rate
            east, north = math.sin(heading), math.cos(heading)
        x = clamp(x + foe.velocity * east, HALF_SIDE, me.width - HALF_SIDE)
        y = clamp(y + foe.velocity * north, HALF_SIDE, me.height - HALF_SIDE)
    return direction(x - me.x, y - me.y)


@inline
def shoot_along(me: Tank, foe: Foe, aim: float, power: float) -> None:
    """Fire if the gun has reached the last aim, never its last energy; then turn to the new aim."""
    on_target = abs(relative_angle(aim - me.gun)) * foe.distance < 1.5 * HALF_SIDE + 12
    if (
        on_target
        and abs(me.gun_left) < 0.02
        and me.time - foe.time <= 1
        and me.energy > power + 0.1
    ):
        orders.set_fire(me, power)
    orders.set_turn_gun(me, relative_angle(aim - me.gun))
