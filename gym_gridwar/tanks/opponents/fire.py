"""Stands and spins its gun. When hit, it hops aside."""

import math
from typing import Protocol

from gym_gridwar.compiled.records import Float64
from gym_gridwar.tanks.geometry import degrees, heading_of, radians, relative_angle
from gym_gridwar.tanks.robots import DONE, Robot, drive, fire, rescan, turn, turn_gun
from gym_gridwar.tanks.state import Event, Tank


class Memory(Protocol):
    hop: Float64


def main(me: Tank, memory: Memory, event: Event, step: int) -> int:
    if step == 0:
        memory.hop = 50
    turn_gun(me, radians(5))
    return 1


def on_scan(me: Tank, memory: Memory, event: Event, step: int) -> int:
    if step == 0:
        return fire(me, 3 if event.distance < 50 and me.energy > 50 else 1)
    rescan(me)
    return DONE


def on_hit_by_bullet(me: Tank, memory: Memory, event: Event, step: int) -> int:
    if step == 0:
        bullet_heading = event.heading * (180 / math.pi)  # `degrees` rounds differently.
        return turn(me, radians(relative_angle(90 - (heading_of(me) - bullet_heading), 180)))
    if step == 1:
        return drive(me, memory.hop)
    memory.hop = -memory.hop
    rescan(me)
    return DONE


def on_hit_robot(me: Tank, memory: Memory, event: Event, step: int) -> int:
    if step == 0:
        offset = degrees(event.bearing) + heading_of(me) - degrees(me.gun)
        return turn_gun(me, radians(relative_angle(offset, 180)))
    fire(me, 3)
    return DONE


ROBOT = Robot(
    "fire",
    main,
    on_scan=on_scan,
    on_hit_by_bullet=on_hit_by_bullet,
    on_hit_robot=on_hit_robot,
    memory=Memory,
    advanced=False,
)
