"""`evolve`: the search for tanks, from its arguments to its report."""

import sys
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from contextlib import closing, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from baselines.evaluation.matchups import Matchups
from baselines.evaluation.profiles import pooled
from baselines.evolution.checkpoint import load_search, save_search
from baselines.evolution.evaluator import Evaluator, confirm_winners, race
from baselines.evolution.genomes.genome import parse_genome
from baselines.evolution.gp.program import Program
from baselines.evolution.old_formats import OldGenomeOperators, OldMatchups, is_repeatable
from baselines.evolution.operators import GenomeOperators, Operators, ProgramOperators
from baselines.evolution.population import Generation, Search, fittest_first
from baselines.evolution.report import REPORT_FILE, EvolvedTanks, check_folder, save_report
from baselines.evolution.settings import GeneticSettings, SearchSettings
from baselines.runs.folders import run_in_folder, run_name, slug
from baselines.runs.locks import locked
from baselines.runs.progress import progress_bar
from baselines.runs.resume import StaleRunError, check_replay, copy_for_replay
from gym_gridwar.utils.checks import check_choice, check_int, printable, to_dataclass
from gym_gridwar.utils.files import PathLike, check_resumable, expand_path

_FIRST_GENERATIONS_CHECKED = 3
# Each method, with the settings that it would ignore and therefore refuses.
_METHODS = {
    "ga": ["max_nodes"],
    "map-elites": ["max_nodes"],
    "random": ["max_nodes", "selection", "crossover", "mutation"],
    "gp": ["actions"],
}


class _Job(NamedTuple):
    """The arguments of `run_generations` that stay the same throughout a search."""

    method: str
    settings: GeneticSettings
    seed: int
    operators: Operators
    evaluator: Evaluator


def evolve(
    opponents: Any = "walls",
    *,
    melee: bool = False,
    method: str = "ga",
    settings: Any = None,
    seed: int = 0,
    field: tuple[int, int] = (800, 600),
    cooling: float = 0.1,
    engine: str | None = None,
    fresh_rounds: int = 500,
    executor: Executor | None = None,
    checkpoint: PathLike | None = None,
    out: PathLike | None = None,
    out_parent: PathLike | None = None,
    progress: bool = False,
) -> EvolvedTanks:
    """Search for tanks that win. See docs/guides/evolution.md.

    Args:
        opponents: Anything that `make` takes, a list of those, or a dict that names them.
        melee: Fight all the opponents at once instead of one by one.
        method: "ga", "map-elites" or "random" to find genomes, or "gp" to find programs.
        settings: A `GeneticSettings`, a `SearchSettings`, or a dict of their fields. The default is
            the paper's settings.
        seed: The seed of the whole run.
        field: The width and height of the field.
        cooling: The heat that a gun loses each tick.
        engine: "gridwar" or "robocode". The default is "robocode" only if an opponent is a jar.
        fresh_rounds: The number of rounds against each opponent that give the reported win rate.
        executor: A `concurrent.futures.Executor` that shares the work out. It changes no result.
        checkpoint: A file that saves each generation. A run resumes from it, and may go on to more
            generations. The default is `checkpoint.json` in the run's folder, if it has one.
        out: The run's folder, for the checkpoint, the report and the plots.
        out_parent: If `out` is None, the run's folder is made here and named by its settings. Only
            an interrupted run resumes there. Otherwise the new folder's name gets a number.
        progress: Report a resumption on standard error, and show a bar if that is a terminal.
    """
    method, seed = check_choice("method", method, _METHODS), check_int("seed", seed, 0)
    fresh_rounds = check_int("fresh_rounds", fresh_rounds, 1)
    kind = SearchSettings if isinstance(settings, Mapping) else GeneticSettings
    settings = kind() if settings is None else to_dataclass("settings", kind, settings)
    for name in _METHODS[method]:
        if getattr(settings, name) != getattr(SearchSettings, name):
            raise ValueError(f"{name}: the method {method} has no use for it")
    if settings.actions:
        settings.actions.compile()
    operators = ProgramOperators(settings) if method == "gp" else GenomeOperators(settings)
    (example,) = operators.create(1, np.random.default_rng(0))  # Its robot can play any other.
    matchups = Matchups(opponents, melee, field, cooling, example, engine, settings.rounds)
    evaluator = Evaluator(matchups, executor, settings.hook("fitness"))
    job = _Job(method, settings, seed, operators, evaluator)
    identity = _run_identity(matchups, method, settings, seed)

    def run(folder: Path | None) -> EvolvedTanks:
        path = folder / "checkpoint.json" if folder and checkpoint is None else checkpoint
        if path is not None:
            check_resumable(path)
        if folder is not None:
            check_folder(folder, method)
        with nullcontext() if path is None else locked(path), closing(matchups):
            evolved = _finish(job, _search(job, identity, path, progress), fresh_rounds, folder)
        if folder is not None:
            save_report(evolved, identity | {"generations": settings.generations}, folder)
        return evolved

    label = f"{slug('-'.join(matchups.opponents))}-{method}-{str(seed)[:20]}"
    name = run_name(label, [identity, settings.generations])
    default = None if out_parent is None else expand_path(out_parent) / name
    return run_in_folder(run, out, default, REPORT_FILE)


