from .constants import LEVELS as LEVELS, EnemyAction as EnemyAction
from .env import HuntEnv as HuntEnv, HuntVectorEnv as HuntVectorEnv
