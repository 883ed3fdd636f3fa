"""Every algorithm as a policy that drives the envs, and the means to score any policy."""

from typing import TYPE_CHECKING

from baselines.episode import Episode
from baselines.hunt import register_ids
from baselines.policy import Policy
from baselines.registry import TRAINED, make, names
from baselines.results import Results
from baselines.stats import Estimate
from baselines.summary import Summary
from baselines.tanks.gallery import register_gallery
from baselines.tanks.genome import Genome
from baselines.tanks.profiles import Profile
from gym_gridwar.lazy import lazy_attributes
from gym_gridwar.tanks import register_opponent

if TYPE_CHECKING:
    from baselines.delegation import WithPolicies
    from baselines.evaluation import evaluate
    from baselines.learned.policy import save_weights
    from baselines.mission.evolution import EvolutionSettings
    from baselines.reproduction import reproduce
    from baselines.robocode.export import export
    from baselines.scoring import Score, score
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
            "learned.policy": ["save_weights"],
            "robocode.export": ["export"],
            "mission.evolution": ["EvolutionSettings"],
            "scoring": ["Score", "score"],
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
register_opponent("trained", TRAINED)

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
    "Score",
    "Standing",
    "Summary",
    "WithPolicies",
    "battle",
    "evaluate",
    "evolve",
    "export",
    "make",
    "names",
    "profile",
    "reproduce",
    "round_robin",
    "save_weights",
    "score",
]
