"""The rewards, each as a return so far. docs/tanks.md describes them."""

import math

from gym_gridwar.compiled.jit import inline
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.agent.sensors import STALE_AFTER, polar
from gym_gridwar.tanks.constants import Outcome
from gym_gridwar.tanks.geometry import unit_vector
from gym_gridwar.tanks.options import REWARDS
from gym_gridwar.tanks.physics.collisions import DAMAGE_PER_RAM_POINT
from gym_gridwar.tanks.state import Arena, Tank, contact_of, tank_at

_DAMAGE, _ENERGY, _SCORE, _WIN, _VICTORY, _MARGIN = range(len(REWARDS))
_PAY_PER_DAMAGE, _PAY_FOR_WINNING = 0.01, 0.5
_VICTORY_PAY, _ADVANCE_FOR_DAMAGE, _ADVANCE_FOR_AIM = 10.0, 8.0, 1.0
_POINTS_PER_PAY = 100.0


@inline
def merit_of(arena: Arena, me: Tank, reward: int) -> float:
    if reward == _SCORE:
        return score_of(me)
    outcome = me.status.outcome
    if reward == _DAMAGE:
        return _PAY_PER_DAMAGE * _dealt(me) + (_PAY_FOR_WINNING if outcome == Outcome.WIN else 0.0)
    if reward == _VICTORY:
        return (
            _advance(me) if outcome == Outcome.RUNNING else _VICTORY_PAY * (outcome == Outcome.WIN)
        )
    if reward == _MARGIN:
        return (score_of(me) - others_score(arena, me) / me.opponents) / _POINTS_PER_PAY
    merit = 1.0 if outcome == Outcome.WIN else -1.0 if outcome == Outcome.LOSS else 0.0
    if reward == _ENERGY:
        theirs = 0.0
        for seat in range(arena.tank_count):
            theirs += energy_of(tank_at(arena, seat)) if seat != me.seat else 0.0
        merit += (me.opponents * energy_of(me) - theirs) / (me.opponents * constants.START_ENERGY)
    return merit


@inline
def _dealt(me: Tank) -> float:
    rammed = me.scores[constants.RAM_POINTS] * DAMAGE_PER_RAM_POINT
    return float(me.scores[constants.BULLET_DAMAGE] + rammed)


@inline
def _advance(me: Tank) -> float:
    """On the pay for a victory. Any other ending takes it back, so it guides and cannot be kept."""
    paid = _ADVANCE_FOR_DAMAGE * min(_dealt(me) / (constants.START_ENERGY * me.opponents), 1.0)
    if me.senses.target == constants.NOBODY:
        return paid
    target = contact_of(me, me.senses.target)
    _, east, north = polar(target.x - me.x, target.y - me.y)
    gun_east, gun_north = unit_vector(me.gun)
    # The chord between the two directions, unlike their cosine, still changes near a perfect aim.
    off = math.sqrt((east - gun_east) ** 2 + (north - gun_north) ** 2) / 2
    freshness = max(1 - (me.time - target.time) / STALE_AFTER, 0.0)
    return paid + _ADVANCE_FOR_AIM * freshness * (1 - off)


@inline
def others_score(arena: Arena, me: Tank) -> float:
    total = 0.0
    for seat in range(arena.tank_count):
        total += score_of(tank_at(arena, seat)) if seat != me.seat else 0.0
    return total


@inline
def energy_of(tank: Tank) -> float:
    return tank.energy if tank.alive else 0.0


@inline
def score_of(tank: Tank) -> float:
    total = 0.0
    for part in range(len(tank.scores)):
        total += tank.scores[part]
    return total
