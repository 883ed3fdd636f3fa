"""The online EA's compiled loop, after the paper's Figure 7, and its fitness."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np

from baselines.hooks.compiled import CompiledHook, Form
from gym_gridwar.compiled.interrupts import interruptible
from gym_gridwar.compiled.jit import gil_kernel, hooked_kernel, inline
from gym_gridwar.compiled.pointers import read_only
from gym_gridwar.compiled.records import Array
from gym_gridwar.compiled.rng import Stream, below, uniform
from gym_gridwar.hunt import EnemyAction
from gym_gridwar.hunt.constants import MEDIUM, NEAR
from gym_gridwar.hunt.sensors import (
    RESOURCES_AT,
    TO_TARGET_AT,
    TO_VEHICLE_AT,
)

_SHOT, _ATTACK, _GUARD, _WANDER = (action.value for action in EnemyAction)
_CHOICES = len(EnemyAction)
# The paper gives no weights. Ours are indexed by the distance to the vehicle (near, medium or far),
# then by the distance to the target, and then by the action.
_WEIGHTS = np.array(
    [
        [(1, 3, 5, 8), (3, 1, 6, 8), (3, 1, 7, 8)],
        [(6, 4, 1, 5), (7, 1, 3, 5), (7, 1, 4, 5)],
        [(9, 5, 1, 2), (9, 3, 1, 4), (9, 2, 1, 4)],
    ],
    np.float64,
)
_FINISH_OFF = 5.0  # Subtracted from a near shot's weight as the vehicle's resistance runs out.
_WAIT_OUT = 4.0  # Subtracted from the weight of guarding as its time or fuel runs out.
_OBSERVATION = numba.types.Array(numba.float32, 1, "C", readonly=True)
FITNESS = Form("fitness", {"seen": _OBSERVATION, "action": numba.int64}, ["a number"])


class Kernels(NamedTuple):
    choose_best: Callable[..., None]
    evolve_each: Callable[..., None]


@inline
def fitness(observation: Array, action: int) -> float:
    """Return the fitness of `action`, of which the lowest is best."""
    to_vehicle, to_target = _degree(observation, TO_VEHICLE_AT), _degree(observation, TO_TARGET_AT)
    time, fuel, resistance = (
        observation[RESOURCES_AT],
        observation[RESOURCES_AT + 1],
        observation[RESOURCES_AT + 2],
    )
    weight: float = _WEIGHTS[to_vehicle, to_target, action]
    if action == _SHOT:
        weight -= _FINISH_OFF * (1 - resistance) * (to_vehicle == NEAR)
    if action == _GUARD:
        weight -= _WAIT_OUT * (1 - min(time, fuel))
    return weight


@inline
def _degree(observation: Array, start: int) -> int:
    beyond_near = observation[start + NEAR] == 0
    return NEAR + beyond_near + (beyond_near & (observation[start + MEDIUM] == 0))  # type: ignore[no-any-return]


@inline
def _rank(ranks: int, action: int) -> int:
    return ranks >> 2 * action & 3


@inline
def _fitter(ranks: int, holder: int, rival: int) -> int:
    return holder + (rival - holder) * (_rank(ranks, rival) < _rank(ranks, holder))


@functools.cache
def kernels(hook: CompiledHook | None) -> Kernels:
    """Return the kernels, compiled around our fitness or around a user's `hook`."""
    score_of = fitness
    if hook:
        call = hook.piece()
        score_of = inline(lambda observation, action: call((read_only(observation), action)))

    @inline
    def ranks_of(observation: Array) -> int:
        """Return each action's rank in two bits. Ranks can be compared without branches."""
        shot, attack = score_of(observation, _SHOT), score_of(observation, _ATTACK)
        guard, wander = score_of(observation, _GUARD), score_of(observation, _WANDER)
        ranks = 0
        for score in (wander, guard, attack, shot):
            ranks = ranks << 2 | (shot < score) + (attack < score) + (guard < score) + (
                wander < score
            )
        return ranks

    def choose_best(observations: Array, actions: Array) -> None:
        for row in range(len(actions)):
            ranks, best = ranks_of(observations[row]), _WANDER
            for action in range(_CHOICES):
                best = _fitter(ranks, best, action)
            actions[row] = best

    def evolve_each(
        observations: Array,
        rows: Array,
        streams: Array,
        population: Array,
        rates: tuple[int, float, float],
        actions: Array,
    ) -> None:
        """Evolve an action for each observation, with the random stream of its row."""
        work = 0
        for index in range(len(actions)):
            ranks = ranks_of(observations[index])
            actions[index] = _evolve(ranks, streams[rows[index]], population, rates)
            work = interruptible(work + rates[0] * len(population))

    compiled = hooked_kernel if hook else gil_kernel
    return Kernels(compiled(choose_best), compiled(evolve_each))


@inline
def _evolve(ranks: int, stream: Stream, population: Array, rates: tuple[int, float, float]) -> int:
    generations, crossover_rate, mutation_rate = rates
    best, work = _WANDER, 0
    for index in range(len(population)):
        population[index] = below(stream, _CHOICES)
    for _ in range(generations):
        work = interruptible(work + len(population))
        for index in range(len(population)):
            best = _fitter(ranks, best, population[index])
        if _rank(ranks, best) == 0:  # Later generations could change nothing.
            break
        for index in range(len(population)):  # Figure 7 has no selection.
            if len(population) > 1 and uniform(stream) < crossover_rate:
                one_point_crossover(population, index, _other_than(index, len(population), stream))
            if uniform(stream) < mutation_rate:
                population[index] = swap_mutation(population[index])
    return best


@inline
def _other_than(index: int, size: int, stream: Stream) -> int:
    mate = index + 1 + below(stream, size - 1)
    return mate - size * (mate >= size)


@inline
def one_point_crossover(population: Array, first: int, second: int) -> None:
    """A chromosome is an action's two bits, so there is one point to cut at."""
    exchange = (population[first] ^ population[second]) & 1
    population[first] ^= exchange
    population[second] ^= exchange


@inline
def swap_mutation(chromosome: int) -> int:
    return (chromosome & 1) << 1 | chromosome >> 1
