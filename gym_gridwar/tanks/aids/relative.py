"""Orders from an action that is relative to the enemy."""

import math

from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array
from gym_gridwar.tanks.aids.wave_tracker import WaveTracker, wave_tracker_of
from gym_gridwar.tanks.combat import tactics, waves
from gym_gridwar.tanks.constants import MIN_POWER
from gym_gridwar.tanks.geometry import relative_angle, unit_vector
from gym_gridwar.tanks.java_math import direction
from gym_gridwar.tanks.physics.energy import bullet_speed
from gym_gridwar.tanks.programs import orders
from gym_gridwar.tanks.state import Tank

AIM_TOLERANCE = 12.0  # In field units, at the enemy's distance.
RESERVE = 0.1  # The energy that is never fired, since a tank with no energy is disabled.


@noinline
def give_relative_orders(me: Tank, action: Array) -> None:
    """Give orders for an action of orbit direction, retreat angle, GuessFactor and power."""
    tracker = wave_tracker_of(me)
    if not tactics.control_radar(me, tracker.enemy):
        orders.set_drive(me, 0.0)
        return
    orientation = int(action[0])
    bearing = direction(tracker.enemy.x - me.x, tracker.enemy.y - me.y)  # An absolute bearing.
    if orientation:
        course = bearing + math.pi + orientation * (math.pi / 2 - action[1])
        tactics.drive_along(me, tactics.wall_smooth(me, me.x, me.y, course, orientation), 100.0)
    else:
        tactics.drive_along(me, bearing + math.pi / 2, 0.0)
    _control_gun(me, tracker, bearing, action[2], min(action[3], me.energy - RESERVE))


@inline
def _control_gun(me: Tank, tracker: WaveTracker, bearing: float, aim: float, power: float) -> None:
    """Fire if on target, and aim one tick ahead, since a bullet leaves before the gun turns."""
    enemy, fires = tracker.enemy, power >= MIN_POWER
    tracker.power = power if fires else tracker.power
    escape_angle = waves.max_escape_angle(bullet_speed(tracker.power))
    lead = aim * math.copysign(escape_angle, tracker.gunner.side)
    is_on_target = abs(relative_angle(bearing + lead - me.gun)) * enemy.distance < AIM_TOLERANCE
    if fires and is_on_target and me.time - enemy.time <= 1:
        orders.set_fire(me, power)
        me.senses.in_flight += me.shot != 0
    east, north = unit_vector(enemy.heading)
    east = enemy.x + enemy.velocity * east - me.x - me.velocity * me.body_east
    north = enemy.y + enemy.velocity * north - me.y - me.velocity * me.body_north
    orders.set_turn_gun(me, relative_angle(direction(east, north) + lead - me.gun))
