"""Drives to a corner and sweeps the field from there. After a loss it tries the next corner."""

from typing import Protocol

from gym_gridwar.compiled.records import Flag, Float64
from gym_gridwar.tanks.geometry import heading_of, radians, relative_angle
from gym_gridwar.tanks.robot import Robot
from gym_gridwar.tanks.robots import DONE, drive, fire, rescan, resume, stop, turn, turn_gun
from gym_gridwar.tanks.state import Event, Tank

_FIRST_SWEEP_STEP, _SWEEP_LENGTH = 5, 30


class Memory(Protocol):
    corner: Float64
    cautious: Flag


def main(me: Tank, memory: Memory, event: Event, step: int) -> int:
    memory.cautious = step > 0
    if step == 0:
        return turn(me, radians(relative_angle(memory.corner - heading_of(me), 180)))
    if step in (1, 3):
        return drive(me, 5000)
    if step == 2:
        return turn(me, radians(-90))
    if step == 4:
        return turn_gun(me, radians(-90))
    sweep = (step - _FIRST_SWEEP_STEP) // _SWEEP_LENGTH
    return turn_gun(me, radians(3 if sweep else -3)) if sweep < 2 else _FIRST_SWEEP_STEP


def on_scan(me: Tank, memory: Memory, event: Event, step: int) -> int:
    power = 1 if event.distance > 200 or me.energy < 15 else 2 if event.distance > 50 else 3
    if step == 0 and not memory.cautious:
        fire(me, power)
        return DONE
    if step == 0:
        return stop(me)
    if step == 1:
        return fire(me, power)
    if step == 2:
        return rescan(me)
    resume(me)
    return DONE


def on_death(me: Tank, memory: Memory, event: Event, step: int) -> int:
    if (me.opponents - me.others) / me.opponents < 0.75:
        memory.corner = -90 if memory.corner == 180 else memory.corner + 90
    return DONE


ROBOT = Robot("corners", main, on_scan=on_scan, on_death=on_death, memory=Memory, advanced=False)
