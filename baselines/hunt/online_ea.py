"""The enemies' policies: the online EA of the paper's Figure 7, and the exhaustive choice."""

from dataclasses import dataclass

import numpy as np

from baselines.policy import policy_generator
from gym_gridwar._util.checks import made_from, real_number, whole_number
from gym_gridwar._util.settings import fixed
from gym_gridwar.compiled.interrupts import interruptible
from gym_gridwar.compiled.jit import gil_kernel, inline
from gym_gridwar.compiled.records import Array
from gym_gridwar.compiled.rng import STREAM, Stream, below, uniform
from gym_gridwar.hunt import EnemyAction
from gym_gridwar.hunt.constants import FAR, MEDIUM, NEAR
from gym_gridwar.hunt.sensors import ENEMY_SENSORS, RESOURCES_AT, TO_TARGET_AT, TO_VEHICLE_AT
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
        self._counter = int(policy_generator(seed).bit_generator.random_raw())

    def reset(self, env: Env, seed: int | None = None) -> None:
        super().reset(env)
        if seed is not None:
            self._counter = int(policy_generator(seed).bit_generator.random_raw())

    def _memory(self) -> int:
        return self._counter

    def _recall(self, memory: int) -> None:
        self._counter = memory

    def _act_on_rows(self, observations: Array) -> Array:
        own = made_from("settings", OnlineSettings, self.settings)
        counter = np.array([self._counter], np.uint64)
        actions = np.empty(len(observations), np.int64)
        population = np.empty(own.population, np.int64)
        rates = own.generations, own.crossover_rate, own.mutation_rate
        _evolve_each(self._checked(observations), counter.view(STREAM), population, *rates, actions)
        self._counter = counter.item()
        return actions


@inline
def fitness(seen: Array, action: int) -> float:
    """The lowest is best."""
    to_vehicle, to_target = _degree(seen, TO_VEHICLE_AT), _degree(seen, TO_TARGET_AT)
    time, fuel, resistance = seen[RESOURCES_AT], seen[RESOURCES_AT + 1], seen[RESOURCES_AT + 2]
    weight: float = _WEIGHTS[to_vehicle, to_target, action]
    if action == _SHOT and to_vehicle == NEAR:
        weight -= _FINISH_OFF * (1 - resistance)
    if action == _GUARD:
        weight -= _WAIT_OUT * (1 - min(time, fuel))
    return weight


@inline
def _degree(seen: Array, at: int) -> int:
    return NEAR if seen[at + NEAR] else MEDIUM if seen[at + MEDIUM] else FAR


@inline
def _fitnesses(seen: Array) -> tuple[float, float, float, float]:
    return (
        fitness(seen, _SHOT),
        fitness(seen, _ATTACK),
        fitness(seen, _GUARD),
        fitness(seen, _WANDER),
    )


@gil_kernel
def _choose_best(observations: Array, actions: Array) -> None:
    for row in range(len(actions)):
        weights, best = _fitnesses(observations[row]), _WANDER
        for action in range(_CHOICES):
            best = action if weights[action] < weights[best] else best
        actions[row] = best


@gil_kernel
def _evolve_each(
    observations: Array,
    streams: Array,
    population: Array,
    generations: int,
    crossover_rate: float,
    mutation_rate: float,
    actions: Array,
) -> None:
    stream: Stream = streams[0]
    work = 0
    for row in range(len(actions)):
        weights, best = _fitnesses(observations[row]), _WANDER
        for place in range(len(population)):
            population[place] = below(stream, _CHOICES)
        for _ in range(generations):
            work = interruptible(work + len(population))
            for place in range(len(population)):
                best = population[place] if weights[population[place]] < weights[best] else best
            for place in range(len(population)):  # Figure 7 has no selection.
                if len(population) > 1 and uniform(stream) < crossover_rate:
                    one_point_crossover(
                        population, place, _other_than(place, len(population), stream)
                    )
                if uniform(stream) < mutation_rate:
                    population[place] = swap_mutation(population[place])
        actions[row] = best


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
