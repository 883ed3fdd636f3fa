"""What a tank can work out about a shot that it cannot see: the shooter's energy falls."""

from gym_gridwar.compiled.jit import inline
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.physics.energy import bullet_damage, bullet_reward
from gym_gridwar.tanks.state import Event

_ROUNDING = 1e-6


@inline
def known_energy_change(event: Event) -> float:
    """What a hit or a ram has done to the other tank's energy."""
    if event.kind == constants.BULLET_HIT:
        return -bullet_damage(event.power)
    if event.kind == constants.HIT_BY_BULLET:
        return bullet_reward(event.power)
    return -constants.RAM_DAMAGE if event.kind == constants.HIT_ROBOT else 0.0


@inline
def is_shot(drop: float) -> bool:
    return constants.MIN_POWER - _ROUNDING <= drop <= constants.MAX_POWER + _ROUNDING
