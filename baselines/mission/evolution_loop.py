"""The evolutionary loop of the paper's Figure 3, with its own steps or with a user's hooks."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numba

from baselines.hooks.compiled import CompiledHook, Form
from baselines.mission.paths import (
    complete_by_astar,
    complete_by_rules,
    extend,
    follow,
    is_open,
    sort_key,
)
from gym_gridwar.compiled.interrupts import interruptible
from gym_gridwar.compiled.jit import hooked_kernel, inline, kernel, noinline
from gym_gridwar.compiled.pointers import read_only
from gym_gridwar.compiled.records import Array
from gym_gridwar.compiled.rng import Stream, below, uniform
from gym_gridwar.mission import Action, Heading, Outcome, rules
from gym_gridwar.mission.constants import HEADINGS
from gym_gridwar.mission.tables.patrols import step_work
from gym_gridwar.mission.tables.records import Tables

MUTATION_ATTEMPTS = 8


class Population(NamedTuple):
    genes: Array  # One row for each individual, one for the best path, and one to try a link in.
    lengths: Array
    mutated: Array  # Whether each individual has changed since it was last evaluated.


class Mutation(NamedTuple):
    rate: float
    per_gene: bool
    late_bias: float


class Map(NamedTuple):
    """The part of the world that a hook may read."""

    rows: int
    cols: int
    target_row: int
    target_col: int
    terrain: Array


class Task(NamedTuple):
    """Everything that the loop's steps read."""

    tables: Tables
    completion_data: Any  # RBP's rule table, or A*'s `RouteBook`.
    world: Map
    successors: Array  # Scratch space for the vehicle's state after each action.
    streams: Array


Step = Callable[..., Any]


@functools.cache
def compiled_loop(
    default_completion: Step,
    mutation_hook: CompiledHook | None,
    completion_hook: CompiledHook | None,
    comparison_hook: CompiledHook | None,
) -> Callable[..., int]:
    """Return the loop's kernel, which returns the number of paths that it evaluated."""
    complete = _completion_step(completion_hook) if completion_hook else default_completion
    mutate = _mutation_step(mutation_hook) if mutation_hook else mutate_to_neighbour
    is_better = _comparison_step(comparison_hook) if comparison_hook else better_chromo

    def evolve(
        task: Task, opening: Array, population: Population, mutation: Mutation, history: Array
    ) -> int:
        genes, lengths, mutated = population
        best = size = len(genes) - 2
        lengths[0] = complete(task, genes[0], follow(task.tables, genes[0], 1, opening))
        evaluations, work, step_cost = 1, 0, step_work(task.tables.worlds[0])
        for index in range(1, size + 1):
            work = interruptible(work + lengths[0])
            _copy(population, 0, index)

        for generation in range(len(history)):
            for index in range(size):
                if mutated[index]:
                    lengths[index] = complete(task, genes[index], lengths[index])
                    evaluations += 1
                    if is_better(task, _last_gene(population, index), _last_gene(population, best)):
                        _copy(population, index, best)
                work = interruptible(work + step_cost * (lengths[index] + MUTATION_ATTEMPTS))
            history[generation] = _last_gene(population, best)
            remaining = 1 - generation / len(history)
            for index in range(size):
                length = lengths[index]
                mutated[index] = (
                    length >= 2
                    and uniform(task.streams[0]) < mutation_probability(mutation, length)
                    and mutate(task, population, index, mutation.late_bias, remaining)
                )
        return evaluations

    evolve.__qualname__ = f"evolve.{complete.__name__}"
    has_hooks = mutation_hook or completion_hook or comparison_hook
    return hooked_kernel(evolve) if has_hooks else kernel(evolve)


@inline
def better_chromo(task: Task, one: rules.Vehicle, other: rules.Vehicle) -> bool:
    """The paper's comparison of two paths, by their last genes."""
    return sort_key(task.tables.worlds[0], one) < sort_key(task.tables.worlds[0], other)


@inline
def by_rules(task: Task, path: Array, length: int) -> int:
    return complete_by_rules(task.tables, task.completion_data, path, length)


@inline
def by_astar(task: Task, path: Array, length: int) -> int:
    return complete_by_astar(task.tables, task.completion_data, path, length)


@inline
def _last_gene(population: Population, index: int) -> rules.Vehicle:
    end: rules.Vehicle = population.genes[index, population.lengths[index] - 1]
    return end


@noinline
def _copy(population: Population, source: int, target: int) -> None:
    population.lengths[target] = population.lengths[source]
    for gene in range(population.lengths[source]):
        population.genes[target, gene] = population.genes[source, gene]


@inline
def mutate_to_neighbour(
    task: Task, population: Population, index: int, late_bias: float, remaining: float
) -> bool:
    """Move one gene to a neighbouring cell, as the paper does. Return False if no link works."""
    path, length, stream = population.genes[index], population.lengths[index], task.streams[0]
    first = 1  # Genes on the starting cell do not mutate, unless all the genes are there.
    while first < length and path[first].row == path[0].row and path[first].col == path[0].col:
        first += 1
    gene = pick_gene(first if first < length else 1, length, late_bias, remaining, stream)
    for _ in range(MUTATION_ATTEMPTS):
        neighbour = (5 + below(stream, 8)) % 9  # Any of the 3 x 3 cells except the middle.
        row, col = path[gene].row + neighbour // 3 - 1, path[gene].col + neighbour % 3 - 1
        if move_gene(task.tables, population, index, gene, row, col, stream):
            return True
    return False


