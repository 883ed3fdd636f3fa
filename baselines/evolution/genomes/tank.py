"""Plays a genome, as a policy in an env or as a robot inside the engine."""

import functools
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from baselines.evolution import evolved_tank, observation as at
from baselines.evolution.evolved_tank import Action, EvolvedRobot, EvolvedTank, Observation
from baselines.evolution.genomes import user_actions
from baselines.evolution.genomes.genome import BEHAVIOURS, CODE_LENGTH, VALUE_COUNTS, Genome
from baselines.evolution.genomes.state import GENOME_STATE, GenomeState, Piece
from gym_gridwar.compiled.hints import unsigned
from gym_gridwar.compiled.jit import gil_kernel, hooked_kernel, inline, noinline
from gym_gridwar.compiled.records import Array, record_dtype
from gym_gridwar.policies.policy import Policy
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.agent import sensors
from gym_gridwar.tanks.agent.views import write_contacts
from gym_gridwar.tanks.constants import NOBODY
from gym_gridwar.tanks.geometry import clamp
from gym_gridwar.tanks.programs.compiling import hooked_program
from gym_gridwar.tanks.programs.orders import execute
from gym_gridwar.tanks.state import Event, Tank

MAIN, ON_SCAN, ON_BULLET, ON_ROBOT, ON_WALL = range(len(BEHAVIOURS))

_PRIORITIES = (
    constants.MAIN,
    constants.SCAN,
    constants.HIT_BY_BULLET,
    constants.HIT_ROBOT,
    constants.HIT_WALL,
)
_SCAN_TICKS, _HIT_TICKS = 4, 20
_NO_HOOKS: user_actions.Hooks = ((),) * CODE_LENGTH


class GenomeTank(EvolvedTank):
    """Plays a `genome`, under a `name` that is by default the genome's text.

    As an opponent or in a battle it runs compiled. From an env it reads only the observation's
    layout and the field's size.
    """

    _hooks: user_actions.Hooks | None = None

    def __init__(self, genome: str, *, name: str | None = None) -> None:
        self.genome = self.settings = Genome(genome)
        super().__init__(name or str(self.genome))
        # The `GenomeState` and any `UserState` are kept as bytes. Stored pickles fix the name.
        self._minds = np.zeros(GENOME_STATE.itemsize, np.uint8)

    def _reset_state(self, seed: int, size: tuple[int, int], contacts: int) -> None:
        genome = Genome(self.genome)
        self._hooks = genome.actions.hooks if genome.actions else None
        user_bytes = user_actions.USER_STATE.itemsize if genome.actions else 0
        self._minds = np.zeros(GENOME_STATE.itemsize + user_bytes, np.uint8)
        states = self._minds[: GENOME_STATE.itemsize].view(GENOME_STATE)
        states["genes"] = genome.genes
        _reset_state(states, seed, *size, contacts)

    def _decide(self, obs: Array, action: Array) -> None:
        kernel = _decide if self._hooks is None else _decide_with(self._hooks)
        kernel(self._minds[: GENOME_STATE.itemsize].view(GENOME_STATE), obs, action)

    def as_robot(self) -> Policy:
        if type(self) is not GenomeTank or self.env_options != GenomeTank.env_options:
            return self
        if (genome := Genome(self.genome)).actions:
            return _UserActionsRobot(self.name, genome)
        return EvolvedRobot(self.name, _main, _Memory, genome)

    def identity_for_resume(self) -> str:
        identity, actions = super().identity_for_resume(), Genome(self.genome).actions
        return f"{identity} with {actions.identity_for_resume()}" if actions else identity

    def __repr__(self) -> str:
        return f"GenomeTank({str(self.genome)!r})"


@noinline
def read_genes(state: GenomeState, index: int) -> None:
    """Decode the genes from the robot's setting. See `Genome.loadout`."""
    for position in range(len(state.genes)):
        index, state.genes[position] = divmod(index, VALUE_COUNTS[position])


@noinline
def reset_state(state: GenomeState, seed: int, width: float, height: float, contacts: int) -> None:
    """Begin a round."""
    state.stream.counter = unsigned(seed)  # type: ignore[assignment]
    state.width, state.height, state.contacts = width, height, contacts if contacts > 1 else 0
    state.behaviour, state.behaviour_ticks, state.dodge_ticks = MAIN, 0, 0
    state.leg.move, state.leg.backward, state.sweep = NOBODY, True, 1.0
    state.chosen = state.attacker = state.aim_plan = NOBODY
    state.hits = state.bullets_ended = 0


