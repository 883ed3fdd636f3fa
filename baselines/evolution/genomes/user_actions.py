"""A user's basic actions, which extend the values of the genes. See docs/guides/evolution.md."""

import math
from typing import Annotated, Any, Protocol

import numba
import numpy as np

from baselines.evolution import observation as at
from baselines.evolution.genomes import built_in_actions as built_in
from baselines.evolution.genomes.genome import GENES
from baselines.evolution.genomes.state import GENOME_STATE, GenomeState, Piece
from baselines.evolution.observation import read, read_pair, read_position, turned_by
from baselines.hooks.compiled import CompiledHook, Form
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.pointers import element
from gym_gridwar.compiled.records import Array, Flag, Float64, record_dtype
from gym_gridwar.compiled.rng import uniform
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.agent import sensors
from gym_gridwar.tanks.geometry import clamp

Hooks = tuple[tuple[CompiledHook, ...], ...]  # The user's actions for each gene.


class Situation(Protocol):
    """A hook's `now`, in Robocode's units. Angles are radians, clockwise from the body."""

    x: Float64
    y: Float64
    width: Float64
    height: Float64
    heading: Float64  # This angle alone is measured from north.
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


class UserState(Protocol):
    """The state of a user's actions. In memory it directly follows the `GenomeState`."""

    now: Situation
    memory: Annotated[Array, (np.float64, 16)]


SITUATION, USER_STATE = record_dtype(Situation), record_dtype(UserState)
_STATE_BYTES = GENOME_STATE.itemsize
_MOVES, _AVOIDS, _AIMS, _POWERS, _RADARS, _TARGETS = map(len, GENES.values())


def _form(gene: str, returns: list[str], *arguments: str) -> Form:
    memory = numba.from_dtype(USER_STATE).typeof("memory")
    common = {"now": numba.from_dtype(SITUATION), "memory": memory}
    return Form(gene, common | dict.fromkeys(arguments, numba.float64), returns, [SITUATION])


FORMS = (
    _form("move", ["a velocity", "a turn"]),
    _form("bullet_avoid", ["a velocity", "a turn"], "velocity", "turn"),
    _form("shoot", ["an angle"], "bullet_speed"),
    _form("bullet_power", ["a power"]),
    _form("radar", ["a turn"]),
    _form("target", ["a score"]),
)


@inline
def clear_memory(state: GenomeState, setting: int) -> None:
    """Run in place of `read_genes`, since these genes come in the robot's initial memory."""
    memory = _user_state(state).memory
    for index in range(len(memory)):
        memory[index] = 0.0


@inline
def _user_state(state: GenomeState) -> UserState:
    return element(state, _STATE_BYTES, 1, 0, USER_STATE)


@noinline
def _situation(state: GenomeState, obs: Array) -> Situation:
    now, target = _user_state(state).now, state.target
    (now.x, now.y), now.width, now.height = read_position(state, obs), state.width, state.height
    now.heading = math.atan2(*read_pair(obs, at.HEADING))
    now.gun = math.atan2(*read_pair(obs, at.GUN))
    now.radar = math.atan2(*turned_by(*read_pair(obs, at.RADAR), *read_pair(obs, at.GUN)))
    now.velocity = read(obs, at.VELOCITY) * constants.MAX_SPEED
    now.energy = read(obs, at.ENERGY) * sensors.FULL_ENERGY
    now.gun_heat = read(obs, at.GUN_HEAT) * constants.START_HEAT
    now.room_ahead = read(obs, at.WALLS) * sensors.WALL_RANGE
    now.room_behind = read(obs, at.WALLS + 1) * sensors.WALL_RANGE
    shot_age = read(obs, at.ENERGY_DROP + 1) if obs[at.SCAN_AGE] else 1.0
    now.shot_age, now.random = shot_age * sensors.DROP_MEMORY, uniform(state.stream)
    now.has_target, now.target_age, now.target_distance = target.known, target.age, target.distance
    now.target_bearing = math.atan2(target.right, target.ahead)
    now.target_across, now.target_away = target.across, target.away
    energy_index = at.TARGET_ENERGY
    if state.chosen != constants.NOBODY:
        energy_index = built_in.contact_start(state.chosen) + built_in.ENERGY
    now.target_energy = read(obs, energy_index) * sensors.FULL_ENERGY
    return now


