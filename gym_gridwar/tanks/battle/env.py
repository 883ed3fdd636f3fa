"""The Battle ids: the tank game with every seat an agent."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from gym_gridwar.envs.multi_base import MultiAgentEnv
from gym_gridwar.envs.multi_vector import MultiVectorEnv
from gym_gridwar.envs.parallel import ParallelGameEnv
from gym_gridwar.envs.vector import NativeVectorEnv
from gym_gridwar.tanks.battle.game import BattleGame
from gym_gridwar.tanks.game import TankGame
from gym_gridwar.utils.settings import with_fixed_options


class _BattleEnv(MultiAgentEnv[BattleGame]):
    @property
    def field_size(self) -> tuple[int, int]:
        return self.game.field.size


@with_fixed_options(TankGame, ParallelGameEnv)
class BattleEnv(_BattleEnv, ParallelGameEnv[BattleGame]):
    """Two to ten tanks, each with the Duel's observations and actions. See docs/battle.md.

    Args:
        tanks: How many, from 2 (the default) to 10.
    """

    def __init__(
        self,
        tanks: int = 2,
        *,
        max_cycles: int | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(BattleGame(tanks, **options), max_cycles, render_mode)

    def _seats_in_play(self) -> list[int]:
        return [int(seat) for seat in np.flatnonzero(self.slots["tanks"]["alive"][0])]

    def _info(self, row: tuple[Any, ...]) -> dict[str, Any]:
        outcome, tick, energy, score, opponent_score, is_success, active = row
        return {
            "outcome": outcome,
            "tick": tick,
            "energy": energy,
            "score": score,
            "opponent_score": opponent_score,
            "is_success": is_success,
            "active": active,
        }


@with_fixed_options(TankGame, NativeVectorEnv)
class BattleVectorEnv(_BattleEnv, MultiVectorEnv[BattleGame]):
    """A batch of battles, with arrays of (envs, agents, ...).

    Args:
        tanks: How many, from 2 (the default) to 10.
        max_cycles: Steps after which an episode is truncated. None is no limit.
    """

    def __init__(
        self,
        num_envs: int = 1,
        tanks: int = 2,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_cycles: int | None = None,
        num_threads: int = 1,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        copy = options.pop("copy", True)
        game = BattleGame(tanks, **options)
        super().__init__(game, num_envs, autoreset_mode, max_cycles, num_threads, render_mode, copy)
