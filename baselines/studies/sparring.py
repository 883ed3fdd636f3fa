"""The tanks' methods on a task that is hard enough to part them, at equal numbers of battles."""

import statistics
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

from baselines.evolution.batches import profile_batch
from baselines.evolution.evolution import evolve
from baselines.evolution.settings import SearchSettings
from baselines.runs.jobs import run_jobs
from baselines.runs.journal import Journal
from baselines.stats import estimate, estimate_to_json
from baselines.studies.outside import percentage
from baselines.studies.reproduction import Run
from gym_gridwar.tanks.opponents.sparring.traits import TEST
from gym_gridwar.utils.checks import check_int
from gym_gridwar.utils.schema import BoundedFloat

# A control draws its whole budget as one generation, so that all its tanks meet the same opponents.
_CONTROLS = {"random genomes": "random", "random programs": "gp"}
ENTRANTS = ("ga", "map-elites", "gp", *_CONTROLS)
_CONTROL_OF = {"ga": "random genomes", "map-elites": "random genomes", "gp": "random programs"}
_SETTINGS = SearchSettings(population=50, generations=30, battles=8, rounds=3)
_TREE_MUTATION_RATE = 0.3  # A program has 5 trees, where a genome has 30 genes.
_TEST_BATTLES_PER_MEMBER = 5


class _Job(NamedTuple):
    entrant: str
    seed: int


@dataclass
class _Outcome:
    run: _Job
    best: str
    fitness: BoundedFloat  # On the test split, in battles like those of the search.
    aps: BoundedFloat  # There, in the league's long battles.
    job = property(attrgetter("run"))


def reproduce_sparring(
    run: Run,
    population: int = _SETTINGS.population,
    generations: int = _SETTINGS.generations,
    members: int = 200,
) -> dict[str, Any]:
    """Each run evolves against the training split. `members` is the size of the test."""
    settings = replace(_SETTINGS, population=population, generations=generations)
    replace(settings, population=settings.population * settings.generations)  # Or refuse it now.
    identity = settings.identity_for_resume() | {
        "members": check_int("members", members, 1, len(TEST))
    }
    outcomes = run_jobs(
        partial(_run, settings, identity["members"]),
        [_Job(entrant, seed) for seed in run.seeds for entrant in ENTRANTS],
        run.executor,
        journal=Journal(run.folder / "sparring.journal", identity, _Outcome),
        unit="runs",
        label=attrgetter("entrant"),
        progress=run.progress,
    )
    own = {name: [each for each in outcomes if each.job.entrant == name] for name in ENTRANTS}
    methods: dict[str, Any] = {}
    for name, runs in own.items():
        methods[name] = {"control": _CONTROL_OF.get(name), "best": [each.best for each in runs]}
        for figure in ("fitness", "aps"):
            values = [getattr(each, figure) for each in runs]
            methods[name][figure] = estimate_to_json(estimate(values), values)
    battles = settings.population * settings.generations * settings.battles
    return identity | {"battles_in_a_search": battles, "methods": methods}


def _run(settings: SearchSettings, members: int, job: _Job) -> _Outcome:
    if job.entrant in _CONTROLS:
        settings = replace(
            settings, population=settings.population * settings.generations, generations=1
        )
    method = _CONTROLS.get(job.entrant, job.entrant)
    if method == "gp":
        settings = replace(settings, mutation_rate=_TREE_MUTATION_RATE)
    best = evolve("sparring", method=method, settings=settings, seed=job.seed, fresh_rounds=1).best
    battles = _TEST_BATTLES_PER_MEMBER * members
    (seen,) = profile_batch([best], "sparring-test", battles=battles, rounds=settings.rounds)
    aps = statistics.fmean(percentage(best, each) for each in TEST[:members])
    return _Outcome(job, best, seen.fitness, aps)
