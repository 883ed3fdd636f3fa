"""Plays a program, as a policy in an env or as a robot inside the engine."""

import math
from typing import Protocol

import numpy as np

from baselines.evolution import evolved_tank, observation as at
from baselines.evolution.evolved_tank import Action, EvolvedRobot, EvolvedTank, Observation
from baselines.evolution.gp.interpreter import Machine, output, run
from baselines.evolution.gp.language import CONTROLS, MAX_CONSTANT
from baselines.evolution.gp.program import Program
from baselines.evolution.observation import angle_of, read, read_pair, read_position, turned_by
from gym_gridwar.compiled.hints import unsigned
from gym_gridwar.compiled.jit import gil_kernel, inline
from gym_gridwar.compiled.records import Array, Flag, Float64, Int32, record_dtype
from gym_gridwar.compiled.rng import Stream, uniform
from gym_gridwar.policies.policy import Policy
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.agent import sensors
from gym_gridwar.tanks.agent.sensors import polar, turned_from
from gym_gridwar.tanks.constants import MAX_POWER, MAX_SPEED, MIN_POWER
from gym_gridwar.tanks.geometry import clamp
from gym_gridwar.tanks.physics.energy import bullet_speed
from gym_gridwar.tanks.programs.orders import execute
from gym_gridwar.tanks.state import Event, Tank

_CIRCLE, _RETREAT, _AIM, _POWER, _REMEMBER = range(len(CONTROLS))
_LOOKAHEAD, _WALL_MARGIN = 120.0, 24.0
_NORMALS = (0.0, 1.0), (1.0, 0.0), (0.0, -1.0), (-1.0, 0.0)  # The walls, clockwise from north.
_FRESH_SCAN_AGE = 1.5 / sensors.STALE_AFTER  # The age of a scan from this tick or the last.


class ProgramState(Protocol):
    machine: Machine  # This comes first, since a battle begins by copying the machine there.
    stream: Stream
    width: Float64
    height: Float64
    way: Float64  # The latest direction of circling: 1 is clockwise, and -1 is anticlockwise.
    memory: Float64
    ticks: Int32
    wounds: Int32
    has_aimed: Flag  # Whether the gun has reached the last tick's aim.


PROGRAM_STATE = record_dtype(ProgramState)


class ProgramTank(EvolvedTank):
    _kind = "program"

    def __init__(self, program: Program, name: str | None = None) -> None:
        setting, machine = program.loadout()
        super().__init__(name or f"program-{setting:016x}"[:16])
        self._program = self.settings = program
        # The `ProgramState` is kept as bytes, which survive pickling. Stored pickles fix the name.
        self._pilots = np.frombuffer(machine.ljust(PROGRAM_STATE.itemsize, b"\0"), np.uint8).copy()

    @property
    def program(self) -> Program:
        return self._program

    def _reset_state(self, seed: int, size: tuple[int, int], contacts: int) -> None:
        _reset_state(self._pilots.view(PROGRAM_STATE), seed, *size)

    def _decide(self, obs: Array, action: Array) -> None:
        _decide(self._pilots.view(PROGRAM_STATE), obs, action)

    def as_robot(self) -> Policy:
        is_plain = type(self) is ProgramTank and self.env_options == ProgramTank.env_options
        return EvolvedRobot(self.name, _main, _Memory, self._program) if is_plain else self


class _Memory(Protocol):
    state: ProgramState
    observation: Observation
    action: Action


def _main(me: Tank, memory: _Memory, event: Event, step: int) -> int:
    if step == 0:
        reset_state(memory.state, evolved_tank.begin_round(me), me.width, me.height)
    if me.alive:
        sensors.write_sensors(me, memory.observation)
        decide(memory.state, memory.observation, memory.action)
        evolved_tank.apply_action(me, memory.action)
    execute(me)
    return 1


@gil_kernel
def _reset_state(states: Array, seed: int, width: int, height: int) -> None:
    reset_state(states[0], seed, width, height)


@gil_kernel
def _decide(states: Array, obs: Array, action: Array) -> None:
    decide(states[0], obs, action)


@inline
def reset_state(state: ProgramState, seed: int, width: float, height: float) -> None:
    """Begin a round."""
    state.stream.counter = unsigned(seed)  # type: ignore[assignment]
    state.width, state.height, state.way, state.memory = width, height, 1.0, 0.0
    state.ticks, state.wounds, state.has_aimed = 0, 0, False


@inline
def decide(state: ProgramState, obs: Array, action: Array) -> None:
    """Write the continuous action for an observation. With no foe, stand and search."""
    state.ticks += 1
    state.wounds += obs[at.HIT_BY_BULLET] != 0
    if not obs[at.SCAN_AGE]:
        action[0] = action[1] = action[2] = action[4] = 0.0
        action[3], state.has_aimed = 1.0, False
        return
    x, y = read_position(state, obs)
    east, north = turned_by(*read_pair(obs, at.TARGET_BEARING), *read_pair(obs, at.HEADING))
    _sense(state, obs, x, y, east, north)
    run(state.machine)
    state.memory = clamp(output(state.machine, _REMEMBER), -MAX_CONSTANT, MAX_CONSTANT)
    is_fresh = obs[at.SCAN_AGE + 1] < _FRESH_SCAN_AGE
    velocity, turn = _drive(state, obs, x, y, east, north)
    gun, power = _shoot(state, obs)
    action[0], action[1] = velocity, clamp(turn * (1 / constants.MAX_BODY_TURN), -1.0, 1.0)
    action[2], action[4] = clamp(gun, -1.0, 1.0), power * (1 / MAX_POWER) if is_fresh else 0.0
    action[3] = clamp(_radar_lock(obs), -1.0, 1.0) if is_fresh else 1.0


