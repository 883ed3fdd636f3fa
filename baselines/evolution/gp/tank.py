"""A program as a policy, and inside the engine."""

from typing import Protocol

import numpy as np

from baselines.evolution import evolved_tank
from baselines.evolution.evolved_tank import Action, EvolvedRobot, EvolvedTank, Observation
from baselines.evolution.gp.controller import PILOT, Pilot, decide, wake
from baselines.evolution.gp.program import Program
from gym_gridwar.compiled.jit import gil_kernel
from gym_gridwar.compiled.records import Array
from gym_gridwar.policies.policy import Policy
from gym_gridwar.tanks.agent import sensors
from gym_gridwar.tanks.programs.blocking import execute
from gym_gridwar.tanks.state import Event, Tank


class ProgramTank(EvolvedTank):
    _kind = "program"

    def __init__(self, program: Program, name: str | None = None) -> None:
        number, machine = program._loadout()
        super().__init__(name or f"program-{number:016x}"[:16])
        self._program = self.settings = program
        # Bytes, which survive pickling.
        self._pilots = np.frombuffer(machine.ljust(PILOT.itemsize, b"\0"), np.uint8).copy()

    @property
    def program(self) -> Program:
        return self._program

    def _wake(self, seed: int, size: tuple[int, int], contacts: int) -> None:
        _wake(self._pilots.view(PILOT), seed, *size)

    def _decide(self, seen: Array, action: Array) -> None:
        _decide(self._pilots.view(PILOT), seen, action)

    def as_robot(self) -> Policy:
        is_plain = type(self) is ProgramTank and self.env_options == ProgramTank.env_options
        return EvolvedRobot(self.name, _main, _Memory, self._program) if is_plain else self


class _Memory(Protocol):
    pilot: Pilot
    observation: Observation
    action: Action


def _main(me: Tank, memory: _Memory, event: Event, step: int) -> int:
    if step == 0:
        wake(memory.pilot, evolved_tank.begin_round(me), me.width, me.height)
    if me.alive:
        sensors.write_sensors(me, memory.observation)
        decide(memory.pilot, memory.observation, memory.action)
        evolved_tank.carry_out(me, memory.action)
    execute(me)
    return 1


@gil_kernel
def _wake(pilots: Array, seed: int, width: int, height: int) -> None:
    wake(pilots[0], seed, width, height)


@gil_kernel
def _decide(pilots: Array, seen: Array, action: Array) -> None:
    decide(pilots[0], seen, action)
