from .agent.controls import (
    DISCRETE_ACTIONS as DISCRETE_ACTIONS,
    MULTIDISCRETE_LEVELS as MULTIDISCRETE_LEVELS,
)
from .battle.env import BattleEnv as BattleEnv, BattleVectorEnv as BattleVectorEnv
from .constants import Outcome as Outcome
from .env import (
    DuelEnv as DuelEnv,
    DuelVectorEnv as DuelVectorEnv,
    MeleeEnv as MeleeEnv,
    MeleeVectorEnv as MeleeVectorEnv,
)
from .opponents import (
    OPPONENTS as OPPONENTS,
    SAMPLE_ROBOTS as SAMPLE_ROBOTS,
    register_opponent as register_opponent,
)
from .replay import check_trace as check_trace
