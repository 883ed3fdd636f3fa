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
from gym_gridwar.compiled.rng import Stream, after, below, uniform, uniform_at
from gym_gridwar.hunt import EnemyAction
from gym_gridwar.hunt.constants import MEDIUM, NEAR
from gym_gridwar.hunt.sensors import (
    PRESENT_AT,
    RESOURCES_AT,
    TO_TARGET_AT,
    TO_VEHICLE_AT,
)

_SHOT, _ATTACK, _GUARD, _WANDER = (action.value for action in EnemyAction)
_CHOICES = len(EnemyAction)
# The paper gives no weights. By degree to the vehicle, then to the target, then by action.
_WEIGHTS = np.array(
    [
        [(1, 3, 5, 8), (3, 1, 6, 8), (3, 1, 7, 8)],
        [(6, 4, 1, 5), (7, 1, 3, 5), (7, 1, 4, 5)],
        [(9, 5, 1, 2), (9, 3, 1, 4), (9, 2, 1, 4)],
    ],
    np.float64,
)
_FINISH_OFF = 5.0  # Taken from a near shot's weight, as the vehicle's resistance runs out.
_WAIT_OUT = 4.0  # Taken from guarding's, as its time or fuel does.
_SEEN = numba.types.Array(numba.float32, 1, "C", readonly=True)
FITNESS = Form("fitness", {"seen": _SEEN, "action": numba.int64}, ["a number"])


class Kernels(NamedTuple):
    choose_best: Callable[..., None]
    evolve_each: Callable[..., None]


@inline
def fitness(seen: Array, action: int) -> float:
    """The lowest is best."""
    to_vehicle, to_target = _degree(seen, TO_VEHICLE_AT), _degree(seen, TO_TARGET_AT)
    time, fuel, resistance = seen[RESOURCES_AT], seen[RESOURCES_AT + 1], seen[RESOURCES_AT + 2]
    weight: float = _WEIGHTS[to_vehicle, to_target, action]
    if action == _SHOT:
        weight -= _FINISH_OFF * (1 - resistance) * (to_vehicle == NEAR)
    if action == _GUARD:
        weight -= _WAIT_OUT * (1 - min(time, fuel))
    return weight


@inline
def _degree(seen: Array, at: int) -> int:
    beyond_near = seen[at + NEAR] == 0
    return NEAR + beyond_near + (beyond_near & (seen[at + MEDIUM] == 0))  # type: ignore[no-any-return]


@inline
def _rank(ranks: int, action: int) -> int:
    return ranks >> 2 * action & 3


@inline
def _fitter(ranks: int, holder: int, rival: int) -> int:
    return holder + (rival - holder) * (_rank(ranks, rival) < _rank(ranks, holder))


@functools.cache
def kernels(hook: CompiledHook | None) -> Kernels:
    """With our fitness, or with a user's."""
    weigh = fitness
    if hook:
        call = hook.piece()
        weigh = inline(lambda seen, action: call((read_only(seen), action)))

    @inline
    def ranks_of(seen: Array) -> int:
        """For each action, in two bits, how many are fitter. These compare with no branch."""
        shot, attack = weigh(seen, _SHOT), weigh(seen, _ATTACK)
        guard, wander = weigh(seen, _GUARD), weigh(seen, _WANDER)
        ranks = 0
        for own in (wander, guard, attack, shot):
            ranks = ranks << 2 | (shot < own) + (attack < own) + (guard < own) + (wander < own)
        return ranks

    def choose_best(observations: Array, actions: Array) -> None:
        for row in range(len(actions)):
            ranks, best = ranks_of(observations[row]), _WANDER
            for action in range(_CHOICES):
                best = _fitter(ranks, best, action)
            actions[row] = best

    def evolve_each(
        observations: Array,
        counters: Array,
        streams: Array,
        population: Array,
        rates: tuple[int, float, float],
        actions: Array,
    ) -> None:
        """Each game has a stream in `counters`, from which its enemies draw in turn.

        Among several games, an enemy that only looks on gets no action, but passes its draws.
        """
        stream, work = streams[0], 0
        for enemy in range(observations.shape[1]):
            for game in range(len(counters)):
                if observations[game, enemy, PRESENT_AT] or len(counters) == 1:
                    stream.counter = counters[game]
                    ranks = ranks_of(observations[game, enemy])
                    actions[game, enemy] = _evolve(ranks, stream, population, rates)
                work = interruptible(work + rates[0] * len(population))
            _pass_one_evolution(counters, len(population), rates[0], rates[1])

    compiled = hooked_kernel if hook else gil_kernel
    return Kernels(compiled(choose_best), compiled(evolve_each))


@inline
def _evolve(ranks: int, stream: Stream, population: Array, rates: tuple[int, float, float]) -> int:
    generations, crossover_rate, mutation_rate = rates
    best, work = _WANDER, 0
    for place in range(len(population)):
        population[place] = below(stream, _CHOICES)
    for _ in range(generations):
        work = interruptible(work + len(population))
        for place in range(len(population)):
            best = _fitter(ranks, best, population[place])
        if _rank(ranks, best) == 0:  # Later generations could change nothing.
            break
        for place in range(len(population)):  # Figure 7 has no selection.
            if len(population) > 1 and uniform(stream) < crossover_rate:
                one_point_crossover(population, place, _other_than(place, len(population), stream))
            if uniform(stream) < mutation_rate:
                population[place] = swap_mutation(population[place])
    return best


@inline
def _pass_one_evolution(
    counters: Array, size: int, generations: int, crossover_rate: float
) -> None:
    """Move each stream past the draws of all generations, so that stopping early changes no game.

    Only a crossover's draw decides how many those are, and the games' go side by side.
    """
    work = 0
    for game in range(len(counters)):
        counters[game] = after(counters[game], size + generations * (size == 1))
    for _ in range(generations * size * (size > 1)):
        work = interruptible(work + len(counters))
        for game in range(len(counters)):
            crosses = uniform_at(after(counters[game], 1)) < crossover_rate
            counters[game] = after(counters[game], 3) if crosses else after(counters[game], 2)


@inline
def _other_than(place: int, size: int, stream: Stream) -> int:
    mate = place + 1 + below(stream, size - 1)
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
