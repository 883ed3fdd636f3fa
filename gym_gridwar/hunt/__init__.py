"""The online game, where the enemies choose their actions. Only these names are public."""

from typing import TYPE_CHECKING

from gym_gridwar._util.lazy import lazy_attributes
from gym_gridwar.hunt.constants import LEVELS, EnemyAction

if TYPE_CHECKING:
    from gym_gridwar.hunt.env import HuntEnv, HuntVectorEnv
else:
    __getattr__ = lazy_attributes(__name__, {"env": ["HuntEnv", "HuntVectorEnv"]})

__all__ = ["LEVELS", "EnemyAction", "HuntEnv", "HuntVectorEnv"]
