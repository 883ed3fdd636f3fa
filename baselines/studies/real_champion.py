"""Table 4's last row, with a real robot in BigBear's place: do discoveries made here beat it?"""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Any

from baselines.evaluation.matchups import Matchups
from baselines.evolution.confirmation import WINNING_RATE
from baselines.evolution.evaluator import play_genome
from baselines.evolution.genome import Genome
from baselines.runs.jobs import run_jobs
from baselines.runs.journal import Journal
from baselines.stats import estimate_to_json, rate
from baselines.studies.reproduction import Run
from gym_gridwar.utils.files import PathLike
from gym_gridwar.utils.schema import BoundedFloat

_ROUNDS = 60


@dataclass
class _Measured:
    genome: Genome
    win_rate: BoundedFloat
    job = property(attrgetter("genome"))


def matchups_with(jar: PathLike) -> Matchups:
    """Whatever would keep it from playing is raised now, and not after the evolution."""
    with closing(matchups := Matchups([jar], engine="robocode")):
        matchups.rosters[0].open()
    return matchups


def against_real_robot(
    run: Run, matchups: Matchups, best: Sequence[Genome], discoveries: Sequence[Sequence[Genome]]
) -> dict[str, Any]:
    """`best` and `discoveries` go by seed. Each round is a battle, as in the evolution."""
    genomes = [*best, *(genome for own in discoveries for genome in own)]
    identity = {"robot": matchups.rosters[0].players[1].identity_for_resume(), "rounds": _ROUNDS}
    with closing(matchups):
        measured = run_jobs(
            partial(_measure, matchups),
            genomes,
            run.executor,
            journal=Journal(run.folder / "robot.journal", identity, _Measured),
            unit="genomes in Robocode",
            progress=run.progress,
        )
    wins = {each.genome: each.win_rate for each in measured}
    of_best = [wins[genome] for genome in best]
    return {
        "robot": matchups.opponents[0],
        "rounds": _ROUNDS,
        "discovered": sum(map(len, discoveries)),
        "still_win": sum(wins[genome] >= WINNING_RATE for own in discoveries for genome in own),
        "win_rate": estimate_to_json(rate(of_best, _ROUNDS), of_best),
        "by_genome": wins,
    }


def _measure(matchups: Matchups, genome: Genome) -> _Measured:
    return _Measured(genome, play_genome(matchups, 0, _ROUNDS, genome)[0].win_rate)
