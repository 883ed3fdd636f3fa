"""The four target choices and the three radars."""

import math

from baselines.evolution.genomes import state as at
from baselines.evolution.genomes.state import Mind, angle_of, pair, reading, turned_by
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array
from gym_gridwar.tanks.agent.sensors import SENSOR_SIZE, STALE_AFTER, turned_from
from gym_gridwar.tanks.agent.views import CONTACT_SIZE
from gym_gridwar.tanks.constants import DEGREE, MAX_RADAR_TURN, MAX_SPEED, NOBODY, RADAR_RANGE

WEAK_ROBOT, FOCUS_ATTACK, DEFENSE, NEAREST_ROBOT = range(4)
ALWAYS_TURN, TARGET_FOCUS, SCOPE_FOCUS = range(3)

# Within a row of the contacts. The sensors' target begins with the same five.
AGE, DISTANCE, BEARING, _MOTION, ENERGY = 1, 2, 3, 5, 7

_FOCUS_OVERSHOOT = 6 * DEGREE
_SCOPE = 50 * DEGREE  # To each side.
_LOST_AFTER = 4.5  # Ticks without a scan.


@inline
def row_at(row: int) -> int:
    return SENSOR_SIZE + row * CONTACT_SIZE


@inline
def choose_target(mind: Mind, seen: Array, choice: int) -> None:
    """Without contacts there is no choice: the target is the tank last scanned."""
    if mind.contacts > 1:
        _choose_contact(mind, seen, choice)
    sight_chosen(mind, seen)


@inline
def sight_chosen(mind: Mind, seen: Array) -> None:
    start, motion = at.SCAN_AGE, at.TARGET_MOTION
    if mind.chosen != NOBODY:
        start, motion = row_at(mind.chosen), row_at(mind.chosen) + _MOTION
    target = mind.target
    target.known, target.age = seen[start] != 0, reading(seen, start + AGE) * STALE_AFTER
    target.distance = reading(seen, start + DISTANCE) * RADAR_RANGE
    target.right, target.ahead = pair(seen, start + BEARING)
    across, away = pair(seen, motion)
    target.across, target.away = across * MAX_SPEED, away * MAX_SPEED


@noinline
def _choose_contact(mind: Mind, seen: Array, choice: int) -> None:
    for event in (at.HIT_BY_BULLET, at.HIT_ROBOT):
        if seen[event]:
            mind.attacker = _nearest_in_bearing(mind, seen, event + 1)
    held = mind.chosen if choice == FOCUS_ATTACK else mind.attacker if choice == DEFENSE else NOBODY
    if held != NOBODY and seen[row_at(held)]:
        mind.chosen = held
        return
    mind.chosen, least = NOBODY, (math.inf, math.inf)
    for row in range(mind.contacts):
        start = row_at(row)
        energy = reading(seen, start + ENERGY) if choice == WEAK_ROBOT else 0.0
        if seen[start] and (energy, reading(seen, start + DISTANCE)) < least:
            mind.chosen, least = row, (energy, reading(seen, start + DISTANCE))


@inline
def _nearest_in_bearing(mind: Mind, seen: Array, bearing: int) -> int:
    best, closeness = NOBODY, -math.inf
    for row in range(mind.contacts):
        start = row_at(row)
        cosine = turned_from(*pair(seen, start + BEARING), *pair(seen, bearing))[1]
        if seen[start] and cosine > closeness:
            best, closeness = row, cosine
    return best


@inline
def radar_turn(mind: Mind, seen: Array, radar: int) -> float:
    """Every radar spins until it has a target, and in a melee until it has seen every tank."""
    target = mind.target
    if radar == ALWAYS_TURN or not target.known or _some_are_unseen(mind, seen):
        return MAX_RADAR_TURN
    beam_right, beam_ahead = turned_by(*pair(seen, at.RADAR), *pair(seen, at.GUN))
    sine, cosine = turned_from(target.right, target.ahead, beam_right, beam_ahead)
    if target.age > _LOST_AFTER:
        return mind.sweep * MAX_RADAR_TURN
    off = angle_of(sine, cosine)
    if radar == TARGET_FOCUS:
        mind.sweep = math.copysign(1, off)
        return off + mind.sweep * _FOCUS_OVERSHOOT
    if -mind.sweep * off > 0.8 * _SCOPE:
        mind.sweep = -mind.sweep
    return off + mind.sweep * _SCOPE


@inline
def _some_are_unseen(mind: Mind, seen: Array) -> bool:
    unseen = reading(seen, at.OTHERS) * mind.contacts
    for row in range(mind.contacts):
        unseen -= seen[row_at(row)]
    return unseen > 0.5
