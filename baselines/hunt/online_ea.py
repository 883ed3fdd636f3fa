"""The enemies' policies: the online EA of the paper's Figure 7, and the exhaustive choice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from baselines.hooks.compiled import CompiledHook
from baselines.hunt.online_loop import CERTAIN, FITNESS, POPULATION_AT, kernels
from gym_gridwar.compiled.records import Array
from gym_gridwar.compiled.rng import STREAM
from gym_gridwar.hunt import EnemyAction
from gym_gridwar.hunt.sensors import ENEMY_SENSORS
from gym_gridwar.policies.driver import Driver
from gym_gridwar.policies.policy import BatchPolicy, Env, VectorizedPolicy
from gym_gridwar.policies.signature import spaces_of
from gym_gridwar.utils.checks import check_int, to_array, to_dataclass
from gym_gridwar.utils.options import (
    Options,
    integer,
    number,
    option,
    read_only_attributes,
    takes_options,
)

_CHROMOSOMES_AT_ONCE = 2**12  # About this many evolve side by side, in the processor's cache.


@dataclass(frozen=True)
class OnlineSettings(Options):
    """The settings of the online EA. The defaults are the paper's."""

    population: int = option(5, "The number of chromosomes.", integer(1, 10_000))
    generations: int = option(10, "The generations for each decision.", integer(1, 10_000))
    crossover_rate: float = option(0.9, "The probability of a crossover.", number(0, 1))
    mutation_rate: float = option(0.01, "The probability of a mutation.", number(0, 1))


@read_only_attributes("fitness")
class _EnemyPolicy(VectorizedPolicy):
    def __init__(self, *, fitness: Any = None) -> None:
        self._hook = None if fitness is None else CompiledHook(FITNESS, fitness)

    def identity_for_resume(self) -> str:
        identity = super().identity_for_resume()
        return f"{identity}, fitness {self._hook.name}" if self._hook else identity

    def check_env(self, env: Env) -> None:
        if getattr(spaces_of(env, -1)[1], "n", None) != len(EnemyAction):
            raise ValueError(f"{self.name} drives an enemy that has the paper's four actions")


class Exhaustive(_EnemyPolicy):
    """Scores all four actions, and so always takes the fittest."""

    name = "exhaustive"

    def _act_on_array(self, observations: Array) -> Array:
        actions = np.empty(len(observations), np.int64)
        kernels(self._hook).choose_best(_sensors_in(observations), actions)
        return actions


@takes_options(OnlineSettings)
@read_only_attributes(*OnlineSettings.__annotations__, "seed")
class OnlineEA(_EnemyPolicy, BatchPolicy):
    """Evolves each decision anew. It errs when its few chromosomes miss the fittest action."""

    name = "online-ea"
    has_memory = False

    def __init__(self, *, seed: int | None = None, fitness: Any = None, **settings: Any) -> None:
        super().__init__(fitness=fitness)
        self.settings = OnlineSettings(**settings)
        self._seeds = None if seed is None else np.random.default_rng(check_int("seed", seed, 0))

    def make_driver(self, env: Any, num_rows: int) -> Driver:
        settings = to_dataclass("settings", OnlineSettings, self.settings)
        return _OnlineDriver(settings, self._hook, num_rows)


class _OnlineDriver(Driver):
    """The only state of a row is the counter of its random stream."""

    def __init__(self, settings: OnlineSettings, hook: CompiledHook | None, num_rows: int) -> None:
        probabilities = settings.crossover_rate, settings.mutation_rate
        self._rates = settings.generations, *(round(share * CERTAIN) for share in probabilities)
        self._population = settings.population
        self._streams, self._hook = np.zeros(num_rows, STREAM), hook

    def begin(self, rows: Array, seeds: Sequence[int]) -> None:
        self._streams["counter"][rows] = [seed % 2**64 for seed in seeds]

    def act(self, rows: Array, observations: Any) -> Array:
        sensors = _sensors_in(to_array(observations))
        if len(self._streams["counter"].take(rows)) != len(sensors):  # The kernel checks no bounds.
            raise ValueError(f"rows: found {len(rows)} for {len(sensors)} observations")
        actions = np.empty(len(rows), np.int64)
        lanes = min(len(rows), _CHROMOSOMES_AT_ONCE // self._population) + 1
        scratch = np.empty((POPULATION_AT + self._population, lanes), np.int64)
        evolve = kernels(self._hook).evolve_each
        evolve(sensors, rows, self._streams, scratch, self._rates, actions)
        return actions

    def get_state(self) -> dict[int, Any]:
        return dict(enumerate(self._streams["counter"].tolist()))

    def set_state(self, states: Mapping[int, Any]) -> None:
        for row, counter in states.items():
            self._streams["counter"][row] = counter


def _sensors_in(observations: Array) -> Array:
    if observations.ndim != 2 or observations.shape[1] < ENEMY_SENSORS.size:
        raise ValueError(
            f"observation: found shape {observations.shape[1:]}; "
            f"an enemy's has at least {ENEMY_SENSORS.size} values"
        )
    return np.require(observations[:, : ENEMY_SENSORS.size], np.float32, ["C", "W"])
