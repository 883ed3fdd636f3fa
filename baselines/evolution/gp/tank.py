"""Plays a program, as a policy in an env or as a robot inside the engine."""

from typing import Protocol

import numpy as np

from baselines.evolution import evolved_tank
from baselines.evolution.evolved_tank import Action, EvolvedRobot, EvolvedTank, Observation
from baselines.evolution.gp.controller import PROGRAM_STATE, ProgramState, decide, reset_state
from baselines.evolution.gp.program import Program
from gym_gridwar.compiled.jit import gil_kernel
from gym_gridwar.compiled.records import Array
from gym_gridwar.policies.policy import Policy
from gym_gridwar.tanks.agent import sensors
from gym_gridwar.tanks.programs.orders import execute
from gym_gridwar.tanks.state import Event, Tank


class ProgramTank(EvolvedTank):
    _kind = "program"

    def __init__(self, program: Program, name: str | None = None) -> None:
        setting, machine = program.loadout()
        super().__init__(name or f"program-{setting:016x}"[:16])
        self._program = self.settings = program
        # The `ProgramState` is kept as bytes, which survive pickling.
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
