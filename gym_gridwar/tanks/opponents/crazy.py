"""Weaves at full speed, and reverses when it runs into something."""

from typing import Protocol

from gym_gridwar.compiled.records import Flag
from gym_gridwar.tanks.constants import NOBODY
from gym_gridwar.tanks.geometry import radians
from gym_gridwar.tanks.programs.orders import turn_by_condition
from gym_gridwar.tanks.robots import DONE, Robot, fire, set_drive
from gym_gridwar.tanks.state import Event, Tank

_FAR = 40_000


class Memory(Protocol):
    forward: Flag


def main(me: Tank, memory: Memory, event: Event, step: int) -> int:
    if step == 0:
        set_drive(me, _FAR)
        memory.forward = True
        return turn_by_condition(me, radians(90))
    if step == 1:
        return turn_by_condition(me, radians(-180))
    turn_by_condition(me, radians(180))
    return DONE


def on_scan(me: Tank, memory: Memory, event: Event, step: int) -> int:
    fire(me, 1)
    return DONE


def on_bump(me: Tank, memory: Memory, event: Event, step: int) -> int:
    if event.other == NOBODY or event.at_fault:
        memory.forward = not memory.forward
        set_drive(me, _FAR if memory.forward else -_FAR)
    return DONE


ROBOT = Robot(
    "crazy", main, on_scan=on_scan, on_hit_wall=on_bump, on_hit_robot=on_bump, memory=Memory
)