@noinline
def move_gene(
    tables: Tables,
    population: Population,
    index: int,
    gene: int,
    row: int,
    col: int,
    stream: Stream,
) -> bool:
    """Link the previous gene to a cell and truncate the path there. Return False on failure."""
    path, link = population.genes[index], population.genes[-1]
    link[0] = path[gene - 1]
    added = link_to(tables, link, row, col, uniform(stream) < 0.5) - 1
    if not 0 < added <= len(path) - gene:
        return False
    for offset in range(added):
        path[gene + offset] = link[1 + offset]
    population.lengths[index] = gene + added
    return True


@inline
def mutation_probability(mutation: Mutation, length: int) -> float:
    return float(1 - (1 - mutation.rate) ** length) if mutation.per_gene else mutation.rate


@inline
def pick_gene(first: int, stop: int, late_bias: float, remaining: float, stream: Stream) -> int:
    """Sample a gene's index. With a bias, it nears `stop` as `remaining` falls from 1 to 0."""
    share = uniform(stream) ** (remaining**late_bias)
    return min(first + int(share * (stop - first)), stop - 1)


@inline
def link_to(tables: Tables, link: Array, row: int, col: int, rows_first: bool) -> int:
    """Drive from `link[0]` to a cell, along rows and then columns or the other way round.

    Returns the link's length, or 0 if the mission fails on the way.
    """
    length = 1
    while is_open(link, length):
        vehicle: rules.Vehicle = link[length - 1]
        if vehicle.row == row and vehicle.col == col:
            return length
        if vehicle.col == col or (rows_first and vehicle.row != row):
            heading = Heading.NORTH.value if row < vehicle.row else Heading.SOUTH.value
        else:
            heading = Heading.WEST.value if col < vehicle.col else Heading.EAST.value
        right_turns = (heading - vehicle.heading) % HEADINGS
        action = (
            Action.FORWARD
            if right_turns == 0
            else Action.RIGHT
            if right_turns == 1
            else Action.LEFT
        )
        length = extend(tables, link, length, action.value)
    return length if link[length - 1].outcome == Outcome.SUCCESS else 0


# A user's mutation, completion and comparison replace steps of the loop.
# See docs/guides/evolution.md.
_VEHICLE = numba.from_dtype(rules.VEHICLE)
_VEHICLES = numba.types.Array(_VEHICLE, 1, "C", readonly=True)
_TERRAIN = numba.types.Array(numba.uint8, 2, "C", readonly=True)
_MAP = numba.types.NamedTuple([*[numba.int64] * 4, _TERRAIN], Map)
_SAMPLES = numba.types.UniTuple(numba.float64, 3)

FORMS = {
    role: Form(role, {"world": _MAP, **arguments}, returns, [rules.VEHICLE])
    for role, arguments, returns in (
        (
            "mutation",
            {"path": _VEHICLES, "remaining": numba.float64, "draws": _SAMPLES},
            ["a gene", "a row", "a column"],
        ),
        ("completion", {"vehicle": _VEHICLE, "after": _VEHICLES, "draws": _SAMPLES}, ["an action"]),
        ("comparison", {"one": _VEHICLE, "other": _VEHICLE}, ["True or False"]),
    )
}


@inline
def _samples(task: Task) -> tuple[float, float, float]:
    return uniform(task.streams[0]), uniform(task.streams[0]), uniform(task.streams[0])


def _mutation_step(hook: CompiledHook) -> Step:
    propose = hook.piece()

    def mutate(task: Task, population: Population, index: int, _: float, remaining: float) -> bool:
        path = read_only(population.genes[index][: population.lengths[index]])
        for _attempt in range(MUTATION_ATTEMPTS):
            gene, row, col = propose((task.world, path, remaining, _samples(task)))
            if not 1 <= gene < len(path):
                raise ValueError("it returned a gene that is not from 1 to len(path) - 1")
            if gene % 1 != 0 or row % 1 != 0 or col % 1 != 0:
                raise ValueError("it returned a gene, a row or a column that is not whole")
            is_inside = 0 <= row < task.world.rows and 0 <= col < task.world.cols
            if is_inside and move_gene(
                task.tables, population, index, int(gene), int(row), int(col), task.streams[0]
            ):
                return True
        return False

    return hook.blaming(mutate)


def _completion_step(hook: CompiledHook) -> Step:
    choose = hook.piece()

    def complete(task: Task, path: Array, length: int) -> int:
        successors = task.successors
        while is_open(path, length):
            for action in range(len(successors)):
                successors[action] = path[length - 1]
                rules.step(task.tables, task.tables.worlds[0], successors[action], action)
            chosen = choose((task.world, path[length - 1], read_only(successors), _samples(task)))
            if not (0 <= chosen < len(successors) and chosen % 1 == 0):
                raise ValueError("it returned an action that is not 0, 1 or 2")
            path[length] = successors[int(chosen)]
            length += 1
        return length

    return hook.blaming(complete)


def _comparison_step(hook: CompiledHook) -> Step:
    compare = hook.piece()

    def is_better(task: Task, one: rules.Vehicle, other: rules.Vehicle) -> bool:
        result = compare((task.world, one, other))
        if result != 0 and result != 1:
            raise ValueError("it returned a number; return True if the first path is the better")
        return bool(result)

    return hook.blaming(is_better)
