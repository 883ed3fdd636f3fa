"""Every algorithm as a policy that drives the envs, and the means to score any policy."""

from typing import TYPE_CHECKING

from baselines.evaluation.episode import Episode
from baselines.evaluation.profiles import Profile
from baselines.evaluation.results import Results
from baselines.evaluation.stats import Estimate
from baselines.evaluation.summary import Summary
from baselines.hunt import register_ids
from baselines.policy import Policy
from baselines.registry import TRAINED, make, names
from baselines.tanks.gallery import register_gallery
from baselines.tanks.genome import Genome
from gym_gridwar._util.lazy import lazy_attributes
from gym_gridwar.tanks import register_opponent

if TYPE_CHECKING:
    from baselines.delegation import WithPolicies
    from baselines.evaluation.battles import BattleResults, Standing, battle, round_robin
    from baselines.evaluation.missions import evaluate
    from baselines.evaluation.scoring import Score, score
    from baselines.evaluation.trials import profile
    from baselines.experiments.reproduction import reproduce
    from baselines.learned.policy import save_weights
    from baselines.mission.evolution import EvolutionSettings
    from baselines.robocode.export import export
    from baselines.tanks.breeding import GeneticSettings
    from baselines.tanks.evolution import EvolvedTanks, evolve
    from baselines.tanks.genome_tank import GenomeTank
else:
    __getattr__ = lazy_attributes(
        __name__,
        {
            "delegation": ["WithPolicies"],
            "evaluation.missions": ["evaluate"],
            "learned.policy": ["save_weights"],
            "robocode.export": ["export"],
            "mission.evolution": ["EvolutionSettings"],
            "evaluation.scoring": ["Score", "score"],
            "experiments.reproduction": ["reproduce"],
            "evaluation.battles": ["BattleResults", "Standing", "battle", "round_robin"],
            "tanks.breeding": ["GeneticSettings"],
            "tanks.evolution": ["EvolvedTanks", "evolve"],
            "tanks.genome_tank": ["GenomeTank"],
            "evaluation.trials": ["profile"],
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
