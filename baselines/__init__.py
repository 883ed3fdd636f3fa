"""Every algorithm as a policy that drives the envs, and the means to score any policy."""

from typing import TYPE_CHECKING

from baselines.hunt import register_ids
from baselines.policy import Policy
from baselines.registry import make, names
from baselines.results import Episode, Results, Summary
from baselines.stats import Estimate
from baselines.tanks.gallery import register_gallery
from baselines.tanks.genome import Genome
from baselines.tanks.profiles import Profile
from gym_gridwar.lazy import lazy_attributes

if TYPE_CHECKING:
    from baselines.delegation import WithPolicies
    from baselines.evaluation import evaluate
    from baselines.mission.evolution import EvolutionSettings
    from baselines.reproduction import reproduce
    from baselines.tanks.battles import BattleResults, Standing, battle, round_robin
    from baselines.tanks.breeding import GeneticSettings
    from baselines.tanks.evolution import EvolvedTanks, evolve
    from baselines.tanks.genome_tank import GenomeTank
    from baselines.tanks.trials import profile
else:
    __getattr__ = lazy_attributes(
        __name__,
        {
            "delegation": ["WithPolicies"],
            "evaluation": ["evaluate"],
            "mission.evolution": ["EvolutionSettings"],
            "reproduction": ["reproduce"],
            "tanks.battles": ["BattleResults", "Standing", "battle", "round_robin"],
            "tanks.breeding": ["GeneticSettings"],
            "tanks.evolution": ["EvolvedTanks", "evolve"],
            "tanks.genome_tank": ["GenomeTank"],
            "tanks.trials": ["profile"],
        },
    )

register_ids()
register_gallery()

__all__ = [
    "BattleResults",
    "Episode",
    "Estimate",
    "EvolutionSettings",
    "EvolvedTanks",
    "GeneticSettings",
    "Genome",
    "GenomeTank",
    "Policy",
    "Profile",
    "Results",
    "Standing",
    "Summary",
    "WithPolicies",
    "battle",
    "evaluate",
    "evolve",
    "make",
    "names",
    "profile",
    "reproduce",
    "round_robin",
]
