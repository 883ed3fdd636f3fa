"""The three aims and the five rules for a bullet's power."""

import math

from baselines.evolution.genomes import state as at
from baselines.evolution.genomes.state import (
    Mind,
    Piece,
    angle_of,
    pair,
    place_of,
    reading,
    turned_by,
)
from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.records import Array
from gym_gridwar.tanks.agent.sensors import FULL_ENERGY, turned_from
from gym_gridwar.tanks.constants import HALF_SIDE, MAX_POWER, MIN_POWER
from gym_gridwar.tanks.geometry import clamp
from gym_gridwar.tanks.physics.energy import bullet_speed

CONSTANT, LINEAR, COMPLEX_LINEAR = range(3)
DISTANCE_BASED, LIGHT_FAST, POWERFUL_SLOW, MEDIUM, HIT_RATE_BASED = range(5)

_RULES = HIT_RATE_BASED + 1  # Saved states hold the plans that these give.
_LIGHT, _MEDIUM = 0.5, 1.5
_FULL_POWER_WITHIN, _OUT_OF_RANGE = 100.0, 400.0
_HOPELESS_RATE = 0.2
_TICKS_TO_AIM = 6
_OLDEST_SCAN = 8.5  # A spinning radar comes round in 8 ticks.


def shooting_with(power_by: Piece, aim_point: Piece) -> Piece:
    @inline
    def shoot(mind: Mind, seen: Array, aim: int, rule: int) -> tuple[float, float]:
        """The gun's turn, and the power to fire, or 0."""
        hit, parried, missed = (
            seen[at.OWN_BULLETS],
            seen[at.OWN_BULLETS + 1],
            seen[at.OWN_BULLETS + 2],
        )
        mind.hits += hit != 0
        mind.results += (hit != 0) + (parried != 0) + (missed != 0)
        # Behaviours that keep taking the gun from each other never get a shot off.
        plan = aim * _RULES + rule if rule < _RULES else -100 * rule - aim
        mind.aiming_ticks = mind.aiming_ticks + 1 if plan == mind.aim_plan else 1
        mind.aim_plan, target = plan, mind.target
        if not target.known:
            return 0.0, 0.0

        power = power_by(mind, seen, rule)
        right, ahead = aim_point(mind, seen, aim, bullet_speed(power))
        aside, along = turned_from(right, ahead, *pair(seen, at.GUN))
        ready = (mind.aiming_ticks >= _TICKS_TO_AIM) & (target.age < _OLDEST_SCAN)
        on_target = (abs(aside) < HALF_SIDE) & (along > 0)
        affordable = reading(seen, at.ENERGY) * FULL_ENERGY > power + MIN_POWER
        turn = angle_of(aside / math.sqrt(aside**2 + along**2 + 1e-12), along)
        return turn, power if ready & on_target & affordable & (power >= MIN_POWER) else 0.0

    return shoot


@inline
def power_by(mind: Mind, seen: Array, rule: int) -> float:
    if rule == DISTANCE_BASED:
        nearness = (_OUT_OF_RANGE - mind.target.distance) / (_OUT_OF_RANGE - _FULL_POWER_WITHIN)
        return MAX_POWER * clamp(nearness, 0.0, 1.0)
    if rule == HIT_RATE_BASED:
        rate = (mind.hits + 1) / (mind.results + 2)
        return MAX_POWER * rate if rate >= _HOPELESS_RATE else 0.0
    return _LIGHT if rule == LIGHT_FAST else MAX_POWER if rule == POWERFUL_SLOW else _MEDIUM


@inline
def aim_point(mind: Mind, seen: Array, aim: int, speed: float) -> tuple[float, float]:
    """From here, in the body's frame."""
    target = mind.target
    right, ahead = target.distance * target.right, target.distance * target.ahead
    if aim == CONSTANT:
        return right, ahead
    step_right, step_ahead = turned_by(target.across, target.away, target.right, target.ahead)
    right, ahead = right + target.age * step_right, ahead + target.age * step_ahead
    if aim == LINEAR:
        ticks = target.distance / speed
        return right + ticks * step_right, ahead + ticks * step_ahead
    # When the bullet has flown as far as the target is then away: a quadratic.
    edge = speed**2 - step_right**2 - step_ahead**2
    receding = right * step_right + ahead * step_ahead
    ticks = (receding + math.sqrt(receding**2 + edge * (right**2 + ahead**2))) / edge
    return _inside_walls(mind, seen, right + ticks * step_right, ahead + ticks * step_ahead)


shoot = shooting_with(power_by, aim_point)


@inline
def _inside_walls(mind: Mind, seen: Array, right: float, ahead: float) -> tuple[float, float]:
    x, y = place_of(mind, seen)
    east, north = turned_by(right, ahead, *pair(seen, at.HEADING))
    east = clamp(east, HALF_SIDE - x, mind.width - HALF_SIDE - x)
    north = clamp(north, HALF_SIDE - y, mind.height - HALF_SIDE - y)
    return turned_from(east, north, *pair(seen, at.HEADING))
