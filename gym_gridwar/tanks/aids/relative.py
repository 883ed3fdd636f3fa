"""`actions="relative"`, and the observation of the tank's orbit that goes with these actions."""

import math

from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array
from gym_gridwar.tanks.agent.sensors import write_clipped
from gym_gridwar.tanks.combat import tactics, waves
from gym_gridwar.tanks.constants import MAX_SPEED, MIN_POWER
from gym_gridwar.tanks.geometry import relative_angle, unit_vector
from gym_gridwar.tanks.java_math import direction
from gym_gridwar.tanks.physics.energy import bullet_speed
from gym_gridwar.tanks.programs import orders
from gym_gridwar.tanks.state import Tank

FIRST_POWER = 2.0  # A tank aims for this power until it has chosen one.
AIM_TOLERANCE = 12.0  # In field units, at the enemy's distance.
RESERVE = 0.1  # The energy that is never fired, since a tank with no energy is disabled.


@noinline
def give_orders(me: Tank, action: Array, enemy: tactics.Enemy, side: float, power: float) -> float:
    """Give orders for an action of orbit direction, retreat angle, GuessFactor and power.

    `side` has the sign of the enemy's lateral velocity. If the action holds fire, the gun aims for
    a bullet of `power`. Return the power that it has aimed for.
    """
    if not tactics.control_radar(me, enemy):
        orders.set_drive(me, 0.0)
        return power
    orientation = int(action[0])
    bearing = direction(enemy.x - me.x, enemy.y - me.y)  # An absolute bearing.
    if orientation:
        course = bearing + math.pi + orientation * (math.pi / 2 - action[1])
        tactics.drive_along(me, tactics.wall_smooth(me, me.x, me.y, course, orientation), 100.0)
    else:
        tactics.drive_along(me, bearing + math.pi / 2, 0.0)

    chosen_power = min(action[3], me.energy - RESERVE)
    fires = chosen_power >= MIN_POWER
    power = chosen_power if fires else power
    lead = action[2] * math.copysign(waves.max_escape_angle(bullet_speed(power)), side)
    is_on_target = abs(relative_angle(bearing + lead - me.gun)) * enemy.distance < AIM_TOLERANCE
    if fires and is_on_target and me.time - enemy.time <= 1:
        orders.set_fire(me, power)
        me.senses.in_flight += me.shot != 0
    _turn_gun(me, enemy, lead)
    return power


@inline
def _turn_gun(me: Tank, enemy: tactics.Enemy, lead: float) -> None:
    """Aim one tick ahead, since a bullet leaves before the gun turns."""
    east, north = unit_vector(enemy.heading)
    east = enemy.x + enemy.velocity * east - me.x - me.velocity * me.body_east
    north = enemy.y + enemy.velocity * north - me.y - me.velocity * me.body_north
    orders.set_turn_gun(me, relative_angle(direction(east, north) + lead - me.gun))


@noinline
def write_orbit(me: Tank, enemy: tactics.Enemy, out: Array, start: int) -> None:
    outward = direction(me.x - enemy.x, me.y - enemy.y)
    across, away = unit_vector(me.body - outward)
    speed = me.velocity / MAX_SPEED
    nearness = 100 / max(math.hypot(me.x - enemy.x, me.y - enemy.y), 100.0)
    walls = _wall_deflection(me, outward, -1), _wall_deflection(me, outward, 1)
    write_clipped(out, start, (speed * across, speed * away, *walls, nearness))


@inline
def _wall_deflection(me: Tank, outward: float, orientation: int) -> float:
    course = outward + orientation * math.pi / 2
    smoothed = tactics.wall_smooth(me, me.x, me.y, course, orientation)
    return abs(relative_angle(smoothed - course)) / 2
