"""Robocode's setters. Each one replaces a remaining distance, angle or limit, and takes no time."""

from gym_gridwar.compiled.hints import rarely
from gym_gridwar.compiled.jit import inline
from gym_gridwar.tanks.constants import MAX_BODY_TURN, MAX_POWER, MAX_SPEED, MIN_POWER
from gym_gridwar.tanks.geometry import absolute_angle, clamp
from gym_gridwar.tanks.state import Tank

_FAR = 1e300  # This stands for infinity, but is safe to subtract from.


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
    # Robocode's aim assist helps a plain Robot that fires on a fresh scan with radar and gun
    # aligned.
    fresh_scan = not me.advanced and me.assist_time == me.time
    if fresh_scan and me.radar_was_on_gun and me.gun == me.radar:
        me.shot_heading = absolute_angle(me.body + me.assist_bearing)
