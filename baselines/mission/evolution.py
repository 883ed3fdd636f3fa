"""EP, EP+ and (EP+)-A* as policies (sections 3.2 to 3.4 of the paper)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from baselines.hooks.compiled import CompiledHook
from baselines.mission import evolution_loop
from baselines.mission.evolution_loop import FORMS, compiled_loop
from baselines.mission.paths import route_book
from baselines.mission.planner import Planner, static_route
from baselines.mission.rbp import load_table, table_digest
from baselines.policy import policy_generator
from gym_gridwar.compiled.records import Array
from gym_gridwar.compiled.rng import new_streams
from gym_gridwar.mission import Action, Outcome, World
from gym_gridwar.mission.rules import VEHICLE
from gym_gridwar.mission.tables.build import build_tables
from gym_gridwar.policies.policy import Env
from gym_gridwar.utils.checks import to_dataclass
from gym_gridwar.utils.files import PathLike
from gym_gridwar.utils.options import (
    Options,
    choice,
    integer,
    number,
    option,
    read_only_attributes,
    takes_options,
)

_MAX_PATH_LENGTH = 10_000


@dataclass(frozen=True)
class EvolutionSettings(Options):
    """The settings of EP, EP+ and (EP+)-A*. The defaults are the paper's, except `late_bias`."""

    population: int = option(80, "The number of paths in a generation.", integer(1, 10_000))
    generations: int | None = option(
        None,
        "The number of generations. The default is 300, 400 or 500, by the world's size.",
        integer(1, 1_000_000),
    )
    mutation_rate: float = option(0.01, "The probability of a mutation.", number(0, 1))
    mutation_per: str = option(
        "gene", 'Whether that probability is per "gene" or per "path".', choice(("gene", "path"))
    )
    late_bias: float = option(
        1.0, "How fast the mutations of EP+ shift to late genes. EP ignores it.", number(0, 100)
    )

    def generations_for(self, world: World) -> int:
        return self.generations or (300 if world.size <= 15 else 400 if world.size <= 30 else 500)


class Generation(NamedTuple):
    """The state at the end of the best path found so far."""

    outcome: Outcome
    distance: float  # The Euclidean distance to the target.
    time: int
    fuel: int
    resistance: int


@read_only_attributes(*EvolutionSettings.__annotations__, "seed", "rules", *FORMS)
@takes_options(EvolutionSettings)
class EvolutionaryPlanner(Planner):
    """The base of the three planners. Keywords override the fields of `settings`.

    The hooks `mutation`, `completion` and `comparison` replace its steps.
    See docs/guides/evolution.md.
    """

    _has_late_bias = True

    def __init__(
        self,
        settings: EvolutionSettings | None = None,
        *,
        seed: int | None = None,
        mutation: Any = None,
        completion: Any = None,
        comparison: Any = None,
        **options: Any,
    ) -> None:
        super().__init__()
        hooks = {"mutation": mutation, "completion": completion, "comparison": comparison}
        self._hooks = {
            role: CompiledHook(FORMS[role], hook)
            for role, hook in hooks.items()
            if hook is not None
        }
        base = to_dataclass("settings", EvolutionSettings, {} if settings is None else settings)
        self.settings: EvolutionSettings = replace(base, **options)
        self.history: list[Generation] = []  # One entry for each generation of the latest search.
        self.evaluations = 0  # The number of paths that the latest search completed and compared.
        self._generator = policy_generator(seed)
        if mutation is not None and self.settings.late_bias != EvolutionSettings.late_bias:
            raise ValueError("late_bias: it has no effect beside a mutation hook; leave it out")

    def identity_for_resume(self) -> str:
        hooks = (f", {role} {hook.name}" for role, hook in self._hooks.items())
        return super().identity_for_resume() + "".join(hooks)

    def reset(self, env: Env, seed: int | None = None) -> None:
        if seed is not None:
            self._generator = policy_generator(seed)
        super().reset(env, seed)

    def milestones(self) -> tuple[tuple[int, int], ...]:
        first_generations: dict[int, int] = {}
        for generation, best in enumerate(self.history, 1):
            if best.outcome == Outcome.SUCCESS:
                first_generations.setdefault(best.time, generation)
        return tuple((generation, time) for time, generation in first_generations.items())

    def _evolve(
        self,
        complete: Any,
        completion_data: object,
        world: World,
        origin: Array,
        opening: Sequence[int] = (),
    ) -> list[int]:
        settings = to_dataclass("settings", EvolutionSettings, self.settings)
        max_length = min(world.scenario.most_actions, _MAX_PATH_LENGTH)
        # One row for each individual, one for the best path so far, and one to try a link in.
        genes = np.empty((settings.population + 2, max_length + 1), VEHICLE)
        genes[0, :1] = origin
        population = evolution_loop.Population(
            genes, np.ones(len(genes), np.int64), np.zeros(len(genes), np.bool_)
        )
        mutation = evolution_loop.Mutation(
            rate=settings.mutation_rate,
            per_gene=settings.mutation_per == "gene",
            late_bias=settings.late_bias if self._has_late_bias else 0.0,
        )
        successors, streams = np.empty(len(Action), VEHICLE), new_streams(self._generator)
        tables = build_tables([world])
        world_map = evolution_loop.Map(*world.scenario.shape, *world.target, world.scenario.terrain)
        task = evolution_loop.Task(tables, completion_data, world_map, successors, streams)
        best_ends = np.zeros(settings.generations_for(world), VEHICLE)
        loop = compiled_loop(complete, *map(self._hooks.get, FORMS))
        self.evaluations = loop(task, np.array(opening, np.int64), population, mutation, best_ends)
        self.history = [
            Generation(Outcome(outcome), math.dist((row, col), world.target), *resources)
            for outcome, row, col, *resources in best_ends[
                ["outcome", "row", "col", "time", "fuel", "resistance"]
            ].tolist()
        ]
        best = settings.population
        actions: list[int] = genes["last_action"][best, 1 : population.lengths[best]].tolist()
        return actions


@takes_options(EvolutionSettings)
class EP(EvolutionaryPlanner):
    """Completes paths by RBP's `rules`, and mutates every gene with the same probability."""

    name = "ep"
    _has_late_bias = False

    def __init__(
        self,
        settings: EvolutionSettings | None = None,
        *,
        seed: int | None = None,
        rules: PathLike | None = None,
        mutation: Any = None,
        completion: Any = None,
        comparison: Any = None,
        **options: Any,
    ) -> None:
        hooks = {"mutation": mutation, "completion": completion, "comparison": comparison}
        super().__init__(settings, seed=seed, **hooks, **options)
        if rules is not None and completion is not None:
            raise ValueError("rules: they have no effect beside a completion hook; leave them out")
        self._table = load_table(rules)

    def identity_for_resume(self) -> str:
        return f"{super().identity_for_resume()} with rules {table_digest(self._table)}"

    def _make_plan(self, world: World, origin: Array) -> Sequence[int]:
        return self._evolve(evolution_loop.by_rules, self._table, world, origin)


class EPPlus(EP):
    """EP with mutations that shift to later genes as the generations pass."""

    name = "ep+"
    _has_late_bias = True


class Hybrid(EvolutionaryPlanner):
    """(EP+)-A*: mutates as EP+ does, but starts from A*'s plan, and completes paths by A*."""

    name = "ep+astar"

    def _make_plan(self, world: World, origin: Array) -> Sequence[int]:
        opening = static_route(world, origin)
        return self._evolve(evolution_loop.by_astar, route_book(world), world, origin, opening)
