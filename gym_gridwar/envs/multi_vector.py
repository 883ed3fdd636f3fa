"""A multi-agent env in bulk: the native vector env, with an axis of agents."""

import sys
from typing import Any

from gymnasium.wrappers.vector import NormalizeReward, RecordEpisodeStatistics

from gym_gridwar.compiled.batch import step_limit
from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.multi_base import M, MultiAgentEnv
from gym_gridwar.envs.vector import NativeVectorEnv
from gym_gridwar.utils.settings import Fixed

_NEED_ONE_REWARD = {
    wrapper.__init__.__code__: wrapper.__name__
    for wrapper in (RecordEpisodeStatistics, NormalizeReward)
}


class _WatchedCount(Fixed):
    """Gymnasium gives an env no say in what wraps it, but those read this as they are made."""

    def __get__(self, owner: object, kind: type) -> Any:
        frame: Any = sys._getframe()
        while frame := frame.f_back:
            if frame.f_code in _NEED_ONE_REWARD:
                raise TypeError(
                    f"{_NEED_ONE_REWARD[frame.f_code]} needs one reward for each env, and a batch "
                    "has one for each agent; gym_gridwar.sb3.make_vec_env makes each agent an env"
                )
        return super().__get__(owner, kind)


class MultiVectorEnv(MultiAgentEnv[M], NativeVectorEnv[M]):
    """An agent whose episode has ended stays terminated until every agent's has."""

    num_envs: Any = _WatchedCount("num_envs")

    def __init__(
        self, game: M, num_envs: int, mode: Any, max_cycles: int | None, *rest: Any
    ) -> None:
        super().__init__(game, num_envs, mode, step_limit("max_cycles", max_cycles), *rest)
        self._publish_agents()

    def state(self) -> Array:
        """A row of `state_space` for each env."""
        self._need_reset("state()")
        return self.game.states(self.slots)
