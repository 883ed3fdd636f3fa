"""The tank game. Only these names and those of `gym_gridwar.tanks.robots` are public."""

from typing import TYPE_CHECKING

from gym_gridwar._util.lazy import lazy_attributes
from gym_gridwar.tanks.constants import Outcome
from gym_gridwar.tanks.opponents import OPPONENTS, SAMPLE_ROBOTS, register_opponent

if TYPE_CHECKING:
    from gym_gridwar.tanks.agent.controls import DISCRETE_ACTIONS, MULTIDISCRETE_LEVELS
    from gym_gridwar.tanks.battle.env import BattleEnv, BattleVectorEnv
    from gym_gridwar.tanks.env import DuelEnv, DuelVectorEnv, MeleeEnv, MeleeVectorEnv
    from gym_gridwar.tanks.replay.comparison import check_trace
else:
    __getattr__ = lazy_attributes(
        __name__,
        {
            "battle.env": ["BattleEnv", "BattleVectorEnv"],
            "agent.controls": ["DISCRETE_ACTIONS", "MULTIDISCRETE_LEVELS"],
            "env": ["DuelEnv", "DuelVectorEnv", "MeleeEnv", "MeleeVectorEnv"],
            "replay.comparison": ["check_trace"],
        },
    )

__all__ = [
    "DISCRETE_ACTIONS",
    "MULTIDISCRETE_LEVELS",
    "OPPONENTS",
    "SAMPLE_ROBOTS",
    "BattleEnv",
    "BattleVectorEnv",
    "DuelEnv",
    "DuelVectorEnv",
    "MeleeEnv",
    "MeleeVectorEnv",
    "Outcome",
    "check_trace",
    "register_opponent",
]
