"""The online EA's compiled loop, after the paper's Figure 7, and its fitness.

Many decisions evolve side by side, each in a column of a scratch array that is called its lane. The
innermost loops run over the lanes, so they compile to vector instructions.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np

from baselines.hooks.compiled import CompiledHook, Form
from gym_gridwar.compiled.hints import as_int64, unsigned
from gym_gridwar.compiled.interrupts import interruptible
from gym_gridwar.compiled.jit import gil_kernel, hooked_kernel, inline
from gym_gridwar.compiled.pointers import read_only
from gym_gridwar.compiled.records import Array
from gym_gridwar.compiled.rng import Stream, after, bits_at
from gym_gridwar.hunt import EnemyAction
from gym_gridwar.hunt.constants import MEDIUM, NEAR
from gym_gridwar.hunt.sensors import (
    RESOURCES_AT,
    TO_TARGET_AT,
    TO_VEHICLE_AT,
)

_SHOT, _ATTACK, _GUARD, _WANDER = (action.value for action in EnemyAction)
_CHOICES = len(EnemyAction)
# The rows of the scratch array. Each chromosome has a row, from `POPULATION_AT` on.
_WINNERS, _COUNTER, _INDEX, _BEST, _MATE, _MUTATES, POPULATION_AT = range(7)
CERTAIN = 2**32  # The kernel takes a probability as a share of this.
Rates = tuple[int, int, int]  # The generations, and the probabilities of crossover and mutation.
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
def _fitter(winners: int, holder: int, rival: int) -> int:
    return winners >> 8 * holder + 2 * rival & 3


@inline
def _can_improve(winners: int, best: int) -> bool:
    """Return whether any action is fitter than `best`."""
    return winners >> 8 * best & 0xFF != best * 0b01010101


@functools.cache
def kernels(hook: CompiledHook | None) -> Kernels:
    """Return the kernels, compiled around our fitness or around a user's `hook`."""
    score_of = fitness
    if hook:
        call = hook.piece()
        score_of = inline(lambda observation, action: call((read_only(observation), action)))

    @inline
    def winners_of(observation: Array) -> int:
        """Return the fitter of each pair of actions in two bits. A lookup needs no branch."""
        shot, attack = score_of(observation, _SHOT), score_of(observation, _ATTACK)
        scores = shot, attack, score_of(observation, _GUARD), score_of(observation, _WANDER)
        winners = 0
        for holder in range(_CHOICES):
            for rival in range(_CHOICES):
                winner = rival if scores[rival] < scores[holder] else holder
                winners |= winner << 8 * holder + 2 * rival
        return winners

    def choose_best(observations: Array, actions: Array) -> None:
        for row in range(len(actions)):
            winners, best = winners_of(observations[row]), _WANDER
            for action in range(_CHOICES):
                best = _fitter(winners, best, action)
            actions[row] = best

    def evolve_each(
        observations: Array,
        rows: Array,
        streams: Array,
        scratch: Array,
        rates: Rates,
        actions: Array,
    ) -> None:
        """Evolve an action for each observation, with the random stream of its row."""
        draws = rates[0] * (len(scratch) - POPULATION_AT)  # One per chromosome and generation.
        work, width = 0, scratch.shape[1]
        for first in range(0, len(actions), width):
            lanes = min(width, len(actions) - first)
            for lane in range(lanes):
                scratch[_WINNERS, lane] = winners_of(observations[unsigned(first + lane)])
                stream: Stream = streams[rows[unsigned(first + lane)]]
                scratch[_COUNTER, lane], scratch[_INDEX, lane] = stream.counter, first + lane
                stream.counter = after(stream.counter, draws)
            _decide(scratch, lanes, rates, actions)
            work = interruptible(work + scratch.size)

    compiled = hooked_kernel if hook else gil_kernel
    return Kernels(compiled(choose_best), compiled(evolve_each))


@inline
def _decide(scratch: Array, lanes: int, rates: Rates, actions: Array) -> None:
    """Most runs find the fittest action early. Only the others are repeated for longer."""
    for generations in (1, min(3, rates[0]), rates[0]):
        _evolve(scratch, lanes, (generations, rates[1], rates[2]))
        kept = 0
        for lane in range(lanes):
            best, winners = scratch[_BEST, lane], scratch[_WINNERS, lane]
            actions[unsigned(scratch[_INDEX, lane])] = best
            for row in (_WINNERS, _COUNTER, _INDEX):
                scratch[row, unsigned(kept)] = scratch[row, lane]
            kept += _can_improve(winners, best)
        lanes = kept


@inline
def _evolve(scratch: Array, lanes: int, rates: Rates) -> None:
    """Run the EA once in each lane, and leave its decision in the row `_BEST`."""
    winners, counters, bests = scratch[_WINNERS], scratch[_COUNTER], scratch[_BEST]
    population, work = scratch[POPULATION_AT:], 0
    bests[:lanes] = _WANDER
    for index in range(len(population)):
        for lane in range(lanes):
            population[index, lane] = _bits(counters[lane], index) & _CHOICES - 1
    for generation in range(1, rates[0] + 1):
        for index in range(len(population)):
            for lane in range(lanes):
                bests[lane] = _fitter(winners[lane], bests[lane], population[index, lane])
        can_improve = False
        for lane in range(lanes):
            can_improve |= _can_improve(winners[lane], bests[lane])
        if generation == rates[0] or not can_improve:
            break
        for index in range(len(population)):  # Figure 7 has no selection.
            _vary(scratch, lanes, index, generation * len(population) + index, rates)
            work = interruptible(work + lanes)


@inline
def _vary(scratch: Array, lanes: int, index: int, draw: int, rates: Rates) -> None:
    """Apply crossover and then mutation to the chromosome `index` of each lane."""
    population, mates, mutates = scratch[POPULATION_AT:], scratch[_MATE], scratch[_MUTATES]
    chromosomes, (_, crossover_rate, mutation_rate) = population[index], rates
    for lane in range(lanes):
        bits = _bits(scratch[_COUNTER, lane], draw)
        position = (bits >> 32 & CERTAIN - 1) * (len(population) - 1)  # An index and a fraction.
        mate = (position >> 32) + ((position >> 32 >= index) & (len(population) > 1))
        mates[lane] = mate if position & CERTAIN - 1 < crossover_rate else index
        mutates[lane] = bits & CERTAIN - 1 < mutation_rate
    for lane in range(lanes):  # A chromosome has two bits, so there is one point to cut at.
        exchange = (chromosomes[lane] ^ population[unsigned(mates[lane]), lane]) & 1
        population[unsigned(mates[lane]), lane] ^= exchange
        chromosomes[lane] ^= exchange
    for lane in range(lanes):  # Swapping two bits flips both if they differ.
        chromosomes[lane] ^= 0b11 * ((chromosomes[lane] ^ chromosomes[lane] >> 1) & mutates[lane])


@inline
def _bits(counter: int, draw: int) -> int:
    return as_int64(bits_at(after(np.uint64(counter), draw + 1)))
