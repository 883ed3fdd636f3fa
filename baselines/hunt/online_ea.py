"""The enemies' policies: the online EA of the paper's Figure 7, and the exhaustive choice."""

from dataclasses import dataclass

import numpy as np

from baselines.policy import policy_generator
from gym_gridwar._util.checks import made_from, real_number, whole_number
from gym_gridwar._util.settings import fixed
from gym_gridwar.compiled.interrupts import interruptible
from gym_gridwar.compiled.jit import gil_kernel, inline
from gym_gridwar.compiled.records import Array
from gym_gridwar.compiled.rng import STREAM, Stream, after, below, counter_from, uniform, uniform_at
from gym_gridwar.hunt import EnemyAction
from gym_gridwar.hunt.constants import MEDIUM, NEAR
from gym_gridwar.hunt.sensors import (
    ENEMY_SENSORS,
    PRESENT_AT,
    RESOURCES_AT,
    TO_TARGET_AT,
    TO_VEHICLE_AT,
)
from gym_gridwar.policies.conditions import spaces_of
from gym_gridwar.policies.policy import BatchPolicy, Env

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


@dataclass(frozen=True)
class OnlineSettings:
    """The defaults are the paper's."""

    population: int = 5
    generations: int = 10
    crossover_rate: float = 0.9
    mutation_rate: float = 0.01

    def __post_init__(self) -> None:
        self.__dict__.update(
            population=whole_number("population", self.population, 1, 10_000),
            generations=whole_number("generations", self.generations, 1, 10_000),
            crossover_rate=real_number("crossover_rate", self.crossover_rate, 0, 1),
            mutation_rate=real_number("mutation_rate", self.mutation_rate, 0, 1),
        )


class _EnemyPolicy(BatchPolicy):
    def _check_seat(self, env: Env) -> None:
        if getattr(spaces_of(env, -1)[1], "n", None) != _CHOICES:
            raise ValueError(f"{self.name} drives an enemy that has the paper's four actions")

    def _checked(self, observations: Array) -> Array:
        if observations.ndim != 2 or observations.shape[1] < ENEMY_SENSORS.size:
            raise ValueError(
                f"observation: found shape {observations.shape[1:]}; "
                f"an enemy's has at least {ENEMY_SENSORS.size} values"
            )
        return np.array(observations[:, : ENEMY_SENSORS.size], np.float32, order="C")


class Exhaustive(_EnemyPolicy):
    """Weighs all four actions, and so never errs."""

    name = "exhaustive"

    def _act_on_rows(self, observations: Array) -> Array:
        actions = np.empty(len(observations), np.int64)
        _choose_best(self._checked(observations), actions)
        return actions


@fixed(*OnlineSettings.__annotations__, "seed")
class OnlineEA(_EnemyPolicy):
    """Evolves each decision afresh. It errs when its few chromosomes miss the best action."""

    name = "online-ea"
    setting_names = (*OnlineSettings.__annotations__, "seed")

    def __init__(self, *, seed: int | None = None, **settings: float) -> None:
        self.settings = OnlineSettings(**settings)  # type: ignore[arg-type]
        self._counter = _first_counter(seed)

    def reset(self, env: Env, seed: int | None = None) -> None:
        super().reset(env)
        if seed is not None:
            self._counter = _first_counter(seed)

    def _memory(self) -> int:
        return self._counter

    def _recall(self, memory: int) -> None:
        self._counter = memory

    def _act_on_rows(self, observations: Array) -> Array:
        counters = np.array([self._counter], np.uint64)
        actions: Array = self._act_in_games(self._checked(observations)[None], counters)[0]
        self._counter = counters.item()
        return actions

    def _act_in_games(self, observations: Array, counters: Array) -> Array:
        """For (games, enemies, values), with each game's `_memory` in `counters`, which go on."""
        own = made_from("settings", OnlineSettings, self.settings)
        actions = np.zeros(observations.shape[:2], np.int64)
        scratch = np.empty(1, STREAM), np.empty(own.population, np.int64)
        rates = own.generations, own.crossover_rate, own.mutation_rate
        _evolve_each(observations, counters, *scratch, rates, actions)
        return actions


def _first_counter(seed: int | None) -> int:
    return counter_from(policy_generator(seed))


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
def _ranks(seen: Array) -> int:
    """For each action, in two bits, how many are fitter. They compare with no branch to guess."""
    shot, attack = fitness(seen, _SHOT), fitness(seen, _ATTACK)
    guard, wander = fitness(seen, _GUARD), fitness(seen, _WANDER)
    ranks = 0
    for own in (wander, guard, attack, shot):
        ranks = ranks << 2 | (shot < own) + (attack < own) + (guard < own) + (wander < own)
    return ranks


@inline
def _rank(ranks: int, action: int) -> int:
    return ranks >> 2 * action & 3


@inline
def _fitter(ranks: int, holder: int, rival: int) -> int:
    return holder + (rival - holder) * (_rank(ranks, rival) < _rank(ranks, holder))


@gil_kernel
def _choose_best(observations: Array, actions: Array) -> None:
    for row in range(len(actions)):
        ranks, best = _ranks(observations[row]), _WANDER
        for action in range(_CHOICES):
            best = _fitter(ranks, best, action)
        actions[row] = best


@gil_kernel
def _evolve_each(
    observations: Array,
    counters: Array,
    streams: Array,
    population: Array,
    rates: tuple[int, float, float],
    actions: Array,
) -> None:
    """Each game has a stream in `counters`, from which its enemies draw in turn.

    Among several games, an enemy that only looks on gets no action, though its draws are passed.
    """
    stream, work = streams[0], 0
    for enemy in range(observations.shape[1]):
        for game in range(len(counters)):
            if observations[game, enemy, PRESENT_AT] or len(counters) == 1:
                stream.counter = counters[game]
                ranks = _ranks(observations[game, enemy])
                actions[game, enemy] = _evolve(ranks, stream, population, rates)
            work = interruptible(work + rates[0] * len(population))
        _pass_one_evolution(counters, len(population), rates[0], rates[1])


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
