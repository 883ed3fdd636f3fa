"""Plays a genome, as a policy in an env or as a robot inside the engine."""

import functools
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from baselines.evolution import evolved_tank
from baselines.evolution.evolved_tank import Action, EvolvedRobot, EvolvedTank, Observation
from baselines.evolution.genomes import user_actions
from baselines.evolution.genomes.behaviours import decide, read_genes, reset_state
from baselines.evolution.genomes.genome import Genome
from baselines.evolution.genomes.state import GENOME_STATE, GenomeState, Piece
from gym_gridwar.compiled.jit import gil_kernel, hooked_kernel
from gym_gridwar.compiled.records import Array, record_dtype
from gym_gridwar.policies.policy import Policy
from gym_gridwar.tanks.agent import sensors
from gym_gridwar.tanks.agent.views import write_contacts
from gym_gridwar.tanks.programs.compiling import hooked_program
from gym_gridwar.tanks.programs.orders import execute
from gym_gridwar.tanks.state import Event, Tank


class GenomeTank(EvolvedTank):
    """Plays a `genome`, under a `name` that is by default the genome's text.

    As an opponent or in a battle it runs compiled. From an env it reads only the observation's
    layout and the field's size.
    """

    _hooks: user_actions.Hooks | None = None

    def __init__(self, genome: str, *, name: str | None = None) -> None:
        self.genome = self.settings = Genome(genome)
        super().__init__(name or str(self.genome))
        # The `GenomeState`, and any `UserState`, are kept as bytes, which survive pickling.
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


@gil_kernel
def _reset_state(states: Array, seed: int, width: int, height: int, contacts: int) -> None:
    reset_state(states[0], seed, width, height, contacts)


@gil_kernel
def _decide(states: Array, obs: Array, action: Array) -> None:
    decide(states[0], obs, action)


@functools.cache
def _decide_with(hooks: user_actions.Hooks) -> Callable[[Array, Array, Array], None]:
    decide = user_actions.decide_with(hooks)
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


def _make_main(begin: Piece, decide: Piece) -> Any:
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


_main = _make_main(read_genes, decide)


@functools.cache
def _main_with(hooks: user_actions.Hooks) -> Any:
    return _make_main(user_actions.clear_memory, user_actions.decide_with(hooks))


class _UserActionsRobot(EvolvedRobot):
    """A genome's robot whose program is compiled around the user's actions."""

    calls_user_code = True

    def __init__(self, name: str, genome: Genome) -> None:
        super().__init__(name, _main, _MemoryWithActions, genome)
        self._hooks = genome.actions.hooks

    @property
    def program_address(self) -> int:
        routines = _main_with(self._hooks), *self.routines[1:]
        return int(hooked_program(routines, record_dtype(self.memory_type)).address)
