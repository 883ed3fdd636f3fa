"""The tanks' search methods at equal numbers of battles, on a task hard enough to separate them."""

import statistics
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import baselines
from baselines.evaluation.ladder import ROUNDS
from baselines.evolution.settings import SearchSettings
from baselines.runs.journal import Journal
from baselines.stats import estimate, estimate_to_json
from baselines.studies.options import SparringStudy
from baselines.studies.reproduction import Run
from baselines.tables import estimate_text, print_table
from gym_gridwar.tanks.opponents.sparring.members import TEST
from gym_gridwar.utils.checks import check_int
from gym_gridwar.utils.schema import BoundedFloat

# The controls, each with the method of `evolve` that samples it.
_CONTROLS = {"random genomes": "random", "random programs": "gp"}
_CONTROL_OF = {"ga": "random genomes", "map-elites": "random genomes", "gp": "random programs"}
METHODS = (*_CONTROL_OF, *_CONTROLS)
_TREE_MUTATION_RATE = 0.3  # A program has only 5 trees, where a genome has 30 genes.
_TEST_BATTLES_PER_MEMBER = 5


class _Job(NamedTuple):
    entrant: str  # One of `METHODS`.
    seed: int


@dataclass
class _Result:
    run: _Job
    best: str
    fitness: BoundedFloat  # Against the test split, in battles like those of the search.
    aps: BoundedFloat  # Against the test split, in the league's long battles.
    job = property(attrgetter("run"))


def run_study(run: Run, options: SparringStudy) -> dict[str, Any]:
    """Evolve against the training split, and score the best tank on `members` of the test split."""
    search = SearchSettings(options.population, options.generations, battles=8, rounds=3)
    # A control samples its whole budget as one generation, so its tanks meet the same opponents.
    control = replace(search, population=search.population * search.generations, generations=1)
    members = check_int("members", options.members, 1, len(TEST))
    settings = search.identity_for_resume() | {"members": members}
    results = run.map(
        partial(_evolve_and_test, search, control, members),
        [_Job(method, seed) for seed in run.seeds for method in METHODS],
        journal=Journal(
            run.folder / "sparring.journal", settings, _Result, player_of=attrgetter("entrant")
        ),
        unit="runs",
        label=attrgetter("entrant"),
    )
    methods: dict[str, Any] = {}
    for name in METHODS:
        by_seed = [result for result in results if result.job.entrant == name]
        methods[name] = {"control": _CONTROL_OF.get(name), "best": [r.best for r in by_seed]}
        for score in ("fitness", "aps"):
            values = [getattr(result, score) for result in by_seed]
            methods[name][score] = estimate_to_json(estimate(values), values)
    battles = control.population * control.battles
    return settings | {"battles_in_a_search": battles, "methods": methods}


def _evolve_and_test(
    search: SearchSettings, control: SearchSettings, members: int, job: _Job
) -> _Result:
    settings = control if job.entrant in _CONTROLS else search
    method = _CONTROLS.get(job.entrant, job.entrant)
    if method == "gp":
        settings = replace(settings, mutation_rate=_TREE_MUTATION_RATE)
    best = baselines.evolve(
        "sparring", method=method, settings=settings, seed=job.seed, fresh_rounds=1
    ).best
    (profile,) = baselines.profile_batch(
        [best], "sparring-test", battles=_TEST_BATTLES_PER_MEMBER * members, rounds=settings.rounds
    )
    aps = statistics.fmean(score_against_member(best, member) for member in TEST[:members])
    return _Result(job, best, profile.fitness, aps)


def score_against_member(tank: object, member: int) -> float:
    """Return the tank's percentage of the points in one league battle against a sparring member."""
    results = baselines.battle([tank, f"sparring-{member}"], battles=1, rounds=ROUNDS, seed=member)
    return 100 * results.score_share[0].mean


def print_report(report: dict[str, Any]) -> None:
    rows = [
        [name, row["control"] or "", estimate_text(row["fitness"], 3), estimate_text(row["aps"], 1)]
        for name, row in report["methods"].items()
    ]
    title = f"{report['battles_in_a_search']:,} battles each ({len(report['seeds'])} seeds, ±95%)"
    header = ["method", "its control", "fitness on test", "APS there, over 35 rounds"]
    print_table(title, header, rows, 2)
