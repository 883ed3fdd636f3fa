"""Turns a user's mutation, completion and comparison into steps of the loop. See docs/hooks.md."""

import functools
from collections.abc import Callable

import numba

from baselines.hooks.compiled import CompiledHook, Form
from baselines.mission import evolution_loop as loop
from baselines.mission.evolution_loop import Map, Population, Step, Task
from baselines.mission.paths import is_open
from gym_gridwar.compiled.jit import hooked_kernel, inline, kernel
from gym_gridwar.compiled.pointers import read_only
from gym_gridwar.compiled.records import Array
from gym_gridwar.compiled.rng import uniform
from gym_gridwar.mission import World, rules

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


def map_of(world: World) -> Map:
    return Map(*world.scenario.shape, *world.target, world.scenario.terrain)


@functools.cache
def compiled_loop(
    complete: Step,
    mutation: CompiledHook | None = None,
    completion: CompiledHook | None = None,
    comparison: CompiledHook | None = None,
) -> Callable[..., int]:
    evolve = loop.build_loop(
        _completion_step(completion) if completion else complete,
        _mutation_step(mutation) if mutation else loop.mutate_to_neighbour,
        _comparison_step(comparison) if comparison else loop.better_chromo,
    )
    return (hooked_kernel if mutation or completion or comparison else kernel)(evolve)


@inline
def _samples(task: Task) -> tuple[float, float, float]:
    return uniform(task.streams[0]), uniform(task.streams[0]), uniform(task.streams[0])


def _mutation_step(hook: CompiledHook) -> Step:
    propose = hook.piece()

    def mutate(task: Task, population: Population, index: int, _: float, remaining: float) -> bool:
        path = read_only(population.genes[index][: population.lengths[index]])
        for _attempt in range(loop.MUTATION_ATTEMPTS):
            gene, row, col = propose((task.world, path, remaining, _samples(task)))
            if not 1 <= gene < len(path):
                raise ValueError("it returned a gene that is not from 1 to len(path) - 1")
            if gene % 1 != 0 or row % 1 != 0 or col % 1 != 0:
                raise ValueError("it returned a gene, a row or a column that is not whole")
            is_inside = 0 <= row < task.world.rows and 0 <= col < task.world.cols
            if is_inside and loop.move_gene(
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
