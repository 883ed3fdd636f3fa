"""`GridWar/Battle-v1`, as a module in PettingZoo's usual form."""

from typing import Any

from gym_gridwar.envs.aec import AECWrapper
from gym_gridwar.envs.options import ParallelOptions
from gym_gridwar.tanks.battle.env import BattleEnv
from gym_gridwar.tanks.options import BattleOptions
from gym_gridwar.utils.options import takes_options

__all__ = ["env", "parallel_env"]


@takes_options(BattleOptions, ParallelOptions)
def parallel_env(**options: Any) -> BattleEnv:
    """Return a battle in which all agents act at once."""
    return BattleEnv(**options)


@takes_options(BattleOptions, ParallelOptions)
def env(**options: Any) -> AECWrapper:
    """Return a battle in which the agents take turns (AEC)."""
    return AECWrapper(parallel_env(**options))
