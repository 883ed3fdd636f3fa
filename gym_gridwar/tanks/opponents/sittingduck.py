"""Does nothing."""

from typing import Any

from gym_gridwar.tanks.programs.blocking import DONE, execute
from gym_gridwar.tanks.robot import Robot
from gym_gridwar.tanks.state import Event, Tank


def main(me: Tank, memory: Any, event: Event, step: int) -> int:
    execute(me)
    return DONE


ROBOT = Robot("sittingduck", main)
