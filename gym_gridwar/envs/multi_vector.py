"""A multi-agent env in bulk: the native vector env, with an axis of agents."""

from typing import Any

from gym_gridwar.compiled.batch import step_limit
from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.multi_base import M, MultiAgentEnv
from gym_gridwar.envs.vector import NativeVectorEnv


class MultiVectorEnv(MultiAgentEnv[M], NativeVectorEnv[M]):
    """An agent whose episode has ended stays terminated until every agent's has."""

    def __init__(
        self, game: M, num_envs: int, mode: Any, max_cycles: int | None, *rest: Any
    ) -> None:
        super().__init__(game, num_envs, mode, step_limit("max_cycles", max_cycles), *rest)
        self._publish_agents()

    def state(self) -> Array:
        """A row of `state_space` for each env."""
        self._need_reset("state()")
        return self._game.states(self._slots)
