"""The enemies' policies: the online EA of the paper's Figure 7, and the exhaustive choice."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from baselines.hooks.compiled import CompiledHook
from baselines.hunt.online_loop import FITNESS, kernels
from baselines.policy import policy_generator
from gym_gridwar.compiled.records import Array
from gym_gridwar.compiled.rng import STREAM, counter_from
from gym_gridwar.hunt import EnemyAction
from gym_gridwar.hunt.sensors import ENEMY_SENSORS
from gym_gridwar.policies.policy import BatchPolicy, Env
from gym_gridwar.policies.signature import spaces_of
from gym_gridwar.utils.checks import check_float, check_int, to_dataclass
from gym_gridwar.utils.settings import read_only_attributes


@dataclass(frozen=True)
class OnlineSettings:
    """The defaults are the paper's."""

    population: int = 5
    generations: int = 10
    crossover_rate: float = 0.9
    mutation_rate: float = 0.01

    def __post_init__(self) -> None:
        self.__dict__.update(
            population=check_int("population", self.population, 1, 10_000),
            generations=check_int("generations", self.generations, 1, 10_000),
            crossover_rate=check_float("crossover_rate", self.crossover_rate, 0, 1),
            mutation_rate=check_float("mutation_rate", self.mutation_rate, 0, 1),
        )


@read_only_attributes("fitness")
class _EnemyPolicy(BatchPolicy):
    _hook_names = ("fitness",)
    _hook: CompiledHook | None = None

    def __init__(self, *, fitness: Any = None) -> None:
        if fitness is not None:
            self._hook = CompiledHook(FITNESS, fitness)

    def identity_for_resume(self) -> str:
        return super().identity_for_resume() + (
            f", fitness {self._hook.identity}" if self._hook else ""
        )

    def check_env(self, env: Env) -> None:
        if getattr(spaces_of(env, -1)[1], "n", None) != len(EnemyAction):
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
        kernels(self._hook).choose_best(self._checked(observations), actions)
        return actions


@read_only_attributes(*OnlineSettings.__annotations__, "seed")
class OnlineEA(_EnemyPolicy):
    """Evolves each decision afresh. It errs when its few chromosomes miss the best action."""

    name = "online-ea"
    setting_names = (*OnlineSettings.__annotations__, "seed")

    def __init__(self, *, seed: int | None = None, **settings: Any) -> None:
        super().__init__(fitness=settings.pop("fitness", None))
        self.settings = OnlineSettings(**settings)
        self._counter = _first_counter(seed)

    def reset(self, env: Env, seed: int | None = None) -> None:
        super().reset(env)
        if seed is not None:
            self._counter = _first_counter(seed)

    def get_memory(self) -> int:
        return self._counter

    def set_memory(self, memory: int) -> None:
        self._counter = memory

    def _act_on_rows(self, observations: Array) -> Array:
        counters = np.array([self._counter], np.uint64)
        actions: Array = self._act_in_games(self._checked(observations)[None], counters)[0]
        self._counter = counters.item()
        return actions

    def _act_in_games(self, observations: Array, counters: Array) -> Array:
        """For (games, enemies, values), with each game's `_memory` in `counters`, which go on."""
        own = to_dataclass("settings", OnlineSettings, self.settings)
        actions = np.zeros(observations.shape[:2], np.int64)
        scratch = np.empty(1, STREAM), np.empty(own.population, np.int64)
        rates = own.generations, own.crossover_rate, own.mutation_rate
        kernels(self._hook).evolve_each(observations, counters, *scratch, rates, actions)
        return actions


def _first_counter(seed: int | None) -> int:
    return counter_from(policy_generator(seed))