@functools.cache
def _make_decide(hooks: user_actions.Hooks) -> Piece:
    choose_target, drive, shoot, radar_turn = user_actions.steps_with(hooks)

    @inline
    def decide(state: GenomeState, obs: Array, action: Array) -> None:
        """Write an action. Events choose a behaviour, and its genes choose the basic actions."""
        _follow_events(state, obs)
        genes, first = state.genes, state.behaviour * CODE_LENGTH
        choose_target(state, obs, genes[first + 5])
        velocity, turn = drive(state, obs, genes[first], genes[first + 1])
        gun, power = shoot(state, obs, genes[first + 2], genes[first + 3])
        radar = radar_turn(state, obs, genes[first + 4])
        action[0] = clamp(velocity * (1 / constants.MAX_SPEED), -1.0, 1.0)
        action[1] = clamp(turn * (1 / constants.MAX_BODY_TURN), -1.0, 1.0)
        action[2] = clamp(gun * (1 / constants.MAX_GUN_TURN), -1.0, 1.0)
        action[3] = clamp(radar * (1 / constants.MAX_RADAR_TURN), -1.0, 1.0)
        action[4] = clamp(power * (1 / constants.MAX_POWER), 0.0, 1.0)

    return decide


decide = _make_decide(_NO_HOOKS)


@inline
def _follow_events(state: GenomeState, obs: Array) -> None:
    """As in Robocode, an event interrupts any behaviour of the same or a lower priority."""
    state.behaviour_ticks -= 1
    if state.behaviour_ticks <= 0:
        state.behaviour, state.behaviour_ticks = MAIN, 0
    _interrupt(state, obs[at.SCANNED] != 0, ON_SCAN, _SCAN_TICKS)
    _interrupt(state, obs[at.HIT_BY_BULLET] != 0, ON_BULLET, _HIT_TICKS)
    _interrupt(state, obs[at.HIT_WALL] != 0, ON_WALL, _HIT_TICKS)
    _interrupt(state, obs[at.HIT_ROBOT] != 0, ON_ROBOT, _HIT_TICKS)


@inline
def _interrupt(state: GenomeState, happened: bool, behaviour: int, ticks: int) -> None:
    if happened and _PRIORITIES[behaviour] >= _PRIORITIES[state.behaviour]:
        state.behaviour, state.behaviour_ticks = behaviour, ticks


@gil_kernel
def _reset_state(states: Array, seed: int, width: int, height: int, contacts: int) -> None:
    reset_state(states[0], seed, width, height, contacts)


@gil_kernel
def _decide(states: Array, obs: Array, action: Array) -> None:
    decide(states[0], obs, action)


@functools.cache
def _decide_with(hooks: user_actions.Hooks) -> Callable[[Array, Array, Array], None]:
    decide = _make_decide(hooks)
    return hooked_kernel(lambda states, obs, action: decide(states[0], obs, action))


class _Memory(Protocol):
    state: GenomeState
    observation: Observation
    action: Action


class _MemoryWithActions(Protocol):
    state: GenomeState
    user_state: user_actions.UserState
    observation: Observation
    action: Action


@functools.cache
def _make_main(hooks: user_actions.Hooks | None) -> Any:
    begin = read_genes if hooks is None else user_actions.clear_memory
    decide = _make_decide(hooks or _NO_HOOKS)

    def main(me: Tank, memory: _Memory, event: Event, step: int) -> int:
        if step == 0:
            begin(memory.state, me.setting)
            seed = evolved_tank.begin_round(me)
            reset_state(memory.state, seed, me.width, me.height, me.opponents)
        if me.alive:
            sensors.write_sensors(me, memory.observation)
            if memory.state.contacts:
                write_contacts(me, memory.observation)
            decide(memory.state, memory.observation, memory.action)
            evolved_tank.apply_action(me, memory.action)
        execute(me)
        return 1

    return main


_main = _make_main(None)
# This makes it pickle by name. A worker cannot compile a copy, whose pieces are not registered.
_main.__qualname__ = "_main"


class _UserActionsRobot(EvolvedRobot):
    """A genome's robot whose program is compiled around the user's actions."""

    calls_user_code = True

    def __init__(self, name: str, genome: Genome) -> None:
        super().__init__(name, _main, _MemoryWithActions, genome)
        self._hooks = genome.actions.hooks

    @property
    def program_address(self) -> int:
        routines = _make_main(self._hooks), *self.routines[1:]
        return int(hooked_program(routines, record_dtype(self.memory_type)).address)
