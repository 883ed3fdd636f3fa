from .delegation import WithPolicies as WithPolicies
from .evaluation.battles import (
    BattleResults as BattleResults,
    Standing as Standing,
    battle as battle,
    round_robin as round_robin,
)
from .evaluation.episode import Episode as Episode
from .evaluation.ladder import LadderResults as LadderResults, ladder as ladder
from .evaluation.matchups import profile as profile
from .evaluation.missions import evaluate as evaluate
from .evaluation.profiles import Profile as Profile
from .evaluation.results import Results as Results
from .evaluation.scoring import Score as Score, score as score
from .evaluation.stats import Estimate as Estimate
from .evaluation.summary import Summary as Summary
from .experiments.reproduction import reproduce as reproduce
from .learned.policy import save_weights as save_weights
from .mission.evolution import EvolutionSettings as EvolutionSettings
from .policy import Policy as Policy
from .registry import make as make, names as names
from .robocode.export import export as export
from .tanks.breeding import GeneticSettings as GeneticSettings
from .tanks.evolution import EvolvedTanks as EvolvedTanks, evolve as evolve
from .tanks.genome import Genome as Genome
from .tanks.genome_tank import GenomeTank as GenomeTank
