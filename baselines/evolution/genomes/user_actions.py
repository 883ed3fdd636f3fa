"""A user's basic actions, as values of the genes after ours. See docs/hooks.md."""

import functools
import math
from typing import Annotated, Any, Protocol

import numba
import numpy as np

from baselines.evolution.genome import GENES
from baselines.evolution.genomes import moves, shooting, state as at, tracking
from baselines.evolution.genomes.behaviours import deciding_with
from baselines.evolution.genomes.state import MIND, Mind, Piece, pair, place_of, reading, turned_by
from baselines.hooks.compiled import CompiledHook, Form
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.pointers import element
from gym_gridwar.compiled.records import Array, Flag, Float64, record_dtype
from gym_gridwar.compiled.rng import uniform
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.agent import sensors
from gym_gridwar.tanks.geometry import clamp

Hooks = tuple[tuple[CompiledHook, ...], ...]  # By gene.


class Situation(Protocol):
    """In Robocode's units. Angles are radians, clockwise, and from the body unless it is said."""

    x: Float64
    y: Float64
    width: Float64
    height: Float64
    heading: Float64  # From north.
    gun: Float64
    radar: Float64
    velocity: Float64
    energy: Float64
    gun_heat: Float64
    room_ahead: Float64
    room_behind: Float64
    shot_age: Float64
    random: Float64
    has_target: Flag
    target_age: Float64
    target_distance: Float64
    target_bearing: Float64
    target_across: Float64
    target_away: Float64
    target_energy: Float64


class Added(Protocol):
    """It lies behind the mind."""

    now: Situation
    memory: Annotated[Array, (np.float64, 16)]


SITUATION, ADDED = record_dtype(Situation), record_dtype(Added)
_MIND_BYTES = MIND.itemsize
_MOVES, _AVOIDS, _AIMS, _POWERS, _RADARS, _TARGETS = map(len, GENES.values())


def _form(gene: str, returns: list[str], *more: str) -> Form:
    memory = numba.from_dtype(ADDED).typeof("memory")
    first = {"now": numba.from_dtype(SITUATION), "memory": memory}
    return Form(gene, first | dict.fromkeys(more, numba.float64), returns, [SITUATION])


FORMS = (
    _form("move", ["a velocity", "a turn"]),
    _form("bullet_avoid", ["a velocity", "a turn"], "velocity", "turn"),
    _form("shoot", ["an angle"], "bullet_speed"),
    _form("bullet_power", ["a power"]),
    _form("radar", ["a turn"]),
    _form("target", ["a score"]),
)


@inline
def forget(mind: Mind) -> None:
    memory = _added_to(mind).memory
    for index in range(len(memory)):
        memory[index] = 0.0


@inline
def _added_to(mind: Mind) -> Added:
    return element(mind, _MIND_BYTES, 1, 0, ADDED)


@noinline
def _situation(mind: Mind, seen: Array) -> Situation:
    now, target = _added_to(mind).now, mind.target
    (now.x, now.y), now.width, now.height = place_of(mind, seen), mind.width, mind.height
    now.heading, now.gun = math.atan2(*pair(seen, at.HEADING)), math.atan2(*pair(seen, at.GUN))
    now.radar = math.atan2(*turned_by(*pair(seen, at.RADAR), *pair(seen, at.GUN)))
    now.velocity = reading(seen, at.VELOCITY) * constants.MAX_SPEED
    now.energy = reading(seen, at.ENERGY) * sensors.FULL_ENERGY
    now.gun_heat = reading(seen, at.GUN_HEAT) * constants.START_HEAT
    now.room_ahead = reading(seen, at.WALLS) * sensors.WALL_RANGE
    now.room_behind = reading(seen, at.WALLS + 1) * sensors.WALL_RANGE
    since = reading(seen, at.ENERGY_DROP + 1) if seen[at.SCAN_AGE] else 1.0
    now.shot_age, now.random = since * sensors.DROP_MEMORY, uniform(mind.stream)
    now.has_target, now.target_age, now.target_distance = target.known, target.age, target.distance
    now.target_bearing = math.atan2(target.right, target.ahead)
    now.target_across, now.target_away = target.across, target.away
    is_contact = mind.chosen != constants.NOBODY
    energy = tracking.row_at(mind.chosen) + tracking.ENERGY if is_contact else at.TARGET_ENERGY
    now.target_energy = reading(seen, energy) * sensors.FULL_ENERGY
    return now


