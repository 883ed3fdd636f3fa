"""`GridWar/Battle-v0`, as a module of PettingZoo's kind."""

from typing import Any

from gym_gridwar.envs.aec import AECWrapper
from gym_gridwar.tanks.battle.env import BattleEnv
from gym_gridwar.utils.docstrings import with_options_of

__all__ = ["env", "parallel_env"]


@with_options_of(BattleEnv)
def parallel_env(**options: Any) -> BattleEnv:
    """A battle in which all agents act at once."""
    return BattleEnv(**options)


@with_options_of(BattleEnv)
def env(**options: Any) -> AECWrapper:
    """A battle in which the agents take turns (AEC)."""
    return AECWrapper(parallel_env(**options))
