"""A genome tank inside the engine."""

import functools
from collections.abc import Callable
from typing import Any, Protocol

from baselines.evolution.evolved_tank import (
    Action,
    EvolvedRobot,
    Observation,
    apply_action,
    begin_round,
)
from baselines.evolution.genome import Genome
from baselines.evolution.genomes import user_actions
from baselines.evolution.genomes.behaviours import decide, read_genes, reset_state
from baselines.evolution.genomes.state import GenomeState
from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.records import Array, record_dtype
from gym_gridwar.tanks.agent import sensors
from gym_gridwar.tanks.agent.views import write_contacts
from gym_gridwar.tanks.programs.blocking import execute
from gym_gridwar.tanks.programs.compiling import hooked_program
from gym_gridwar.tanks.state import Event, Tank


class _Memory(Protocol):
    state: GenomeState
    observation: Observation
    action: Action


class _MemoryWithActions(Protocol):
    state: GenomeState
    user_state: user_actions.UserState
    observation: Observation
    action: Action


def _make_main(
    begin: Callable[..., None], decide: Callable[[GenomeState, Array, Array], None]
) -> Any:
    def main(me: Tank, memory: _Memory, event: Event, step: int) -> int:
        if step == 0:
            begin(memory.state, me.setting)
            reset_state(memory.state, begin_round(me), me.width, me.height, me.opponents)
        if me.alive:
            sensors.write_sensors(me, memory.observation)
            if memory.state.contacts:
                write_contacts(me, memory.observation)
            decide(memory.state, memory.observation, memory.action)
            apply_action(me, memory.action)
        execute(me)
        return 1

    return main


@inline
def _clear_memory(state: GenomeState, setting: int) -> None:
    """Its genes are too many for a setting, and have come as its first memory."""
    user_actions.clear_memory(state)


_main = _make_main(read_genes, decide)


@functools.cache
def _main_for(hooks: user_actions.Hooks) -> Any:
    return _make_main(_clear_memory, user_actions.decide_with(hooks))


def robot_of(genome: Genome, name: str) -> EvolvedRobot:
    if genome._added is None:
        return EvolvedRobot(name, _main, _Memory, genome)
    return _AddedActionsRobot(genome, name, genome._added._hooks)


class _AddedActionsRobot(EvolvedRobot):
    """It is compiled anew around the user's actions."""

    _has_hooks = True

    def __init__(self, genome: Genome, name: str, hooks: user_actions.Hooks) -> None:
        super().__init__(name, _main, _MemoryWithActions, genome)
        self._hooks = hooks

    @property
    def _address(self) -> int:
        routines = _main_for(self._hooks), *self._routines[1:]
        return int(hooked_program(routines, record_dtype(self._memory_type)).address)
