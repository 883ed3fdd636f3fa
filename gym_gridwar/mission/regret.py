"""How far an episode's return falls short of the optimum's."""

import math
import warnings
from typing import Any

import numpy as np

from gym_gridwar.compiled.jit import gil_kernel, inline, specialised
from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.base import BOOL
from gym_gridwar.mission.agent.rewards import success_reward
from gym_gridwar.mission.optimum import NO_SUCCESS, TOO_HARD, UNSOLVED, Optima
from gym_gridwar.mission.world_set import WorldSet

_UNKNOWN = -1


@inline
def regret_of(best: int, timeout: int, is_success: bool, time: int) -> float:
    """`best` is the world's best time, as `Optima` gives it. NaN if that is not known."""
    if best < 0:
        return 0.0 if best == NO_SUCCESS else math.nan
    return success_reward(best, timeout) - (success_reward(time, timeout) if is_success else 0.0)


class Regrets:
    """Puts the regret of an env's episodes into their last infos."""

    def __init__(self, worlds: WorldSet) -> None:
        self._worlds, self._optima = worlds, Optima(worlds)
        # Each world's best time and timeout, side by side. A timeout of 0 means not yet solved.
        times, timeouts = self._optima.found_so_far, worlds.tables.worlds["timeout"]
        self._known = np.column_stack((times, timeouts * (times != UNSOLVED))).astype(np.int32)
        self._write: Any = None

    def of(self, world: int, is_success: bool, time: int) -> float:
        best, timeout = self._known[world].tolist()
        if not timeout:
            best, timeout = self._learn(world)
        return regret_of(best, timeout, is_success, time)

    def __call__(self, terminated: Array, truncated: Array, infos: dict[str, Any]) -> None:
        """For a batch."""
        regrets, ended = np.empty(len(terminated)), np.empty(len(terminated), BOOL)
        worlds, won, times = infos["world"], infos["is_success"], infos["time"]
        columns = self._known, terminated, truncated, worlds, won, times, regrets, ended
        if self._write is None:
            self._write = specialised(_write_regrets, *columns)
        if (count := self._write(*columns)) == _UNKNOWN:
            met = np.unique(worlds[terminated | truncated])
            for world in met[self._known[met, 1] == 0].tolist():
                self._learn(world)
            count = self._write(*columns)
        if count:
            infos["regret"], infos["_regret"] = regrets, ended

    def _learn(self, index: int) -> tuple[int, int]:
        world, best = self._worlds[index], self._optima[index]
        self._known[index] = best, world.scenario.timeout
        if best == TOO_HARD:
            text = f"{world.name} is too hard to solve exactly, so its regret is NaN"
            warnings.warn(text, RuntimeWarning, stacklevel=5)
        return best, world.scenario.timeout

    def __reduce__(self) -> tuple[Any, ...]:
        return Regrets, (self._worlds,)


@gil_kernel
def _write_regrets(
    known: Array,
    terminated: Array,
    truncated: Array,
    worlds: Array,
    won: Array,
    times: Array,
    regrets: Array,
    ended: Array,
) -> int:
    """Returns how many have ended, or `_UNKNOWN` if one's world is not solved yet."""
    count = 0
    for at in range(len(ended)):
        regrets[at], ended[at] = 0.0, terminated[at] | truncated[at]
    for at in range(len(ended)):
        if ended[at]:
            best, timeout = known[worlds[at], 0], known[worlds[at], 1]
            if timeout == 0:
                return _UNKNOWN
            regrets[at], count = regret_of(best, timeout, won[at], times[at]), count + 1
    return count
