from .bench.suite import benchmark as benchmark
from .enemies_v0 import WithPolicies as WithPolicies
from .evaluation.battles import (
    BattleResults as BattleResults,
    Standing as Standing,
    battle as battle,
    round_robin as round_robin,
)
from .evaluation.evaluating import evaluate as evaluate
from .evaluation.ladder import (
    LadderResults as LadderResults,
    ladder as ladder,
    plot_ladder as plot_ladder,
)
from .evaluation.matchups import profile as profile
from .evaluation.profiles import Profile as Profile
from .evaluation.scoring import Score as Score, score as score
from .evolution.evaluator import profile_batch as profile_batch
from .evolution.genomes.basic_actions import BasicActions as BasicActions
from .evolution.genomes.genome import Genome as Genome
from .evolution.genomes.tank import GenomeTank as GenomeTank
from .evolution.gp.program import Program as Program
from .evolution.report import EvolvedTanks as EvolvedTanks
from .evolution.search import evolve as evolve
from .evolution.settings import GeneticSettings as GeneticSettings, SearchSettings as SearchSettings
from .learned.policy import save_weights as save_weights
from .mission.evolution import EvolutionSettings as EvolutionSettings
from .play.keyboard import play_tank as play_tank, play_vehicle as play_vehicle
from .play.watch import (
    replay as replay,
    show_world as show_world,
    watch_battle as watch_battle,
    watch_mission as watch_mission,
)
from .policy import Policy as Policy
from .registry import make as make, names as names
from .results.episode import Episode as Episode, HuntEpisode as HuntEpisode
from .results.results import Results as Results
from .results.run_comparison import RunComparison as RunComparison
from .results.summary import Comparison as Comparison, Summary as Summary
from .robocode.export import export as export
from .stats import Estimate as Estimate
from .studies.leaderboard import leaderboard as leaderboard
from .studies.mission import learn_rules as learn_rules
from .studies.reproduction import reproduce as reproduce
from .studies.worlds import (
    check_world as check_world,
    pareto as pareto,
    write_worlds as write_worlds,
)
from .tracks.entry import TrackEntry as TrackEntry
from .tracks.results import TrackResults as TrackResults
from .tracks.track import Track as Track, track as track
from .training.settings import TrainingSettings as TrainingSettings
from .training.train import train as train
