"""`GridWar/Battle-v1`, as a module of PettingZoo's kind."""

from typing import Any

from gym_gridwar.envs.aec import AECWrapper
from gym_gridwar.registration import TANKS_V1
from gym_gridwar.tanks.battle.env import BattleEnv
from gym_gridwar.utils.docstrings import with_options_of

__all__ = ["env", "parallel_env"]


@with_options_of(BattleEnv)
def parallel_env(**options: Any) -> BattleEnv:
    """A battle in which all agents act at once, and only a victory pays."""
    battle = BattleEnv(**{**TANKS_V1, **options})
    battle.metadata["name"] = "battle_v1"
    return battle


@with_options_of(BattleEnv)
def env(**options: Any) -> AECWrapper:
    """The same, with the agents taking turns (AEC)."""
    return AECWrapper(parallel_env(**options))
