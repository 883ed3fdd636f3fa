"""`GridWar/Hunt-v0`, as a module of PettingZoo's kind."""

from typing import Any

from gym_gridwar.envs.aec import InTurns
from gym_gridwar.hunt.env import HuntEnv

__all__ = ["env", "parallel_env"]


def parallel_env(**options: Any) -> HuntEnv:
    return HuntEnv(**options)


def env(**options: Any) -> InTurns:
    return InTurns(parallel_env(**options))
