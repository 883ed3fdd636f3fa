"""`GridWar/Battle-v0`: the tank game with every seat an agent."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from gym_gridwar.checks import whole_number
from gym_gridwar.layout import Layout
from gym_gridwar.multi_game import MultiGame
from gym_gridwar.multi_vector import MultiVectorEnv
from gym_gridwar.parallel import ParallelShell
from gym_gridwar.records import Array
from gym_gridwar.tanks import battle
from gym_gridwar.tanks.controls import ACTION_SHAPE, FLOATS
from gym_gridwar.tanks.game import TankGame
from gym_gridwar.tanks.pilots import blank_actions
from gym_gridwar.tanks.roster import Outsider
from gym_gridwar.tanks.terms import MAX_TANKS
from gym_gridwar.tanks.views import true_state_shapes


class BattleGame(MultiGame, TankGame):
    name = "battle-v0"
    info_dtype = battle.INFO
    kernels = battle.BATCH_KERNELS
    lowest, shared_infos = -1.0, ("tick",)
    _first_name = "tank_0"

    def __init__(self, tanks: int, **options: Any) -> None:
        count = whole_number("tanks", tanks, 2, MAX_TANKS)
        if "rounds" in options:
            raise ValueError("rounds: a Battle has no built-in tank whose memory could last")
        self.agents, self.agent_shape = tuple(f"tank_{seat}" for seat in range(count)), (count,)
        super().__init__([*map(Outsider, self.agents[1:])], **options)
        self.layouts = (self.layout,) * count
        self.state_layout = Layout(true_state_shapes(count, self._bullet_room))
        self._continuous = self.controls.kind == "continuous"

    def agent_action_space(self, seat: int) -> spaces.Space[Any]:
        return self.controls.space()

    def action_space(self) -> spaces.Space[Any]:
        return batch_space(self.controls.space(), len(self.agents))

    def checked_action(self, seat: int, action: Any) -> Any:
        # The usual action skips NumPy's checks, which cost more than a tick.
        usual = (
            type(action) is np.ndarray and action.shape == ACTION_SHAPE and action.dtype in FLOATS
        )
        if usual and self._continuous and not math.isnan(sum(action.tolist())):
            return action
        return self.controls.decode(f"the action of {self.agents[seat]}", action)

    def checked_actions(self, actions: object, count: int) -> Array:
        return self.controls.decode("actions", actions, (count, len(self.agents)))

    def blank_actions(self) -> Array:
        actions: Array = blank_actions(1, len(self.agents))[0]
        return actions

    def states(self, slots: Array) -> Array:
        rows = np.empty((len(slots), self.state_layout.size), np.float32)
        battle.write_states(self.heads(slots), rows)
        return rows


class BattleEnv(ParallelShell[BattleGame]):
    """Two to ten tanks, each with the Duel's observations and actions. See docs/battle.md."""

    def __init__(
        self,
        tanks: int = 2,
        *,
        max_cycles: int | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(BattleGame(tanks, **options), max_cycles, render_mode)
        self.field_size = self._game.field.size

    def _seats_in_play(self) -> list[int]:
        return [int(seat) for seat in np.flatnonzero(self._slots["tanks"]["alive"][0])]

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


class BattleVectorEnv(MultiVectorEnv[BattleGame]):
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
        game = BattleGame(tanks, **options)
        super().__init__(game, num_envs, autoreset_mode, max_cycles, num_threads, render_mode)
        self.field_size = game.field.size
