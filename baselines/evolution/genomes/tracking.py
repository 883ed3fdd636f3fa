"""The four target choices and the three radars."""

import math

from baselines.evolution import observation as at
from baselines.evolution.genomes.state import GenomeState
from baselines.evolution.observation import angle_of, read, read_pair, turned_by
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array
from gym_gridwar.tanks.agent.sensors import SENSOR_SIZE, STALE_AFTER, turned_from
from gym_gridwar.tanks.agent.views import CONTACT_SIZE
from gym_gridwar.tanks.constants import DEGREE, MAX_RADAR_TURN, MAX_SPEED, NOBODY, RADAR_RANGE

WEAK_ROBOT, FOCUS_ATTACK, DEFENSE, NEAREST_ROBOT = range(4)
ALWAYS_TURN, TARGET_FOCUS, SCOPE_FOCUS = range(3)

# Offsets within a row of the contacts. The sensors' target begins with the same five values.
AGE, DISTANCE, BEARING, _MOTION, ENERGY = 1, 2, 3, 5, 7

_FOCUS_OVERSHOOT = 6 * DEGREE
_SCOPE = 50 * DEGREE  # The radar sweeps this far to each side of the target.
_LOST_AFTER = 4.5  # The target is lost after this many ticks without a scan.


@inline
def contact_start(row: int) -> int:
    return SENSOR_SIZE + row * CONTACT_SIZE


@inline
def choose_target(state: GenomeState, obs: Array, choice: int) -> None:
    """Set `state.target`. Without contacts there is no choice, so it is the tank last scanned."""
    if state.contacts > 1:
        _choose_contact(state, obs, choice)
    read_target(state, obs)


@inline
def read_target(state: GenomeState, obs: Array) -> None:
    start, motion = at.SCAN_AGE, at.TARGET_MOTION
    if state.chosen != NOBODY:
        start, motion = contact_start(state.chosen), contact_start(state.chosen) + _MOTION
    target = state.target
    target.known, target.age = obs[start] != 0, read(obs, start + AGE) * STALE_AFTER
    target.distance = read(obs, start + DISTANCE) * RADAR_RANGE
    target.right, target.ahead = read_pair(obs, start + BEARING)
    across, away = read_pair(obs, motion)
    target.across, target.away = across * MAX_SPEED, away * MAX_SPEED


@noinline
def _choose_contact(state: GenomeState, obs: Array, choice: int) -> None:
    for event in (at.HIT_BY_BULLET, at.HIT_ROBOT):
        if obs[event]:
            state.attacker = _nearest_in_bearing(state, obs, event + 1)
    preferred = state.attacker if choice == DEFENSE else NOBODY
    if choice == FOCUS_ATTACK:
        preferred = state.chosen
    if preferred != NOBODY and obs[contact_start(preferred)]:
        state.chosen = preferred
        return
    state.chosen, best_rank = NOBODY, (math.inf, math.inf)
    for row in range(state.contacts):
        start = contact_start(row)
        energy = read(obs, start + ENERGY) if choice == WEAK_ROBOT else 0.0
        if obs[start] and (energy, read(obs, start + DISTANCE)) < best_rank:
            state.chosen, best_rank = row, (energy, read(obs, start + DISTANCE))


@inline
def _nearest_in_bearing(state: GenomeState, obs: Array, bearing: int) -> int:
    best, closeness = NOBODY, -math.inf
    for row in range(state.contacts):
        start = contact_start(row)
        cosine = turned_from(*read_pair(obs, start + BEARING), *read_pair(obs, bearing))[1]
        if obs[start] and cosine > closeness:
            best, closeness = row, cosine
    return best


@inline
def radar_turn(state: GenomeState, obs: Array, radar: int) -> float:
    """Every radar spins until it has a target, and in a melee until it has seen every tank."""
    target = state.target
    if radar == ALWAYS_TURN or not target.known or _has_unseen_tanks(state, obs):
        return MAX_RADAR_TURN
    beam_right, beam_ahead = turned_by(*read_pair(obs, at.RADAR), *read_pair(obs, at.GUN))
    sine, cosine = turned_from(target.right, target.ahead, beam_right, beam_ahead)
    if target.age > _LOST_AFTER:
        return state.sweep * MAX_RADAR_TURN
    offset = angle_of(sine, cosine)
    if radar == TARGET_FOCUS:
        state.sweep = math.copysign(1, offset)
        return offset + state.sweep * _FOCUS_OVERSHOOT
    if -state.sweep * offset > 0.8 * _SCOPE:
        state.sweep = -state.sweep
    return offset + state.sweep * _SCOPE


@inline
def _has_unseen_tanks(state: GenomeState, obs: Array) -> bool:
    unseen = read(obs, at.OTHERS) * state.contacts
    for row in range(state.contacts):
        unseen -= obs[contact_start(row)]
    return unseen > 0.5