@inline
def _sense(state: ProgramState, obs: Array, x: float, y: float, east: float, north: float) -> None:
    """Write the sensors. (east, north) points at the foe, so (-north, east) is clockwise."""
    velocity, (right, ahead) = read(obs, at.VELOCITY), read_pair(obs, at.TARGET_BEARING)
    shot, shot_age = read_pair(obs, at.ENERGY_DROP)
    across, away = read_pair(obs, at.TARGET_MOTION)
    distance = read(obs, at.TARGET_DISTANCE) * constants.RADAR_RANGE
    side = math.copysign(1.0, across)
    foe_room = _room(state, x + distance * east, y + distance * north, side * north, -side * east)
    values = (
        *(distance * (1 / 400), across, away, foe_room),
        read(obs, at.TARGET_ENERGY) * (sensors.FULL_ENERGY / 100),
        *(shot * MAX_POWER, shot_age * (sensors.DROP_MEMORY / 16)),
        *(velocity * right, -velocity * ahead, state.way),
        read(obs, at.ENERGY) * (sensors.FULL_ENERGY / 100),
        read(obs, at.GUN_HEAT) * constants.START_HEAT,
        *(_room(state, x, y, -north, east), _room(state, x, y, north, -east)),
        _room(state, x, y, -east, -north),
        *(read(obs, at.HIT_BY_BULLET), state.wounds * 0.2, read(obs, at.HIT_ROBOT)),
        *(state.ticks * 0.01, 2 * uniform(state.stream) - 1, state.memory),
    )
    for slot in range(len(values)):
        state.machine.values[slot] = values[slot]


@inline
def _room(state: ProgramState, x: float, y: float, east: float, north: float) -> float:
    return clamp(sensors.wall_distance(state, x, y, east, north), 0.0, 1.0)


@inline
def _drive(
    state: ProgramState, obs: Array, x: float, y: float, east: float, north: float
) -> tuple[float, float]:
    """Return the velocity, as a share of top speed, and the turn. Reverse if that is quicker."""
    circle = clamp(output(state.machine, _CIRCLE), -1.0, 1.0)
    retreat = clamp(output(state.machine, _RETREAT), -1.0, 1.0)
    state.way = math.copysign(1.0, circle) if circle != 0 else state.way
    speed, circle, retreat = polar(circle, retreat)
    if speed < 1e-6:  # A standing tank turns side-on to the foe, ready to circle.
        circle, retreat = state.way, 0.0
    course = -circle * north - retreat * east, circle * east - retreat * north
    distance = read(obs, at.TARGET_DISTANCE) * constants.RADAR_RANGE
    # A tank that approaches a foe at a wall must not swerve from that wall.
    lookahead = clamp(distance, 1.0, _LOOKAHEAD) if retreat < 0 else _LOOKAHEAD
    course = _along_walls(state, x, y, *course, min(lookahead, min(state.width, state.height) / 4))
    right, ahead = turned_from(*course, *read_pair(obs, at.HEADING))
    gear = math.copysign(1.0, ahead)
    return gear * clamp(speed, 0.0, 1.0), angle_of(gear * right, 1.0)


@inline
def _along_walls(
    state: ProgramState, x: float, y: float, east: float, north: float, lookahead: float
) -> tuple[float, float]:
    """Turn the course in the direction of circling until it slides along any wall ahead."""
    rooms = state.height - y, state.width - x, y, x
    if min(rooms) - _WALL_MARGIN >= lookahead:
        return east, north
    for attempt in range(8):
        wall = unsigned(attempt if state.way > 0 else 8 - attempt) % unsigned(4)
        out_east, out_north = _NORMALS[wall]
        room = rooms[wall] - _WALL_MARGIN
        if lookahead * (east * out_east + north * out_north) > room + 1e-9:
            cosine = clamp(room / lookahead, -0.25, 1.0)
            east, north = turned_by(
                state.way * math.sqrt(1 - cosine**2), cosine, out_east, out_north
            )
    return east, north


@inline
def _shoot(state: ProgramState, obs: Array) -> tuple[float, float]:
    """Return the gun's turn and power. Shots leave before the gun turns, so aim a tick ahead."""
    spare_energy = read(obs, at.ENERGY) * sensors.FULL_ENERGY - MIN_POWER
    power = clamp(output(state.machine, _POWER), 0.0, clamp(spare_energy, 0.0, MAX_POWER))
    distance = read(obs, at.TARGET_DISTANCE) * constants.RADAR_RANGE
    bearing = read_pair(obs, at.TARGET_BEARING)
    across, away = read_pair(obs, at.TARGET_MOTION)
    right, ahead = turned_by(across * MAX_SPEED, distance + away * MAX_SPEED, *bearing)
    _, right, ahead = polar(right, ahead - read(obs, at.VELOCITY) * MAX_SPEED)
    lead = clamp(output(state.machine, _AIM), -1.0, 1.0) * MAX_SPEED / bullet_speed(power)
    aim = turned_by(lead, math.sqrt(1 - lead**2), right, ahead)
    turn = angle_of(*turned_from(*aim, *read_pair(obs, at.GUN))) * (1 / constants.MAX_GUN_TURN)
    fires, state.has_aimed = state.has_aimed & (power >= MIN_POWER), abs(turn) <= 1
    return turn, power if fires else 0.0


@inline
def _radar_lock(obs: Array) -> float:
    offset = read(obs, at.RADAR_ERROR + 2)
    return offset + math.copysign(1.5 * sensors.LOCK_OVERSHOOT / constants.MAX_RADAR_TURN, offset)
