"""The search for tanks, and its checkpoint: one JSON file that each generation replaces."""

import json
import sys
import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from baselines.evaluation.matchups import Matchups
from baselines.evaluation.profiles import Profile, pooled
from baselines.evolution.evaluator import Evaluator, confirm_winners, race
from baselines.evolution.genomes.genome import parse_genome
from baselines.evolution.gp.program import Program
from baselines.evolution.operators import GenomeOperators, Operators, ProgramOperators
from baselines.evolution.population import Generation, Search, Specimen, fittest_first
from baselines.evolution.report import EvolvedTanks, save_report
from baselines.evolution.settings import GeneticSettings, SearchSettings
from baselines.runs.folders import make_run_folder, run_name, slug
from baselines.runs.progress import progress_bar
from baselines.runs.resume import check_settings
from gym_gridwar.utils.checks import check_choice, check_int, printable, to_dataclass
from gym_gridwar.utils.files import PathLike, check_resumable, expand_path, read_json, write_text
from gym_gridwar.utils.schema import validate

_CHECKPOINT_FORMAT = 1
_MAX_CHECKPOINT_BYTES = 256 << 20
# Each method, with the settings that it would ignore and therefore refuses.
_METHODS = {
    "ga": ["max_nodes"],
    "map-elites": ["max_nodes"],
    "random": ["max_nodes", "selection", "crossover", "mutation"],
    "gp": ["actions"],
}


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
    """Search for tanks that win. See docs/evolution.md.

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
        out_parent: If `out` is None, the run's folder is made here and named by its settings.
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

    identity, generations = _run_identity(matchups, method, settings, seed), settings.generations
    label = f"{slug('-'.join(matchups.opponents))}-{method}-{str(seed)[:20]}"
    folder = make_run_folder(out, out_parent, run_name(label, [identity, generations]))
    if checkpoint is None and folder is not None:
        checkpoint = folder / "checkpoint.json"
    parse = Program if method == "gp" else partial(parse_genome, settings.actions)
    search = Search() if checkpoint is None else _load_search(checkpoint, identity, parse)
    if (done := len(search.history)) > generations:
        raise ValueError(f"{checkpoint}: it has {done} generations already; ask for that or more")
    if done and progress:
        print(f"Resuming from {printable(str(checkpoint))}", file=sys.stderr)

    with progress_bar("generations", generations, progress, done) as advance, closing(matchups):
        if executor is None:
            for match in matchups.matches:  # Compile before the clock starts.
                match.compile()
        start = time.perf_counter() - search.seconds
        for latest in run_generations(search, method, settings, seed, operators, evaluator):
            search.seconds = time.perf_counter() - start
            if checkpoint is not None:
                _save_search(checkpoint, identity, search)
            advance(f"best {latest.best_fitness:.3f}, mean {latest.mean_fitness:.3f}")
        rng = np.random.default_rng([seed, 1, generations])
        discoveries = confirm_winners(search, evaluator, rng)
        best = race(search, discoveries, evaluator, rng)
        (profiles,) = evaluator.play([best], fresh_rounds, rng)

    run = EvolvedTanks(
        best=best,
        profile=evaluator.with_fitness(pooled(*profiles)),
        win_rates={name: p.win_rate for name, p in zip(matchups.labels, profiles, strict=True)},
        discoveries=discoveries,
        archive=search.archive,
        history=search.history,
        seconds=time.perf_counter() - start,
        folder=folder,
    )
    if folder is not None:
        save_report(run, identity | {"generations": generations}, folder)
    return run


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
            if method == "map-elites":
                pool, elites = search.archive, []
            else:
                ranked = fittest_first(search.population)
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


def _run_identity(
    matchups: Matchups, method: str, settings: GeneticSettings, seed: int
) -> dict[str, Any]:
    """Return the settings that a checkpoint must share with a run that resumes it."""
    identity: dict[str, Any] = {"opponents": matchups.opponents, "melee": matchups.melee}
    identity |= {"field": matchups.field.size, "cooling": matchups.field.cooling}
    if matchups.uses_robocode:  # A jar may change under the same name.
        robots = [player for roster in matchups.rosters for player in roster.players[1:]]
        identity |= {"engine": "robocode", "robots": [r.identity_for_resume() for r in robots]}
    identity |= {"method": method, "seed": seed, **settings.identity_for_resume()}
    del identity["generations"]
    return identity


@dataclass
class _Checkpoint:
    history: list[Generation]
    population: list[tuple[str, Profile]]
    archive: list[tuple[str, Profile]]
    leaders: list[tuple[str, Profile]]
    seconds: float


def _save_search(path: PathLike, identity: dict[str, Any], search: Search) -> None:
    content = {"settings": identity, **vars(search)}
    document = {"format": _CHECKPOINT_FORMAT, "checksum": _checksum(content), **content}
    write_text(path, json.dumps(document) + "\n")


def _load_search(path: PathLike, identity: dict[str, Any], parse: Callable[[str], Any]) -> Search:
    """Return the stored search, or a new one. A damaged file, or another run's, is refused."""
    check_resumable(path)
    if not expand_path(path).exists():
        return Search()
    try:
        content = read_json(path, _CHECKPOINT_FORMAT, _MAX_CHECKPOINT_BYTES)
    except ValueError as error:
        raise ValueError(f"{error}. The checkpoint is left as it is") from None
    del content["format"]
    with suppress(OverflowError, RecursionError):
        if content.pop("checksum", None) == _checksum(content):
            check_settings(path, content.get("settings"), json.loads(json.dumps(identity)))
            stored = validate(str(path), _Checkpoint, content)
            population, archive, leaders = (
                [Specimen(parse(text), profile) for text, profile in group]
                for group in (stored.population, stored.archive, stored.leaders)
            )
            return Search(stored.history, population, archive, leaders, stored.seconds)
    raise ValueError(
        f"{path}: damaged, or not a checkpoint. It is left as it is; move it to start afresh"
    )


def _checksum(content: object) -> int:
    """Return a checksum of the values, which survives a change of layout or encoding."""
    values = json.loads(json.dumps(content), parse_int=float)
    return zlib.crc32(json.dumps(values, sort_keys=True).encode())
