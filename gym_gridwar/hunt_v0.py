"""`GridWar/Hunt-v0`, as a module in PettingZoo's usual form."""

from typing import Any

from gym_gridwar.envs.aec import AECWrapper
from gym_gridwar.envs.options import ParallelOptions
from gym_gridwar.hunt.env import HuntEnv
from gym_gridwar.hunt.options import HuntOptions
from gym_gridwar.utils.options import takes_options

__all__ = ["env", "parallel_env"]


@takes_options(HuntOptions, ParallelOptions)
def parallel_env(**options: Any) -> HuntEnv:
    """Return a hunt in which all agents act at once."""
    return HuntEnv(**options)


@takes_options(HuntOptions, ParallelOptions)
def env(**options: Any) -> AECWrapper:
    """Return a hunt in which the agents take turns (AEC)."""
    return AECWrapper(parallel_env(**options))
