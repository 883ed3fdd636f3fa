"""How far an episode's return falls short of the optimal return."""

import math
import warnings
from typing import Any

import numpy as np

from gym_gridwar.compiled.batch import NO_LIMIT
from gym_gridwar.compiled.jit import gil_kernel, inline, specialised
from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.base import BOOL
from gym_gridwar.mission.episode import success_reward
from gym_gridwar.mission.optimum import NO_SUCCESS, TOO_HARD, UNSOLVED, Optima
from gym_gridwar.mission.world_set import WorldSet

_NEEDS_SOLVING = -1


@inline
def regret_of(best_time: int, timeout: int, is_success: bool, time: int) -> float:
    """Return the regret given a `best_time` from `Optima`, or NaN if the optimum is unknown."""
    if best_time < 0:
        return 0.0 if best_time == NO_SUCCESS else math.nan
    achieved = success_reward(time, timeout) if is_success else 0.0
    return success_reward(best_time, timeout) - achieved


class Regrets:
    """Computes each episode's regret against the best plan of at most `limit` steps.

    A world is solved when an episode first ends in it. If the solver gives up, the regret is NaN.
    """

    def __init__(self, worlds: WorldSet, limit: int = NO_LIMIT) -> None:
        self._worlds, self._limit, self._optima = worlds, limit, Optima(worlds, limit)
        # Each row has a world's best time and its timeout. A timeout of 0 means not solved yet.
        times, timeouts = self._optima.best_times, worlds.tables.worlds["timeout"]
        self._table = np.column_stack((times, timeouts * (times != UNSOLVED))).astype(np.int32)
        self._kernel: Any = None

    def of(self, world: int, is_success: bool, time: int) -> float:
        best_time, timeout = self._table[world].tolist()
        if not timeout:
            best_time, timeout = self._solve(world)
        return regret_of(best_time, timeout, is_success, time)

    def add_to_infos(self, terminated: Array, truncated: Array, infos: dict[str, Any]) -> None:
        """Add "regret" and its mask to the infos of a vector env's step, if any episode ended."""
        regrets, done = np.empty(len(terminated)), np.empty(len(terminated), BOOL)
        worlds, successes, times = infos["world"], infos["is_success"], infos["time"]
        arguments = self._table, terminated, truncated, worlds, successes, times, regrets, done
        if self._kernel is None:
            self._kernel = specialised(_write_regrets, *arguments)
        if (num_done := self._kernel(*arguments)) == _NEEDS_SOLVING:
            finished = np.unique(worlds[terminated | truncated])
            for world in finished[self._table[finished, 1] == 0].tolist():
                self._solve(world)
            num_done = self._kernel(*arguments)
        if num_done:
            infos["regret"], infos["_regret"] = regrets, done

    def _solve(self, index: int) -> tuple[int, int]:
        world, best_time = self._worlds[index], self._optima[index]
        self._table[index] = best_time, world.scenario.timeout
        if best_time == TOO_HARD:
            text = f"{world.name} is too hard to solve exactly, so its regret is NaN"
            warnings.warn(text, RuntimeWarning, stacklevel=5)
        return best_time, world.scenario.timeout

    def __reduce__(self) -> tuple[Any, ...]:
        return Regrets, (self._worlds, self._limit)


@gil_kernel
def _write_regrets(
    table: Array,
    terminated: Array,
    truncated: Array,
    worlds: Array,
    successes: Array,
    times: Array,
    regrets: Array,
    done: Array,
) -> int:
    """Return how many episodes ended, or `_NEEDS_SOLVING` if one of their worlds is unsolved."""
    num_done = 0
    for env in range(len(done)):
        regrets[env], done[env] = 0.0, terminated[env] | truncated[env]
    for env in range(len(done)):
        if done[env]:
            best_time, timeout = table[worlds[env], 0], table[worlds[env], 1]
            if timeout == 0:
                return _NEEDS_SOLVING
            regrets[env] = regret_of(best_time, timeout, successes[env], times[env])
            num_done += 1
    return num_done
