"""The three aims and the five rules for a bullet's power."""

import math

from baselines.evolution import observation as at
from baselines.evolution.genomes.state import GenomeState, Piece
from baselines.evolution.observation import angle_of, read, read_pair, read_position, turned_by
from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.records import Array
from gym_gridwar.tanks.agent.sensors import FULL_ENERGY, turned_from
from gym_gridwar.tanks.constants import HALF_SIDE, MAX_POWER, MIN_POWER
from gym_gridwar.tanks.geometry import clamp
from gym_gridwar.tanks.physics.energy import bullet_speed

CONSTANT, LINEAR, COMPLEX_LINEAR = range(3)
DISTANCE_BASED, LIGHT_FAST, POWERFUL_SLOW, MEDIUM, HIT_RATE_BASED = range(5)

_RULES = HIT_RATE_BASED + 1  # Saved states hold aim plans that depend on this number.
_LIGHT, _MEDIUM = 0.5, 1.5
_FULL_POWER_WITHIN, _OUT_OF_RANGE = 100.0, 400.0
_MIN_HIT_RATE = 0.2
_TICKS_TO_AIM = 6
_OLDEST_SCAN = 8.5  # A spinning radar comes round in 8 ticks.


def make_shoot(bullet_power: Piece, aim_point: Piece) -> Piece:
    @inline
    def shoot(state: GenomeState, obs: Array, aim: int, rule: int) -> tuple[float, float]:
        """Return the gun's turn, and the power to fire with or 0."""
        first = at.OWN_BULLETS
        hit, parried, missed = obs[first], obs[first + 1], obs[first + 2]
        state.hits += hit != 0
        state.bullets_ended += (hit != 0) + (parried != 0) + (missed != 0)
        # Behaviours that keep taking the gun from each other never get a shot off.
        plan = aim * _RULES + rule if rule < _RULES else -100 * rule - aim
        state.aiming_ticks = state.aiming_ticks + 1 if plan == state.aim_plan else 1
        state.aim_plan, target = plan, state.target
        if not target.known:
            return 0.0, 0.0

        power = bullet_power(state, obs, rule)
        right, ahead = aim_point(state, obs, aim, bullet_speed(power))
        across, along = turned_from(right, ahead, *read_pair(obs, at.GUN))
        ready = (state.aiming_ticks >= _TICKS_TO_AIM) & (target.age < _OLDEST_SCAN)
        on_target = (abs(across) < HALF_SIDE) & (along > 0)
        affordable = read(obs, at.ENERGY) * FULL_ENERGY > power + MIN_POWER
        turn = angle_of(across / math.sqrt(across**2 + along**2 + 1e-12), along)
        return turn, power if ready & on_target & affordable & (power >= MIN_POWER) else 0.0

    return shoot


@inline
def bullet_power(state: GenomeState, obs: Array, rule: int) -> float:
    if rule == DISTANCE_BASED:
        nearness = (_OUT_OF_RANGE - state.target.distance) / (_OUT_OF_RANGE - _FULL_POWER_WITHIN)
        return MAX_POWER * clamp(nearness, 0.0, 1.0)
    if rule == HIT_RATE_BASED:
        rate = (state.hits + 1) / (state.bullets_ended + 2)
        return MAX_POWER * rate if rate >= _MIN_HIT_RATE else 0.0
    return _LIGHT if rule == LIGHT_FAST else MAX_POWER if rule == POWERFUL_SLOW else _MEDIUM


@inline
def aim_point(state: GenomeState, obs: Array, aim: int, speed: float) -> tuple[float, float]:
    """Return the point to aim at, relative to this tank and in its body's frame."""
    target = state.target
    right, ahead = target.distance * target.right, target.distance * target.ahead
    if aim == CONSTANT:
        return right, ahead
    step_right, step_ahead = turned_by(target.across, target.away, target.right, target.ahead)
    right, ahead = right + target.age * step_right, ahead + target.age * step_ahead
    if aim == LINEAR:
        ticks = target.distance / speed
        return right + ticks * step_right, ahead + ticks * step_ahead
    # Solve the quadratic for the time at which the bullet meets the target.
    margin = speed**2 - step_right**2 - step_ahead**2
    receding = right * step_right + ahead * step_ahead
    ticks = (receding + math.sqrt(receding**2 + margin * (right**2 + ahead**2))) / margin
    return _in_field(state, obs, right + ticks * step_right, ahead + ticks * step_ahead)


shoot = make_shoot(bullet_power, aim_point)


@inline
def _in_field(state: GenomeState, obs: Array, right: float, ahead: float) -> tuple[float, float]:
    x, y = read_position(state, obs)
    east, north = turned_by(right, ahead, *read_pair(obs, at.HEADING))
    east = clamp(east, HALF_SIDE - x, state.width - HALF_SIDE - x)
    north = clamp(north, HALF_SIDE - y, state.height - HALF_SIDE - y)
    return turned_from(east, north, *read_pair(obs, at.HEADING))
