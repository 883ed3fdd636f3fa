"""Hong and Cho's experiments, and our figures beside theirs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

from baselines.evaluation.matchups import Matchups, profile
from baselines.evaluation.profiles import STYLES
from baselines.evolution.evaluator import Evaluator
from baselines.evolution.evolution import concluded
from baselines.evolution.genome import Genome
from baselines.evolution.search import Search, run_generations
from baselines.evolution.settings import GeneticSettings
from baselines.runs.jobs import run_jobs
from baselines.runs.journal import Journal
from baselines.stats import estimate, estimate_to_json, rate
from baselines.studies.real_champion import against_real_robot, matchups_with
from baselines.studies.reproduction import Run
from gym_gridwar.utils.checks import check_choice, check_int
from gym_gridwar.utils.files import PathLike
from gym_gridwar.utils.schema import BoundedFloat

# Table 4: behaviours discovered, and the most frequent codes for the main loop and for a scan.
TABLE_4 = {
    "corners": (23, "000310", "001003"),
    "fire": (13, "000200", "012413"),
    "walls": (7, "400302", "412223"),
    "veteran": (4, "000313", "011112"),  # BigBear's row.
    "champion": None,
}
TABLE_5 = {
    "Rambo": "012312",
    "Master shot": "412422",
    "Bumping king": "401022",
    "Runaway": "210003",
    "Upset driver": "012112",
}
METHODS = ("ga", "map-elites", "random")
_BIG_BEAR = "veteran"
_TABLE_4_GENERATIONS = 150
_RELIABLE = 0.9


class _Job(NamedTuple):
    opponent: str
    method: str
    seed: int


@dataclass
class _Stage:
    best: Genome
    win_rate: BoundedFloat
    fitness: BoundedFloat
    discoveries: list[Genome]
    styles: list[str]


@dataclass
class _Run:
    run: _Job
    at_100: _Stage
    at_end: _Stage
    job = property(attrgetter("run"))


def reproduce_tanks(
    run: Run,
    opponents: Sequence[str] = tuple(TABLE_4),
    generations: int = _TABLE_4_GENERATIONS,
    fresh_rounds: int = 500,
    robot: PathLike | None = None,
) -> dict[str, Any]:
    """The GA runs to `generations` for Table 4. Methods are compared at Table 3's 100, or fewer."""
    names = list(dict.fromkeys(check_choice("opponent", name, TABLE_4) for name in opponents))
    longest = GeneticSettings(generations=generations)
    fresh_rounds = check_int("fresh_rounds", fresh_rounds, 1)
    if robot is not None and _BIG_BEAR not in names:
        raise ValueError(f"robot: it meets the discoveries against {_BIG_BEAR}; add that opponent")
    real = None if robot is None else matchups_with(robot)
    jobs = [
        _Job(name, method, each)
        for name in names
        for method in (METHODS if TABLE_4[name] else ["ga"])
        for each in run.seeds
    ]
    identity = {"generations": longest.generations, "fresh_rounds": fresh_rounds}
    runs = run_jobs(
        partial(_run, longest, fresh_rounds),
        jobs,
        run.executor,
        journal=Journal(run.folder / "tanks.journal", identity, _Run),
        unit="runs",
        label=lambda job: f"{job.method} against {job.opponent}",
        progress=run.progress,
    )

    def stages(name: str, method: str, stage: str) -> list[_Stage]:
        return [getattr(each, stage) for each in runs if each.job[:2] == (name, method)]

    def of(name: str, method: str, stage: str) -> dict[str, Any]:
        return _summary(stages(name, method, stage), fresh_rounds)

    report = {
        **identity,
        "table_4": {name: {"paper": TABLE_4[name], **of(name, "ga", "at_end")} for name in names},
        "methods": {
            name: {method: of(name, method, "at_100") for method in METHODS}
            for name in names
            if TABLE_4[name]
        },
        "codes": _paper_codes(names, run.seeds[0], fresh_rounds),
    }
    if real:
        last = stages(_BIG_BEAR, "ga", "at_end")
        found = [each.best for each in last], [each.discoveries for each in last]
        report["robot"] = against_real_robot(run, real, *found)
    return report


def _run(longest: GeneticSettings, fresh_rounds: int, job: _Job) -> _Run:
    usual = replace(longest, generations=min(longest.generations, GeneticSettings.generations))
    lengths = [usual] * bool(TABLE_4[job.opponent]) + [longest] * (job.method == "ga")
    search, evaluator, stages = Search(), Evaluator(Matchups(job.opponent), None), []
    for settings in dict.fromkeys(lengths):  # The longer goes on from the shorter.
        list(run_generations(search, job.method, settings, job.seed, evaluator))
        run = concluded(search, evaluator, job.seed, fresh_rounds)
        best, found = Genome(run.best), [Genome(each.genome) for each in run.discoveries]
        stages.append(_Stage(best, run.win_rate, run.profile.fitness, found, [*run.styles]))
    return _Run(job, stages[0], stages[-1])


def _summary(outcomes: list[_Stage], rounds: int) -> dict[str, Any]:
    found = [genome for outcome in outcomes for genome in outcome.discoveries]
    counts, styles = (
        [len(each.discoveries) for each in outcomes],
        [len(each.styles) for each in outcomes],
    )
    wins, fitness = [each.win_rate for each in outcomes], [each.fitness for each in outcomes]
    return {
        "discovered": estimate_to_json(estimate(counts, least=0), counts),
        "named_styles": estimate_to_json(rate(styles, len(STYLES), len(STYLES)), styles),
        "win_rate": estimate_to_json(rate(wins, rounds), wins),
        "fitness": estimate_to_json(rate(fitness, rounds), fitness),
        "reliable_seeds": sum(outcome.win_rate >= _RELIABLE for outcome in outcomes),
        "seeds_by_style": {
            style: sum(style in outcome.styles for outcome in outcomes) for style in STYLES
        },
        "most_frequent": [_commonest(found, behaviour) for behaviour in (0, 1)] if found else None,
        "best": [outcome.best for outcome in outcomes],
    }


def _commonest(genomes: list[Genome], behaviour: int) -> str:
    """Without the target choice, which has no effect in a duel."""
    return Counter(genome.codes[behaviour][:-1] for genome in genomes).most_common(1)[0][0] + "*"


def _paper_codes(opponents: list[str], seed: int, rounds: int) -> list[dict[str, Any]]:
    """Each code as a whole genome; and each row of Table 4, with the main loop's for the hits."""
    entries = []
    for name in opponents:
        if row := TABLE_4[name]:
            _, main, scan = row
            together = "-".join([main, scan, main, main, main])
            entries += [("main loop", main, name), ("scan", scan, name), ("both", together, name)]
    entries += [(style, code, "walls") for style, code in TABLE_5.items() if "walls" in opponents]
    rows = []
    for role, genome, opponent in entries:
        seen = profile(genome, opponent, rounds=rounds, seed=seed)
        own = {"paper": role, "genome": genome, "opponent": opponent, "style": seen.style}
        rows.append(own | seen._asdict())
    return rows
