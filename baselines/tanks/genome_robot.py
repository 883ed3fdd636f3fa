"""A genome tank inside the engine: the same observation, `decide` and orders, with no Python."""

from typing import Annotated, Protocol

import numpy as np

from baselines.tanks.actions.behaviours import decide, wake
from baselines.tanks.actions.mind import Mind
from baselines.tanks.genome import Genome, number_of
from gym_gridwar.compiled.hints import unsigned
from gym_gridwar.compiled.records import Array
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.agent import sensors
from gym_gridwar.tanks.agent.controls import CONTROLS, give_orders
from gym_gridwar.tanks.agent.views import CONTACT_SIZE, write_contacts
from gym_gridwar.tanks.programs.blocking import DONE, execute
from gym_gridwar.tanks.robot import Robot
from gym_gridwar.tanks.state import Event, Tank

_LARGEST_OBSERVATION = sensors.SENSOR_SIZE + (constants.MAX_TANKS - 1) * CONTACT_SIZE
_HANDLERS = [f"on_{name}" for name in constants.ROUTINES[constants.SCAN : constants.WIN]]


class _Memory(Protocol):
    mind: Mind
    observation: Annotated[Array, (np.float32, _LARGEST_OBSERVATION)]
    action: Annotated[Array, (np.float32, len(CONTROLS))]


def _main(me: Tank, memory: _Memory, event: Event, step: int) -> int:
    if step == 0:
        sensors.forget_all(me)
        # The seed that an env gives to a policy in this seat.
        seed = int(me.stream.counter >> unsigned(32))
        wake(memory.mind, me.setting, seed, me.width, me.height, me.opponents)
    if me.alive:
        sensors.write_sensors(me, memory.observation)
        if memory.mind.contacts:
            write_contacts(me, memory.observation)
        decide(memory.mind, memory.observation, memory.action)
        give_orders(me, memory.action, False)
        sensors.forget_news(me)
    execute(me)
    return 1


def _sense(me: Tank, memory: _Memory, event: Event, step: int) -> int:
    sensors.note_event(me, event, not sensors.has_scanned(me))
    return DONE


class GenomeRobot(Robot):
    def __init__(self, genome: Genome, name: str) -> None:
        super().__init__(
            name, _main, memory=_Memory, advanced=True, **dict.fromkeys(_HANDLERS, _sense)
        )
        self._setting = number_of(genome)
