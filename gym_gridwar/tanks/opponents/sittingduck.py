"""Does nothing."""

from typing import Any

from gym_gridwar.tanks.robots import DONE, Robot, execute
from gym_gridwar.tanks.state import Event, Tank


def main(me: Tank, memory: Any, event: Event, step: int) -> int:
    execute(me)
    return DONE


ROBOT = Robot("sittingduck", main)
