"""The tanks' methods on a task that is hard enough to part them, at equal numbers of battles."""

import statistics
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

from baselines.experiments.outside import percentage
from baselines.experiments.reproduction import Run
from baselines.runner.jobs import run_jobs
from baselines.runner.journal import Journal
from baselines.stats import estimate, figure_of
from baselines.tanks.evolution import evolve
from baselines.tanks.settings import SearchSettings
from gym_gridwar._util.checks import whole_number
from gym_gridwar._util.schema import Real
from gym_gridwar.tanks.opponents.sparring.traits import TEST

# A control draws its whole budget as one generation, so that all its tanks meet the same opponents.
_CONTROLS = {"random genomes": "random", "random programs": "gp"}
ENTRANTS = ("ga", "map-elites", "gp", *_CONTROLS)
_CONTROL_OF = {"ga": "random genomes", "map-elites": "random genomes", "gp": "random programs"}
_SETTINGS = SearchSettings(population=50, generations=30, battles=8, rounds=3)


class _Job(NamedTuple):
    entrant: str
    seed: int


@dataclass
class _Outcome:
    run: _Job
    best: str
    aps: Real
    job = property(attrgetter("run"))


def reproduce_sparring(
    run: Run,
    population: int = _SETTINGS.population,
    generations: int = _SETTINGS.generations,
    members: int = 200,
) -> dict[str, Any]:
    """Each run evolves against the training split. Its best meets so many `members` of the test."""
    settings = replace(_SETTINGS, population=population, generations=generations)
    replace(settings, population=settings.population * settings.generations)  # Or refuse it now.
    identity = settings._identity() | {"members": whole_number("members", members, 1, len(TEST))}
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
        aps = [each.aps for each in runs]
        methods[name] = {"aps": figure_of(estimate(aps), aps), "best": [each.best for each in runs]}
        if control := _CONTROL_OF.get(name):
            leads = [one.aps - other.aps for one, other in zip(runs, own[control], strict=True)]
            methods[name] |= {"control": control, "lead": figure_of(estimate(leads), leads)}
    battles = settings.population * settings.generations * settings.battles
    return identity | {"battles_in_a_search": battles, "methods": methods}


def _run(settings: SearchSettings, members: int, job: _Job) -> _Outcome:
    if job.entrant in _CONTROLS:
        settings = replace(
            settings, population=settings.population * settings.generations, generations=1
        )
    method = _CONTROLS.get(job.entrant, job.entrant)
    best = evolve("sparring", method=method, settings=settings, seed=job.seed, fresh_rounds=1).best
    return _Outcome(job, best, statistics.fmean(percentage(best, each) for each in TEST[:members]))
