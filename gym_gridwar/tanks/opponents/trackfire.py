"""Stands still, follows what it sees with its gun, and fires when it is on target."""

import math
from typing import Protocol

from gym_gridwar.compiled.records import Float64
from gym_gridwar.tanks.geometry import degrees, heading_of, radians, relative_angle
from gym_gridwar.tanks.robots import DONE, Robot, fire, rescan, turn, turn_gun
from gym_gridwar.tanks.state import Event, Tank


class Memory(Protocol):
    gun_offset: Float64


def main(me: Tank, memory: Memory, event: Event, step: int) -> int:
    turn_gun(me, radians(10))
    return DONE


def on_scan(me: Tank, memory: Memory, event: Event, step: int) -> int:
    if step == 0:
        absolute_bearing = heading_of(me) + degrees(event.bearing)
        memory.gun_offset = relative_angle(absolute_bearing - degrees(me.gun), 180)
        return turn_gun(me, radians(memory.gun_offset))
    if step == 1 and abs(memory.gun_offset) <= 3 and me.heat == 0:
        return fire(me, min(3 - abs(memory.gun_offset), me.energy - 0.1))
    if memory.gun_offset == 0:
        rescan(me)
    return DONE


def on_win(me: Tank, memory: Memory, event: Event, step: int) -> int:
    """Spin until the round ends, unless a late bullet takes the tank's last energy."""
    turn(me, math.inf)
    return DONE


ROBOT = Robot("trackfire", main, on_scan=on_scan, on_win=on_win, memory=Memory, advanced=False)
