"""`GridWar/Hunt-v0`, as a module of PettingZoo's kind."""

from typing import Any

from gym_gridwar.envs.aec import AECWrapper
from gym_gridwar.hunt.env import HuntEnv
from gym_gridwar.utils.docstrings import with_options_of

__all__ = ["env", "parallel_env"]


@with_options_of(HuntEnv)
def parallel_env(**options: Any) -> HuntEnv:
    """A hunt in which all agents act at once."""
    return HuntEnv(**options)


@with_options_of(HuntEnv)
def env(**options: Any) -> AECWrapper:
    """A hunt in which the agents take turns (AEC)."""
    return AECWrapper(parallel_env(**options))
