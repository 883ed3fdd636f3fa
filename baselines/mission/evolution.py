"""EP, EP+ and (EP+)-A* as policies (sections 3.2 to 3.4 of the paper)."""

import inspect
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from baselines.hooks.compiled import CompiledHook
from baselines.mission import evolution_loop
from baselines.mission.astar import static_route
from baselines.mission.evolution_hooks import FORMS, compiled_loop, map_of
from baselines.mission.planner import Planner
from baselines.mission.repair import route_book
from baselines.mission.rule_table import load_table, table_digest
from baselines.policy import policy_generator
from gym_gridwar.compiled.records import Array
from gym_gridwar.compiled.rng import new_streams
from gym_gridwar.mission import Action, Outcome, World
from gym_gridwar.mission.rules import VEHICLE
from gym_gridwar.mission.tables.build import build_tables
from gym_gridwar.policies.policy import Env
from gym_gridwar.utils.checks import check_choice, check_float, check_int, to_dataclass
from gym_gridwar.utils.files import PathLike
from gym_gridwar.utils.settings import read_only_attributes

_MAX_PATH_LENGTH = 10_000


@dataclass(frozen=True)
class EvolutionSettings:
    """Of EP, EP+ and the hybrid. The defaults are the paper's, which gives no `late_bias`.

    Args:
        population: Paths in a generation.
        generations: By default 300, 400 or 500, by the world's size.
        mutation_rate: The chance of a mutation.
        mutation_per: Whether that is for each "gene", or for a whole "path".
        late_bias: How fast EP+ turns to late genes. EP ignores it.
    """

    population: int = 80
    generations: int | None = None
    mutation_rate: float = 0.01
    mutation_per: str = "gene"
    late_bias: float = 1.0

    def __post_init__(self) -> None:
        checked = {
            "population": check_int("population", self.population, 1, 10_000),
            "mutation_rate": check_float("mutation_rate", self.mutation_rate, 0, 1),
            "mutation_per": check_choice("mutation_per", self.mutation_per, ("gene", "path")),
            "late_bias": check_float("late_bias", self.late_bias, 0, 100),
        }
        if self.generations is not None:
            checked["generations"] = check_int("generations", self.generations, 1, 1_000_000)
        self.__dict__.update(checked)

    def generations_for(self, world: World) -> int:
        return self.generations or (300 if world.size <= 15 else 400 if world.size <= 30 else 500)


class Generation(NamedTuple):
    """Where the best path so far ends."""

    outcome: Outcome
    distance: float  # From the target.
    time: int
    fuel: int
    resistance: int


@read_only_attributes(*EvolutionSettings.__annotations__, "seed", "rules", *FORMS)
class EvolutionaryPlanner(Planner):
    """Takes an `EvolutionSettings`, any of its fields by name, or both; and any of its hooks."""

    setting_names: ClassVar[tuple[str, ...]] = (
        *inspect.signature(EvolutionSettings).parameters,
        "settings",
        "seed",
    )
    _hook_names = tuple(FORMS)
    _hooks: Mapping[str, CompiledHook] = {}

    def __init__(
        self, settings: EvolutionSettings | None = None, *, seed: int | None = None, **fields: Any
    ) -> None:
        super().__init__()
        hooks = {role: fields.pop(role, None) for role in FORMS}
        self._hooks = {
            role: CompiledHook(FORMS[role], each)
            for role, each in hooks.items()
            if each is not None
        }
        given = to_dataclass("settings", EvolutionSettings, {} if settings is None else settings)
        self.settings: EvolutionSettings = replace(given, **fields)
        self.history: list[Generation] = []  # Of the latest planning, one for each generation.
        self.evaluations = 0  # The paths that it completed and compared.
        self._generator = policy_generator(seed)
        if "mutation" in self._hooks and self.settings.late_bias != EvolutionSettings.late_bias:
            raise ValueError("late_bias: it has no effect beside a mutation hook; leave it out")

    def identity_for_resume(self) -> str:
        hooks = (f", {role} {hook.identity}" for role, hook in self._hooks.items())
        return super().identity_for_resume() + "".join(hooks)

    def reset(self, env: Env, seed: int | None = None) -> None:
        if seed is not None:
            self._generator = policy_generator(seed)
        super().reset(env, seed)

    def _late_bias(self) -> float:
        return 0.0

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
        # The population, then the best path so far, then room to try a link.
        genes = np.empty((settings.population + 2, max_length + 1), VEHICLE)
        genes[0, :1] = origin
        population = evolution_loop.Population(
            genes, np.ones(len(genes), np.int64), np.zeros(len(genes), np.bool_)
        )
        mutation = evolution_loop.Mutation(
            settings.mutation_rate,
            settings.mutation_per == "gene",
            self._late_bias(),
        )
        successors, streams = np.empty(len(Action), VEHICLE), new_streams(self._generator)
        task = evolution_loop.Task(
            build_tables([world]), completion_data, map_of(world), successors, streams
        )
        best_ends = np.zeros(settings.generations_for(world), VEHICLE)
        opening_actions = np.array(opening, np.int64)
        loop = compiled_loop(complete, **self._hooks)
        self.evaluations = loop(task, opening_actions, population, mutation, best_ends)
        self.history = [
            Generation(Outcome(outcome), math.dist((row, col), world.target), *resources)
            for outcome, row, col, *resources in best_ends[
                ["outcome", "row", "col", "time", "fuel", "resistance"]
            ].tolist()
        ]
        best = settings.population
        actions: list[int] = genes["last_action"][best, 1 : population.lengths[best]].tolist()
        return actions


class EP(EvolutionaryPlanner):
    """Completes paths by RBP, and mutates any gene alike."""

    name = "ep"
    setting_names = (*EvolutionaryPlanner.setting_names, "rules")

    def __init__(self, *settings: Any, rules: PathLike | None = None, **fields: Any) -> None:
        super().__init__(*settings, **fields)
        if rules is not None and "completion" in self._hooks:
            raise ValueError("rules: they have no effect beside a completion hook; leave them out")
        self._table = load_table(rules)

    def identity_for_resume(self) -> str:
        return f"{super().identity_for_resume()} with rules {table_digest(self._table)}"

    def _make_plan(self, world: World, origin: Array) -> Sequence[int]:
        return self._evolve(evolution_loop.by_rules, self._table, world, origin)


class EPPlus(EP):
    """EP, whose mutations turn to ever later genes as the generations pass."""

    name = "ep+"

    def _late_bias(self) -> float:
        return to_dataclass("settings", EvolutionSettings, self.settings).late_bias


class Hybrid(EvolutionaryPlanner):
    """(EP+)-A*: mutates as EP+ does, but starts from A*'s plan, and completes paths by A*."""

    name = "ep+astar"
    _late_bias = EPPlus._late_bias

    def _make_plan(self, world: World, origin: Array) -> Sequence[int]:
        opening = static_route(world, origin)
        return self._evolve(evolution_loop.by_astar, route_book(world), world, origin, opening)