def _one_of(hooks: tuple[CompiledHook, ...]) -> Piece:
    """`(index, mind, seen, more)` calls the hook of that index, with the tuple of `more` last."""
    first, rest = hooks[0].piece(), hooks[1:] and _one_of(hooks[1:])

    def only(index: int, mind: Mind, seen: Array, more: tuple[float, ...]) -> Any:
        return first((_situation(mind, seen), _added_to(mind).memory) + more)  # noqa: RUF005

    def either(index: int, mind: Mind, seen: Array, more: tuple[float, ...]) -> Any:
        return only(index, mind, seen, more) if index == 0 else rest(index - 1, mind, seen, more)  # type: ignore[operator]

    inline(only)
    return inline(either) if rest else only


@functools.cache
def decide_with(hooks: Hooks) -> Piece:
    """A genome's `decide`. A gene to which nothing is added keeps its own code."""
    move, avoid, aim, power, radar, target = (_one_of(own) if own else None for own in hooks)
    drive = moves.driving_with(_travel(move) if move else moves.travel)
    return deciding_with(
        _choose_target(target) if target else tracking.choose_target,
        _avoid(avoid, drive) if avoid else drive,
        shooting.shooting_with(
            _power_by(power) if power else shooting.power_by,
            _aim_point(aim) if aim else shooting.aim_point,
        ),
        _radar_turn(radar) if radar else tracking.radar_turn,
    )


def _travel(call: Piece) -> Piece:
    def travel(mind: Mind, seen: Array, move: int) -> Any:
        if move < _MOVES:
            return moves.travel(mind, seen, move)
        mind.leg.move = move
        return call(move - _MOVES, mind, seen, ())

    return inline(travel)


def _avoid(call: Piece, inner: Piece) -> Piece:
    def drive(mind: Mind, seen: Array, move: int, avoid: int) -> Any:
        planned = inner(mind, seen, move, avoid)
        return planned if avoid < _AVOIDS else call(avoid - _AVOIDS, mind, seen, planned)

    return inline(drive)


def _aim_point(call: Piece) -> Piece:
    def aim_point(mind: Mind, seen: Array, aim: int, speed: float) -> tuple[float, float]:
        if aim < _AIMS:
            return shooting.aim_point(mind, seen, aim, speed)
        lead = clamp(call(aim - _AIMS, mind, seen, (speed,)), -math.pi, math.pi)
        target = mind.target
        right, ahead = turned_by(math.sin(lead), math.cos(lead), target.right, target.ahead)
        return target.distance * right, target.distance * ahead

    return inline(aim_point)


def _power_by(call: Piece) -> Piece:
    def power_by(mind: Mind, seen: Array, rule: int) -> float:
        if rule < _POWERS:
            return shooting.power_by(mind, seen, rule)
        return clamp(call(rule - _POWERS, mind, seen, ()), 0.0, constants.MAX_POWER)

    return inline(power_by)


def _radar_turn(call: Piece) -> Piece:
    def radar_turn(mind: Mind, seen: Array, radar: int) -> Any:
        if radar < _RADARS:
            return tracking.radar_turn(mind, seen, radar)
        return call(radar - _RADARS, mind, seen, ())

    return inline(radar_turn)


def _choose_target(call: Piece) -> Piece:
    def choose_target(mind: Mind, seen: Array, choice: int) -> None:
        # Also for an added choice, so that the mind goes on noting who attacks it.
        tracking.choose_target(mind, seen, choice)
        if choice < _TARGETS:
            return
        best, highest = mind.chosen, -math.inf
        for row in range(mind.contacts):
            if seen[tracking.row_at(row)]:
                mind.chosen = row
                tracking.sight_chosen(mind, seen)
                score = call(choice - _TARGETS, mind, seen, ())
                if score > highest:
                    best, highest = row, score
        mind.chosen = best
        tracking.sight_chosen(mind, seen)

    return inline(choose_target)