def _dispatcher(hooks: tuple[CompiledHook, ...]) -> Any:
    """Return a function that calls `hooks[index]` with `extra` arguments, or None for no hooks."""
    if not hooks:
        return None
    hook, call_later = hooks[0].piece(), _dispatcher(hooks[1:])

    @inline
    def call_first(index: int, state: GenomeState, obs: Array, extra: tuple[float, ...]) -> Any:
        return hook((_situation(state, obs), _user_state(state).memory) + extra)  # noqa: RUF005

    def call_any(index: int, state: GenomeState, obs: Array, extra: tuple[float, ...]) -> Any:
        if index == 0:
            return call_first(index, state, obs, extra)
        return call_later(index - 1, state, obs, extra)

    return inline(call_any) if call_later else call_first


def steps_with(hooks: Hooks) -> tuple[Piece, Piece, Piece, Piece]:
    """Return the steps of a tick, with the user's actions. Other genes keep the built-in code."""
    move, avoid, aim, power, radar, target = map(_dispatcher, hooks)
    drive = built_in.make_drive(_travel(move) if move else built_in.travel)
    return (
        _choose_target(target) if target else built_in.choose_target,
        _avoid(avoid, drive) if avoid else drive,
        built_in.make_shoot(
            _bullet_power(power) if power else built_in.bullet_power,
            _aim_point(aim) if aim else built_in.aim_point,
        ),
        _radar_turn(radar) if radar else built_in.radar_turn,
    )


def _travel(call: Piece) -> Piece:
    def travel(state: GenomeState, obs: Array, move: int) -> Any:
        if move < _MOVES:
            return built_in.travel(state, obs, move)
        state.leg.move = move
        return call(move - _MOVES, state, obs, ())

    return inline(travel)


def _avoid(call: Piece, inner: Piece) -> Piece:
    def drive(state: GenomeState, obs: Array, move: int, avoid: int) -> Any:
        planned = inner(state, obs, move, avoid)
        return planned if avoid < _AVOIDS else call(avoid - _AVOIDS, state, obs, planned)

    return inline(drive)


def _aim_point(call: Piece) -> Piece:
    def aim_point(state: GenomeState, obs: Array, aim: int, speed: float) -> tuple[float, float]:
        if aim < _AIMS:
            return built_in.aim_point(state, obs, aim, speed)
        lead = clamp(call(aim - _AIMS, state, obs, (speed,)), -math.pi, math.pi)
        target = state.target
        right, ahead = turned_by(math.sin(lead), math.cos(lead), target.right, target.ahead)
        return target.distance * right, target.distance * ahead

    return inline(aim_point)


def _bullet_power(call: Piece) -> Piece:
    def bullet_power(state: GenomeState, obs: Array, rule: int) -> float:
        if rule < _POWERS:
            return built_in.bullet_power(state, obs, rule)
        return clamp(call(rule - _POWERS, state, obs, ()), 0.0, constants.MAX_POWER)

    return inline(bullet_power)


def _radar_turn(call: Piece) -> Piece:
    def radar_turn(state: GenomeState, obs: Array, radar: int) -> Any:
        if radar < _RADARS:
            return built_in.radar_turn(state, obs, radar)
        return call(radar - _RADARS, state, obs, ())

    return inline(radar_turn)


def _choose_target(call: Piece) -> Piece:
    def choose_target(state: GenomeState, obs: Array, choice: int) -> None:
        # This also runs for a user's choice, so that the state keeps track of the attacker.
        built_in.choose_target(state, obs, choice)
        if choice < _TARGETS:
            return
        best, highest = state.chosen, -math.inf
        for row in range(state.contacts):
            if obs[built_in.contact_start(row)]:
                state.chosen = row
                built_in.read_target(state, obs)
                score = call(choice - _TARGETS, state, obs, ())
                if score > highest:
                    best, highest = row, score
        state.chosen = best
        built_in.read_target(state, obs)

    return inline(choose_target)
