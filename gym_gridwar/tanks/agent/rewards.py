"""The reward functions, each written as the episode's return so far.

See docs/environments/tanks.md.
"""

import math

from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.agent.sensors import STALE_AFTER, polar
from gym_gridwar.tanks.constants import DAMAGE_PER_RAM_POINT, START_ENERGY, Outcome
from gym_gridwar.tanks.geometry import unit_vector
from gym_gridwar.tanks.options import REWARDS
from gym_gridwar.tanks.state import Arena, Tally, Tank, contact_of, tally_of, tank_at

_DAMAGE, _ENERGY, _SCORE, _WIN, _VICTORY, _MARGIN, SHARE = range(len(REWARDS))
_REWARD_PER_DAMAGE, _WIN_BONUS = 0.01, 0.5
_VICTORY_REWARD, _DAMAGE_POTENTIAL, _AIM_POTENTIAL = 10.0, 8.0, 1.0
_POINTS_PER_REWARD = 100.0
_USUAL_POINTS = 200.0  # About what a round awards for each opponent, to all the tanks together.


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
    if reward == SHARE:
        return _share_return(arena, me)
    total = 1.0 if won else -1.0 if outcome == Outcome.LOSS else 0.0
    if reward == _ENERGY:
        opponents_energy = 0.0
        for seat in range(arena.tank_count):
            opponents_energy += energy_of(tank_at(arena, seat)) if seat != me.seat else 0.0
        total += (me.opponents * energy_of(me) - opponents_energy) / (me.opponents * START_ENERGY)
    return total


@noinline
def _share_return(arena: Arena, me: Tank) -> float:
    """Return what the episode adds to (finished episodes) x (the share of the battle's points).

    Until the episode ends, a linear estimate of that value rewards each point as it is scored.
    Call this only once for the end of an episode, because that updates the tally.
    """
    tally, even_share = tally_of(arena, me.seat), 1 / arena.tank_count
    own_points = score_of(me)
    all_points = own_points + others_score(arena, me)
    if me.status.outcome == Outcome.RUNNING:
        # One imaginary round, with even shares, steadies the estimate early in a battle.
        imaginary = _USUAL_POINTS * me.opponents
        earlier = tally.all_points + imaginary
        share = (tally.own_points + even_share * imaginary) / earlier
        return share + (own_points - share * all_points) * (tally.episodes + 1) / earlier
    before = tally.episodes * _share_so_far(tally, even_share)
    tally.episodes += 1
    tally.own_points += own_points
    tally.all_points += all_points
    return tally.episodes * _share_so_far(tally, even_share) - before


@inline
def _share_so_far(tally: Tally, even_share: float) -> float:
    return tally.own_points / tally.all_points if tally.all_points else even_share


@noinline
def clear_tallies(arena: Arena) -> None:
    for seat in range(arena.tank_count):
        tally = tally_of(arena, seat)
        tally.episodes, tally.own_points, tally.all_points = 0, 0.0, 0.0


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
