"""A robot's orders: Robocode's setters, which take no time, and its blocking calls.

A routine is a function of its step number. A step makes at most one blocking call, and returns the
step to run after that call: `NEXT`, `DONE`, or a step's number. Blocking calls return `NEXT`.
"""

from gym_gridwar.compiled.hints import rarely
from gym_gridwar.compiled.jit import inline
from gym_gridwar.tanks.constants import MAX_BODY_TURN, MAX_POWER, MAX_SPEED, MIN_POWER, SCAN
from gym_gridwar.tanks.geometry import absolute_angle, clamp
from gym_gridwar.tanks.state import Tank, frame_at

_FAR = 1e300  # This stands for infinity, but is safe to subtract from.

NEXT, DONE = -1, -2
NOTHING, ONE_TICK, DRIVE, TURN, TURN_GUN, TURN_RADAR, RESCAN, TURN_CONDITION = range(8)


@inline
def _finite(amount: float) -> float:
    """Return a finite amount. NaN becomes 0, so that it cannot spread through the state."""
    if rarely(not abs(amount) <= _FAR):
        return clamp(amount, -_FAR, _FAR) if amount == amount else 0.0
    return amount


@inline
def set_drive(me: Tank, distance: float) -> None:
    """Begin to drive `distance` ahead, or back if it is negative."""
    if me.energy != me.shot:  # A tank with no energy left after its shot cannot drive or turn.
        me.distance_left = _finite(distance)


@inline
def set_turn(me: Tank, angle: float) -> None:
    """Begin to turn the body clockwise by `angle`, in radians."""
    if me.energy != me.shot:
        me.body_left = _finite(angle)


@inline
def set_turn_gun(me: Tank, angle: float) -> None:
    """Begin to turn the gun clockwise by `angle`, in radians."""
    me.gun_left = _finite(angle)


@inline
def set_turn_radar(me: Tank, angle: float) -> None:
    """Begin to turn the radar clockwise by `angle`, in radians."""
    me.radar_left = _finite(angle)


@inline
def set_max_velocity(me: Tank, limit: float) -> None:
    """Limit the speed to `limit`, which is at most 8 units a tick."""
    me.max_velocity = min(abs(_finite(limit)), MAX_SPEED)


@inline
def set_max_turn(me: Tank, limit: float) -> None:
    """Limit the body's turn rate to `limit`, in radians a tick."""
    me.max_turn = min(abs(_finite(limit)), MAX_BODY_TURN)


@inline
def set_adjust(me: Tank, gun_for_body: bool, radar_for_gun: bool, radar_for_body: bool) -> None:
    """Choose which parts keep their heading when the part that carries them turns.

    With `gun_for_body`, the gun keeps its heading when the body turns. `radar_for_gun` and
    `radar_for_body` do the same for the radar.
    """
    me.gun_for_body, me.radar_for_gun = gun_for_body, radar_for_gun
    me.radar_for_body = radar_for_body


@inline
def set_fire(me: Tank, power: float) -> None:
    """Fire with `power` in the next tick, unless the gun is hot or there is no energy."""
    if me.heat != 0 or me.shot != 0 or power != power:
        return
    me.shot, me.shot_heading = min(me.energy, clamp(power, MIN_POWER, MAX_POWER)), me.gun
    # Robocode assists the aim of a plain Robot that fires on a fresh scan with its radar aligned.
    fresh_scan = not me.advanced and me.assist_time == me.time
    if fresh_scan and me.radar_was_on_gun and me.gun == me.radar:
        me.shot_heading = absolute_angle(me.body + me.assist_bearing)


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
    set_drive(me, distance)
    return _block(me, DRIVE)


@inline
def turn(me: Tank, angle: float) -> int:
    """Turn the body clockwise by `angle`, in radians, and wait until that is done."""
    set_turn(me, angle)
    return _block(me, TURN)


@inline
def turn_by_condition(me: Tank, angle: float) -> int:
    """Turn and wait as Robocode's `waitFor` does, which scans once when the turn is done."""
    set_turn(me, angle)
    me.awaits_turn = True
    return _block(me, TURN_CONDITION)


@inline
def turn_gun(me: Tank, angle: float) -> int:
    """Turn the gun clockwise by `angle`, in radians, and wait until that is done."""
    set_turn_gun(me, angle)
    return _block(me, TURN_GUN)


@inline
def turn_radar(me: Tank, angle: float) -> int:
    """Turn the radar clockwise by `angle`, in radians, and wait until that is done."""
    set_turn_radar(me, angle)
    return _block(me, TURN_RADAR)


@inline
def fire(me: Tank, power: float) -> int:
    """Fire with a `power` from 0.1 to 3. It takes a tick even if the gun is hot."""
    set_fire(me, power)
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
        set_drive(me, me.stopped_orders[0])
        set_turn(me, me.stopped_orders[1])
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
