"""The reward functions, each written as the episode's return so far.

See docs/environments/tanks.md.
"""

import math

from gym_gridwar.compiled.jit import inline
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.agent.sensors import STALE_AFTER, polar
from gym_gridwar.tanks.constants import DAMAGE_PER_RAM_POINT, START_ENERGY, Outcome
from gym_gridwar.tanks.geometry import unit_vector
from gym_gridwar.tanks.options import REWARDS
from gym_gridwar.tanks.state import Arena, Tank, contact_of, tank_at

_DAMAGE, _ENERGY, _SCORE, _WIN, _VICTORY, _MARGIN = range(len(REWARDS))
_REWARD_PER_DAMAGE, _WIN_BONUS = 0.01, 0.5
_VICTORY_REWARD, _DAMAGE_POTENTIAL, _AIM_POTENTIAL = 10.0, 8.0, 1.0
_POINTS_PER_REWARD = 100.0


@inline
def return_so_far(arena: Arena, me: Tank, reward: int) -> float:
    if reward == _SCORE:
        return score_of(me)
    outcome = me.status.outcome
    won = outcome == Outcome.WIN
    if reward == _DAMAGE:
        return _REWARD_PER_DAMAGE * _damage_dealt(me) + (_WIN_BONUS if won else 0.0)
    if reward == _VICTORY:
        return _shaping_potential(me) if outcome == Outcome.RUNNING else _VICTORY_REWARD * won
    if reward == _MARGIN:
        return (score_of(me) - others_score(arena, me) / me.opponents) / _POINTS_PER_REWARD
    total = 1.0 if won else -1.0 if outcome == Outcome.LOSS else 0.0
    if reward == _ENERGY:
        opponents_energy = 0.0
        for seat in range(arena.tank_count):
            opponents_energy += energy_of(tank_at(arena, seat)) if seat != me.seat else 0.0
        total += (me.opponents * energy_of(me) - opponents_energy) / (me.opponents * START_ENERGY)
    return total


@inline
def _damage_dealt(me: Tank) -> float:
    rammed = me.scores[constants.RAM_POINTS] * DAMAGE_PER_RAM_POINT
    return float(me.scores[constants.BULLET_DAMAGE] + rammed)


@inline
def _shaping_potential(me: Tank) -> float:
    """Return the shaping potential of "victory". The end of an episode takes it back."""
    potential = _DAMAGE_POTENTIAL * min(_damage_dealt(me) / (START_ENERGY * me.opponents), 1.0)
    if me.senses.target == constants.NOBODY:
        return potential
    target = contact_of(me, me.senses.target)
    _, east, north = polar(target.x - me.x, target.y - me.y)
    gun_east, gun_north = unit_vector(me.gun)
    # Unlike the cosine, the chord between the two directions still changes near a perfect aim.
    aim_error = math.sqrt((east - gun_east) ** 2 + (north - gun_north) ** 2) / 2
    freshness = max(1 - (me.time - target.time) / STALE_AFTER, 0.0)
    return potential + _AIM_POTENTIAL * freshness * (1 - aim_error)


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
