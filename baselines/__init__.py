"""Every algorithm as a policy that drives the envs, and the means to score any policy."""

from typing import TYPE_CHECKING

from baselines.policy import Policy
from baselines.registry import make, names
from baselines.results import Episode, Results, Summary
from baselines.stats import Estimate
from gym_gridwar.lazy import lazy_attributes

if TYPE_CHECKING:
    from baselines.evaluation import evaluate
    from baselines.mission.evolution import EvolutionSettings
    from baselines.reproduction import reproduce
    from baselines.tanks.battles import BattleResults, Standing, battle, round_robin
else:
    __getattr__ = lazy_attributes(
        __name__,
        {
            "evaluation": ["evaluate"],
            "mission.evolution": ["EvolutionSettings"],
            "reproduction": ["reproduce"],
            "tanks.battles": ["BattleResults", "Standing", "battle", "round_robin"],
        },
    )

__all__ = [
    "BattleResults",
    "Episode",
    "Estimate",
    "EvolutionSettings",
    "Policy",
    "Results",
    "Standing",
    "Summary",
    "battle",
    "evaluate",
    "make",
    "names",
    "reproduce",
    "round_robin",
]
