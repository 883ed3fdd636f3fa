"""Drives round the edge of the field with its gun pointing in."""

from typing import Protocol

import numpy as np

from gym_gridwar.compiled.records import Flag
from gym_gridwar.tanks.geometry import degrees, heading_of, radians
from gym_gridwar.tanks.robots import DONE, Robot, drive, fire, rescan, turn, turn_gun
from gym_gridwar.tanks.state import Event, Tank


class Memory(Protocol):
    watching: Flag


def main(me: Tank, memory: Memory, event: Event, step: int) -> int:
    memory.watching = 2 <= step <= 4
    if step == 0:
        return turn(me, radians(-np.fmod(heading_of(me), 90)))
    if step in (1, 4):
        return drive(me, max(me.width, me.height))
    if step == 2:
        return turn_gun(me, radians(90))
    turn(me, radians(90))
    return 4


def on_scan(me: Tank, memory: Memory, event: Event, step: int) -> int:
    if step == 0:
        return fire(me, 2)
    if memory.watching:
        rescan(me)
    return DONE


def on_hit_robot(me: Tank, memory: Memory, event: Event, step: int) -> int:
    drive(me, -100 if -90 < degrees(event.bearing) < 90 else 100)
    return DONE


ROBOT = Robot(
    "walls", main, on_scan=on_scan, on_hit_robot=on_hit_robot, memory=Memory, advanced=False
)
