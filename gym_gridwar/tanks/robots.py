"""Everything that you need to write a compiled opponent. See docs/guides/opponents.md."""

from gym_gridwar.compiled.jit import noinline as helper
from gym_gridwar.compiled.rng import uniform
from gym_gridwar.tanks.geometry import relative_angle
from gym_gridwar.tanks.programs.orders import (
    DONE,
    NEXT,
    drive,
    execute,
    fire,
    rescan,
    resume,
    set_adjust,
    set_drive,
    set_fire,
    set_max_turn,
    set_max_velocity,
    set_turn,
    set_turn_gun,
    set_turn_radar,
    stop,
    turn,
    turn_gun,
    turn_radar,
)
from gym_gridwar.tanks.robot import Robot

__all__ = [
    "DONE",
    "NEXT",
    "Robot",
    "drive",
    "execute",
    "fire",
    "helper",
    "relative_angle",
    "rescan",
    "resume",
    "set_adjust",
    "set_drive",
    "set_fire",
    "set_max_turn",
    "set_max_velocity",
    "set_turn",
    "set_turn_gun",
    "set_turn_radar",
    "stop",
    "turn",
    "turn_gun",
    "turn_radar",
    "uniform",
]
