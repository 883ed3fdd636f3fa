"""Drives in circles, and fires hard at whatever it sees."""

from typing import Any

from gym_gridwar.tanks.geometry import degrees, radians
from gym_gridwar.tanks.robot import Robot
from gym_gridwar.tanks.robots import DONE, NEXT, drive, fire, set_max_velocity, set_turn, turn
from gym_gridwar.tanks.state import Event, Tank


def main(me: Tank, memory: Any, event: Event, step: int) -> int:
    set_turn(me, radians(10_000))
    set_max_velocity(me, 5)
    drive(me, 10_000)
    return DONE


def on_scan(me: Tank, memory: Any, event: Event, step: int) -> int:
    fire(me, 3)
    return DONE


def on_hit_robot(me: Tank, memory: Any, event: Event, step: int) -> int:
    if step == 0:
        return fire(me, 3) if -10 < degrees(event.bearing) < 10 else NEXT
    if event.at_fault:
        turn(me, radians(10))
    return DONE


ROBOT = Robot("spinbot", main, on_scan=on_scan, on_hit_robot=on_hit_robot)
