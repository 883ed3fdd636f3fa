"""Evolves a tank: the search, its checkpoints, and the confirmation of what it found."""

import time
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from baselines.evaluation.matchups import Matchups
from baselines.evaluation.profiles import STYLES, Profile, pooled
from baselines.evolution import checkpoint as checkpoints
from baselines.evolution.confirmation import best_genome, discoveries
from baselines.evolution.evaluator import Evaluator
from baselines.evolution.operators.base import METHODS, Operators
from baselines.evolution.population import Individual, Specimen
from baselines.evolution.search import Generation, Search, run_generations
from baselines.evolution.settings import GeneticSettings, SearchSettings, search_settings
from baselines.runs.progress import progress_bar
from gym_gridwar.utils.checks import check_choice, check_int
from gym_gridwar.utils.files import PathLike

_FRESH_ROUNDS = 500


@dataclass(frozen=True)
class EvolvedTanks:
    """What `evolve` found.

    Attributes:
        best: The `Genome` that won the final race, or with the method "gp" the `Program`.
        profile: The best one's, in fresh rounds that had no part in choosing it.
        win_rates: In those rounds, by opponent.
        discoveries: Confirmed winners, no two in one cell of the archive.
        archive: Each cell's fittest, as the search measured it.
        history: The figures of each generation.
        seconds: Those before a resumption too. Compiling here is left out.
    """

    best: Individual
    profile: Profile
    win_rates: dict[str, float]
    discoveries: list[Specimen]
    archive: list[Specimen]
    history: list[Generation]
    seconds: float

    @property
    def win_rate(self) -> float:
        return self.profile.win_rate

    @property
    def styles(self) -> dict[str, Specimen]:
        """The fittest discovery of each style that was found."""
        found = {each.profile.style: each for each in reversed(self.discoveries)}
        return {style: found[style] for style in STYLES if style in found}


def evolve(
    opponents: Any = "walls",
    *,
    melee: bool = False,
    method: str = "ga",
    settings: GeneticSettings | None = None,
    seed: int = 0,
    field: tuple[int, int] = (800, 600),
    cooling: float = 0.1,
    engine: str | None = None,
    fresh_rounds: int = _FRESH_ROUNDS,
    executor: Executor | None = None,
    checkpoint: PathLike | None = None,
    progress: bool = False,
) -> EvolvedTanks:
    """Search for tanks that win. See docs/evolution.md.

    Args:
        opponents: Anything that `make` takes; or a list of those, or a dict that names them. With a
            robot's jar among them, each fitness is taken from real Robocode.
        melee: Fight them all at once, and not one by one.
        method: "ga", "map-elites" or "random", which find genomes; or "gp", which finds programs.
        settings: A `GeneticSettings`, a `SearchSettings` with hooks, or a dict of their fields. By
            default the paper's.
        seed: Fixes the whole run.
        field: Its width and height.
        cooling: The heat that a gun loses each tick.
        engine: "gridwar", or "robocode" for the real game. By default it is "robocode" if any tank
            is a robot's jar.
        fresh_rounds: Against each opponent, for the best one's win rate.
        executor: A `concurrent.futures.Executor` that shares the work out. It changes no result.
        checkpoint: A file that saves each generation and resumes the run, to more generations too.
        progress: Show a bar, if standard error is a terminal.
    """
    method, seed = check_choice("method", method, METHODS), check_int("seed", seed, 0)
    fresh_rounds = check_int("fresh_rounds", fresh_rounds, 1)
    own = search_settings(settings)
    matchups = matchups_for(method, own, opponents, melee, field, cooling, engine=engine)
    return evolve_in(matchups, method, own, seed, fresh_rounds, executor, checkpoint, progress)


def matchups_for(method: str, settings: SearchSettings, *where: Any, **engine: Any) -> Matchups:
    tank = Operators(method, settings).example()
    if settings.actions:
        settings.actions._compile()
    return Matchups(*where, tank=tank, rounds=settings.rounds, **engine)  # type: ignore[misc]


def evolve_in(
    matchups: Matchups,
    method: str,
    settings: SearchSettings,
    seed: int,
    fresh_rounds: int,
    executor: Executor | None,
    checkpoint: PathLike | None,
    progress: bool,
) -> EvolvedTanks:
    identity = run_identity(matchups, method, settings, seed)
    read = Operators(method, settings).species.read
    search = Search() if checkpoint is None else checkpoints.load(checkpoint, identity, read)
    done, total = len(search.history), settings.generations
    if done > total:
        raise ValueError(f"{checkpoint}: it has {done} generations already; ask for that or more")
    evaluator = Evaluator(matchups, executor, settings._hook("fitness"))
    with progress_bar("generations", total, progress, done) as count, closing(matchups):
        if executor is None:
            matchups.compile()
        began = time.perf_counter() - search.seconds
        for latest in run_generations(search, method, settings, seed, evaluator):
            search.seconds = time.perf_counter() - began
            if checkpoint is not None:
                checkpoints.save(checkpoint, identity, search)
            count(f"best {latest.best_fitness:.3f}, mean {latest.mean_fitness:.3f}")
        return concluded(search, evaluator, seed, fresh_rounds)


def concluded(search: Search, evaluator: Evaluator, seed: int, fresh_rounds: int) -> EvolvedTanks:
    """What `search` has found so far, by rounds that had no part in it."""
    began, generator = time.perf_counter(), np.random.default_rng([seed, 1, len(search.history)])
    confirmed = discoveries(search, evaluator, generator)
    best = best_genome(search, confirmed, evaluator, generator)
    (fresh,) = evaluator.profiles([best], fresh_rounds, generator)
    labels = evaluator.matchups.labels
    return EvolvedTanks(
        best,
        evaluator.judged(pooled(*fresh)),
        {label: own.win_rate for label, own in zip(labels, fresh, strict=True)},
        confirmed,
        search.archive,
        search.history,
        search.seconds + time.perf_counter() - began,
    )


def run_identity(
    matchups: Matchups, method: str, settings: SearchSettings, seed: int
) -> dict[str, Any]:
    """What a checkpoint must share with a run that resumes it."""
    rates = {
        name: value
        for name, value in settings.identity_for_resume().items()
        if name != "generations"
    }
    place: dict[str, Any] = {
        "melee": matchups.melee,
        "field": matchups.field.size,
        "cooling": matchups.field.cooling,
    }
    if matchups.uses_robocode:  # A jar may change under the same name.
        robots = [
            each.identity_for_resume() for roster in matchups.rosters for each in roster.players[1:]
        ]
        place |= {"engine": "robocode", "robots": robots}
    return {"opponents": matchups.opponents, **place, "method": method, "seed": seed, **rates}
