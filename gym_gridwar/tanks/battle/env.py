"""`GridWar/Battle-v1`: the tank game in which every tank is an agent."""

import math
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.multi_agent import MultiAgentEnv, MultiVectorEnv
from gym_gridwar.envs.options import MultiVectorOptions, ParallelOptions, env_options
from gym_gridwar.envs.parallel import ParallelGameEnv
from gym_gridwar.tanks.agent.controls import ACTION_SHAPE
from gym_gridwar.tanks.battle.game import BattleGame
from gym_gridwar.tanks.options import BattleOptions
from gym_gridwar.utils.options import split_options


class _HasField(MultiAgentEnv[BattleGame]):
    @property
    def field_size(self) -> tuple[int, int]:
        """The width and height of the field."""
        return self.game.field.size


@env_options(BattleOptions, ParallelOptions)
class BattleEnv(_HasField, ParallelGameEnv[BattleGame], ParallelEnv[str, Array, Any]):  # type: ignore[misc]
    """Two to ten tanks, each with the Duel's observations and actions.

    See docs/environments/tanks.md.
    """

    def __init__(self, tanks: int = BattleOptions.tanks, **options: Any) -> None:
        battle, parallel = split_options(
            {"tanks": tanks, **options}, BattleOptions, ParallelOptions
        )
        super().__init__(BattleGame(battle), parallel)
        self.metadata["name"] = "battle_v1"

    def _bind_kernels(self) -> None:
        super()._bind_kernels()
        self._seat_rows, self._controls = [*self._action_row], self._action_row.ravel()

    def _write_actions(self, actions: dict[str, Any]) -> None:
        """Copy float arrays without a call for each, and then look for NaN in all at once."""
        rows, dtypes = self._seat_rows, self.game.float_dtypes
        for seat, agent, _ in self._playing:
            action = actions[agent]
            if (
                type(action) is np.ndarray
                and action.shape == ACTION_SHAPE
                and action.dtype in dtypes
            ):
                rows[seat][...] = action
            else:
                rows[seat][...] = self.game.check_action(seat, action)
        if math.isnan(sum(self._controls.tolist())):
            self._controls[:] = 0
            super()._write_actions(actions)  # It raises the error that names the agent.

    def _playing_seats(self) -> list[int]:
        return [int(seat) for seat in np.flatnonzero(self.slots["tanks"]["alive"][0])]

    def _info_dict(self, record: tuple[Any, ...]) -> dict[str, Any]:
        outcome, tick, energy, score, opponent_score, is_success, active = record
        return {
            "outcome": outcome,
            "tick": tick,
            "energy": energy,
            "score": score,
            "opponent_score": opponent_score,
            "is_success": is_success,
            "active": active,
        }


@env_options(BattleOptions, MultiVectorOptions)
class BattleVectorEnv(_HasField, MultiVectorEnv[BattleGame]):
    """A batch of battles, with arrays of shape (envs, agents, ...).

    Args:
        num_envs: The number of envs.
    """

    def __init__(self, num_envs: int = 1, tanks: int = BattleOptions.tanks, **options: Any) -> None:
        battle, vector = split_options(
            {"tanks": tanks, **options}, BattleOptions, MultiVectorOptions
        )
        super().__init__(BattleGame(battle), num_envs, vector)
