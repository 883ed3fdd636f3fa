"""Rams, and fires only enough to leave the kill to a ram."""

from typing import Protocol

from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.records import Int32
from gym_gridwar.tanks.geometry import degrees, radians
from gym_gridwar.tanks.robots import DONE, Robot, drive, fire, rescan, turn
from gym_gridwar.tanks.state import Event, Tank

_POWER_ABOVE_ENERGY = (16.0, 3.0), (10.0, 2.0), (4.0, 1.0), (2.0, 0.5), (0.4, 0.1)


class Memory(Protocol):
    side: Int32


def main(me: Tank, memory: Memory, event: Event, step: int) -> int:
    if step == 0:
        memory.side = 1
    turn(me, radians(5 * memory.side))
    return 1


@inline
def _face(me: Tank, memory: Memory, event: Event) -> int:
    memory.side = 1 if event.bearing >= 0 else -1
    return turn(me, radians(degrees(event.bearing)))


def on_scan(me: Tank, memory: Memory, event: Event, step: int) -> int:
    if step == 0:
        return _face(me, memory, event)
    if step == 1:
        return drive(me, event.distance + 5)
    rescan(me)
    return DONE


def on_hit_robot(me: Tank, memory: Memory, event: Event, step: int) -> int:
    if step == 0:
        return _face(me, memory, event)
    if step == 1:
        for energy, power in _POWER_ABOVE_ENERGY:
            if event.energy > energy:
                return fire(me, power)
    drive(me, 40)
    return DONE


ROBOT = Robot(
    "ramfire", main, on_scan=on_scan, on_hit_robot=on_hit_robot, memory=Memory, advanced=False
)
