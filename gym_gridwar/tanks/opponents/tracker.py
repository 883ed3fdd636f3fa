"""Locks on to one tank, closes in, and fires from near by."""

from typing import Protocol

from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.records import Float64, Int32
from gym_gridwar.tanks.constants import NOBODY
from gym_gridwar.tanks.geometry import degrees, heading_of, radians, relative_angle
from gym_gridwar.tanks.robot import Robot
from gym_gridwar.tanks.robots import DONE, drive, execute, fire, rescan, set_adjust, turn, turn_gun
from gym_gridwar.tanks.state import Event, Tank


class Memory(Protocol):
    swing: Float64
    misses: Int32
    target: Int32


def main(me: Tank, memory: Memory, event: Event, step: int) -> int:
    if step == 0:
        set_adjust(me, True, False, False)
        memory.swing, memory.misses, memory.target = 10, 0, NOBODY
    else:
        memory.misses += 1
    if memory.misses > 2:
        memory.swing = -10 if memory.misses <= 5 else 10
    if memory.misses > 11:
        memory.target = NOBODY
    turn_gun(me, radians(memory.swing))
    return 1


@inline
def _aim(me: Tank, memory: Memory, event: Event) -> int:
    memory.target = event.other
    offset = degrees(event.bearing) + (heading_of(me) - degrees(me.radar))
    memory.swing = relative_angle(offset, 180)
    return turn_gun(me, radians(memory.swing))


def on_scan(me: Tank, memory: Memory, event: Event, step: int) -> int:
    bearing = degrees(event.bearing)
    if step == 0:
        if memory.target != NOBODY and memory.target != event.other:
            return DONE
        memory.misses = 0
        return _aim(me, memory, event)
    if event.distance > 150:
        if step == 1:
            return turn(me, radians(bearing))
        drive(me, event.distance - 140)
        return DONE
    if step == 1:
        return fire(me, 3)
    if step == 2 and event.distance < 100:
        return drive(me, -40 if -90 < bearing <= 90 else 40)
    rescan(me)
    return DONE


def on_hit_robot(me: Tank, memory: Memory, event: Event, step: int) -> int:
    if step == 0:
        return _aim(me, memory, event)
    if step == 1:
        return fire(me, 3)
    drive(me, -50)
    return DONE


def on_win(me: Tank, memory: Memory, event: Event, step: int) -> int:
    """Stand in for the victory dance, which matters only because it keeps this handler running."""
    return execute(me)


ROBOT = Robot(
    "tracker",
    main,
    on_scan=on_scan,
    on_hit_robot=on_hit_robot,
    on_win=on_win,
    memory=Memory,
    advanced=False,
)
