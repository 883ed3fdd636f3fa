"""Robocode's blocking calls, for robots that are written as numbered steps.

A routine is a function of its step number. A step makes at most one blocking call, and returns the
step to run after that call: `NEXT`, `DONE`, or a step's number. Blocking calls return `NEXT`.
"""

from gym_gridwar.compiled.hints import rarely
from gym_gridwar.compiled.jit import inline
from gym_gridwar.tanks.constants import SCAN
from gym_gridwar.tanks.programs import orders
from gym_gridwar.tanks.state import Tank, frame_at

NEXT, DONE = -1, -2
NOTHING, ONE_TICK, DRIVE, TURN, TURN_GUN, TURN_RADAR, RESCAN, TURN_CONDITION = range(8)


@inline
def _block(me: Tank, wait: int) -> int:
    if rarely(me.wait != NOTHING):
        raise RuntimeError("a step made a second blocking call; to wait, return a step's number")
    me.wait = wait
    return NEXT


@inline
def execute(me: Tank) -> int:
    """Let one tick pass."""
    return _block(me, ONE_TICK)


@inline
def drive(me: Tank, distance: float) -> int:
    """Drive `distance` ahead, or back if it is negative, and wait until that is done."""
    orders.set_drive(me, distance)
    return _block(me, DRIVE)


@inline
def turn(me: Tank, angle: float) -> int:
    """Turn the body clockwise by `angle`, in radians, and wait until that is done."""
    orders.set_turn(me, angle)
    return _block(me, TURN)


@inline
def turn_by_condition(me: Tank, angle: float) -> int:
    """Turn and wait as Robocode's `waitFor` does, which scans once when the turn is done."""
    orders.set_turn(me, angle)
    me.awaits_turn = True
    return _block(me, TURN_CONDITION)


@inline
def turn_gun(me: Tank, angle: float) -> int:
    """Turn the gun clockwise by `angle`, in radians, and wait until that is done."""
    orders.set_turn_gun(me, angle)
    return _block(me, TURN_GUN)


@inline
def turn_radar(me: Tank, angle: float) -> int:
    """Turn the radar clockwise by `angle`, in radians, and wait until that is done."""
    orders.set_turn_radar(me, angle)
    return _block(me, TURN_RADAR)


@inline
def fire(me: Tank, power: float) -> int:
    """Fire with a `power` from 0.1 to 3. It takes a tick even if the gun is hot."""
    orders.set_fire(me, power)
    return execute(me)


@inline
def rescan(me: Tank) -> int:
    """Scan without moving. In the scan handler, a new scan event restarts the handler."""
    me.wants_scan = True
    if frame_at(me, me.depth - 1).event.kind != SCAN:
        return execute(me)
    me.interruptible = True
    return _block(me, RESCAN)


@inline
def stop(me: Tank) -> int:
    """Stop and save all motion. A round begins as stopped, so the first `stop` saves nothing."""
    if not me.stopped:
        me.stopped_orders[0], me.stopped_orders[1] = me.distance_left, me.body_left
        me.stopped_orders[2], me.stopped_orders[3] = me.gun_left, me.radar_left
    me.stopped = True
    me.distance_left = me.body_left = me.gun_left = me.radar_left = 0.0
    return execute(me)


@inline
def resume(me: Tank) -> int:
    """Resume the motion that `stop` saved."""
    if me.stopped:
        me.stopped = False
        orders.set_drive(me, me.stopped_orders[0])
        orders.set_turn(me, me.stopped_orders[1])
        me.gun_left, me.radar_left = me.stopped_orders[2], me.stopped_orders[3]
    return execute(me)


@inline
def is_over(me: Tank, wait: int) -> bool:
    """Return whether a blocking call has finished, given that at least one tick has passed."""
    if wait == DRIVE:
        return me.distance_left == 0
    if wait == TURN or wait == TURN_CONDITION:  # noqa: SIM109 (a tuple is slower in Numba)
        return me.body_left == 0
    if wait == TURN_GUN:
        return me.gun_left == 0
    return wait != TURN_RADAR or me.radar_left == 0
