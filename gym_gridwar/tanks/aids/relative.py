"""Orders from an action that is relative to the foe."""

import math

from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array
from gym_gridwar.tanks.aids.lookout import Lookout, lookout_of
from gym_gridwar.tanks.combat import tactics, waves
from gym_gridwar.tanks.constants import MIN_POWER
from gym_gridwar.tanks.geometry import relative_angle, unit_vector
from gym_gridwar.tanks.java_math import direction
from gym_gridwar.tanks.physics.energy import bullet_speed
from gym_gridwar.tanks.programs import orders
from gym_gridwar.tanks.state import Tank

AIM_TOLERANCE = 12.0  # At the foe's distance.
RESERVE = 0.1  # A tank with no energy is disabled.


@noinline
def give_relative_orders(me: Tank, action: Array) -> None:
    """`action` has the way round the foe, the retreat from it, the GuessFactor and the power."""
    own = lookout_of(me)
    if not tactics.work_radar(me, own.foe):
        orders.set_drive(me, 0.0)
        return
    way, toward = int(action[0]), direction(own.foe.x - me.x, own.foe.y - me.y)
    if way:
        course = toward + math.pi + way * (math.pi / 2 - action[1])
        tactics.head_for(me, tactics.clear_of_walls(me, me.x, me.y, course, way), 100.0)
    else:
        tactics.head_for(me, toward + math.pi / 2, 0.0)
    _work_gun(me, own, toward, action[2], min(action[3], me.energy - RESERVE))


@inline
def _work_gun(me: Tank, own: Lookout, toward: float, factor: float, power: float) -> None:
    """A shot leaves before the gun turns. So it fires once it is there, and aims a tick ahead."""
    foe, fires = own.foe, power >= MIN_POWER
    own.power = power if fires else own.power
    lead = factor * math.copysign(waves.escape_angle(bullet_speed(own.power)), own.gunner.side)
    is_there = abs(relative_angle(toward + lead - me.gun)) * foe.distance < AIM_TOLERANCE
    if fires and is_there and me.time - foe.time <= 1:
        orders.set_fire(me, power)
        me.senses.in_flight += me.shot != 0
    east, north = unit_vector(foe.heading)
    east = foe.x + foe.velocity * east - me.x - me.velocity * me.body_east
    north = foe.y + foe.velocity * north - me.y - me.velocity * me.body_north
    orders.set_turn_gun(me, relative_angle(direction(east, north) + lead - me.gun))