def run_generations(
    search: Search,
    method: str,
    settings: GeneticSettings,
    seed: int,
    operators: Operators,
    evaluator: Evaluator,
) -> Iterator[Generation]:
    """Run the paper's five steps from where `search` stands. Random search only repeats 1 and 2."""
    # 5. Repeat until the last generation.
    while len(search.history) < settings.generations:
        rng = np.random.default_rng([seed, 0, len(search.history)])
        if method == "random" or not search.history:
            # 1. Initialise the population.
            population = operators.create(settings.population, rng)
        else:
            # 3. Select pairs of parents, by fitness or uniformly from MAP-Elites' archive.
            search.parents = search.archive if method == "map-elites" else search.population
            if method == "map-elites":
                pool, elites = search.parents, []
            else:
                ranked = fittest_first(search.parents)
                pool = ranked[: max(round(settings.selection_rate * len(ranked)), 1)]
                elites = [specimen.genome for specimen in ranked[: settings.elites]]
            count = settings.population - len(elites)
            parents = operators.select(pool, count + count % 2, method == "map-elites", rng)
            # 4. Cross the parents over, and mutate the children.
            population = elites + operators.mutate(operators.cross(parents, rng), rng)[:count]
        # 2. Evaluate each individual by battles.
        specimens = evaluator.evaluate(population, settings.battles, rng)
        search.add(specimens, operators.diversity(population))
        yield search.history[-1]


def _search(
    job: _Job, identity: dict[str, Any], checkpoint: PathLike | None, progress: bool
) -> Search:
    """Run all the generations that the checkpoint does not hold yet."""
    matchups, generations, search = job.evaluator.matchups, job.settings.generations, Search()
    if checkpoint is not None:
        # A file may change under the same name, so the checkpoint holds the opponents' contents.
        identity = identity | {"robots": [r.identity_for_resume() for r in matchups.players[1:]]}
        parse = Program if job.method == "gp" else partial(parse_genome, job.settings.actions)
        search = load_search(checkpoint, identity, parse)
        if (done := len(search.history)) > generations:
            raise StaleRunError(
                f"{checkpoint}: it has {done} generations already; ask for that or more"
            )
        _check_search(job, search, checkpoint)
        if done and progress:
            print(f"Resuming from {printable(str(checkpoint))}", file=sys.stderr)

    with progress_bar("generations", generations, progress, len(search.history)) as advance:
        if job.evaluator.executor is None:
            for match in matchups.matches:  # Compile before the clock starts.
                match.compile()
        start = time.perf_counter() - search.seconds
        for latest in run_generations(search, *job):
            search.seconds = time.perf_counter() - start
            if checkpoint is not None:
                save_search(checkpoint, identity, search)
            advance(f"best {latest.best_fitness:.3f}, mean {latest.mean_fitness:.3f}")
    return search


def _check_search(job: _Job, search: Search, path: PathLike) -> None:
    """Breed and evaluate the last and the first generations again, and compare them."""
    evaluator, done = job.evaluator, len(search.history)
    if evaluator.matchups.uses_robocode:
        # Robocode is not deterministic, so a short search in our engine stands in for the replay.
        evaluator = evaluator._replace(matchups=evaluator.matchups.in_own_engine())
        probe = _first_generations(job._replace(evaluator=evaluator), _FIRST_GENERATIONS_CHECKED)
        check_replay(path, "a short search in our own engine", search.probe or probe, probe)
        search.probe = probe
        return
    if done > max(search.old_generations, 1):
        last = Search(search.history[:-1], search.parents, search.parents)
        next(run_generations(last, *copy_for_replay(job)))
        check_replay(path, f"generation {done}", search.population, last.population)
    if search.old_generations:
        done = search.old_generations if is_repeatable(job.method, evaluator.matchups) else 0
        evaluator = evaluator._replace(matchups=OldMatchups(evaluator.matchups))
        job = job._replace(operators=OldGenomeOperators(job.settings), evaluator=evaluator)
    if count := min(done, _FIRST_GENERATIONS_CHECKED):
        for index, generation in enumerate(_first_generations(job, count)):
            check_replay(path, f"generation {index + 1}", search.history[index], generation)


def _first_generations(job: _Job, count: int) -> list[Generation]:
    job = job._replace(settings=replace(job.settings, generations=count))
    return [*run_generations(Search(), *copy_for_replay(job))]


def _finish(job: _Job, search: Search, fresh_rounds: int, folder: Path | None) -> EvolvedTanks:
    """Confirm the discoveries, choose the best tank, and measure it in fresh rounds."""
    evaluator, start = job.evaluator, time.perf_counter() - search.seconds
    rng = np.random.default_rng([job.seed, 1, job.settings.generations])
    discoveries = confirm_winners(search, evaluator, rng)
    best = race(search, discoveries, evaluator, rng)
    (profiles,) = evaluator.play([best], fresh_rounds, rng)
    labelled = zip(evaluator.matchups.labels, profiles, strict=True)
    return EvolvedTanks(
        best=best,
        profile=evaluator.with_fitness(pooled(*profiles)),
        win_rates={label: profile.win_rate for label, profile in labelled},
        discoveries=discoveries,
        archive=search.archive,
        history=search.history,
        seconds=time.perf_counter() - start,
        folder=folder,
    )


def _run_identity(
    matchups: Matchups, method: str, settings: GeneticSettings, seed: int
) -> dict[str, Any]:
    """Return the settings that a checkpoint must share with a run that resumes it."""
    identity: dict[str, Any] = {"opponents": matchups.opponents, "melee": matchups.melee}
    identity |= {"field": matchups.field.size, "cooling": matchups.field.cooling}
    if matchups.uses_robocode:
        identity["engine"] = "robocode"
    identity |= {"method": method, "seed": seed, **settings.identity_for_resume()}
    del identity["generations"]
    return identity
