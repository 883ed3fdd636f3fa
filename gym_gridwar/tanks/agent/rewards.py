"""The rewards, each as a return so far. docs/tanks.md describes them."""

from gym_gridwar.compiled.jit import inline
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.constants import Outcome
from gym_gridwar.tanks.physics.collisions import DAMAGE_PER_RAM_POINT
from gym_gridwar.tanks.state import Arena, Tank, tank_at

REWARDS = ("damage", "energy", "score", "win")
_DAMAGE, _ENERGY, _SCORE, _WIN = range(len(REWARDS))
_PAY_PER_DAMAGE, _PAY_FOR_WINNING = 0.01, 0.5


@inline
def merit_of(arena: Arena, me: Tank, reward: int) -> float:
    if reward == _SCORE:
        return score_of(me)
    outcome = me.status.outcome
    if reward == _DAMAGE:
        rammed = me.scores[constants.RAM_POINTS] * DAMAGE_PER_RAM_POINT
        dealt: float = me.scores[constants.BULLET_DAMAGE] + rammed
        return _PAY_PER_DAMAGE * dealt + (_PAY_FOR_WINNING if outcome == Outcome.WIN else 0.0)
    merit = 1.0 if outcome == Outcome.WIN else -1.0 if outcome == Outcome.LOSS else 0.0
    if reward == _ENERGY:
        theirs = 0.0
        for seat in range(arena.tank_count):
            theirs += energy_of(tank_at(arena, seat)) if seat != me.seat else 0.0
        merit += (me.opponents * energy_of(me) - theirs) / (me.opponents * constants.START_ENERGY)
    return merit


@inline
def energy_of(tank: Tank) -> float:
    return tank.energy if tank.alive else 0.0


@inline
def score_of(tank: Tank) -> float:
    total = 0.0
    for part in range(len(tank.scores)):
        total += tank.scores[part]
    return total
