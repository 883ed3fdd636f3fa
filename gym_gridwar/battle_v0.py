"""`GridWar/Battle-v0`, as a module of PettingZoo's kind."""

from typing import Any

from gym_gridwar.envs.aec import InTurns
from gym_gridwar.tanks.battle.env import BattleEnv

__all__ = ["env", "parallel_env"]


def parallel_env(**options: Any) -> BattleEnv:
    return BattleEnv(**options)


def env(**options: Any) -> InTurns:
    return InTurns(parallel_env(**options))
