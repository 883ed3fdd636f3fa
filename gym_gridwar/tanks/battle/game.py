"""A battle with its options settled, as the parallel and the batched env see it."""

import math
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space

from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.multi_game import MultiGame
from gym_gridwar.layout import Layout
from gym_gridwar.tanks.agent.controls import ACTION_SHAPE, FLOATS
from gym_gridwar.tanks.agent.views import true_state_shapes
from gym_gridwar.tanks.battle import episode
from gym_gridwar.tanks.constants import MAX_TANKS
from gym_gridwar.tanks.game import TankGame
from gym_gridwar.tanks.robocode.roster import uses_robocode
from gym_gridwar.tanks.seats.policy_seats import blank_actions
from gym_gridwar.tanks.seats.roster import ExternalSeat
from gym_gridwar.utils.checks import check_int


class BattleGame(MultiGame, TankGame):
    name = "battle-v0"
    info_dtype = episode.INFO
    info_types: ClassVar[Any] = episode.INFO.fields
    kernels = episode.BATCH_KERNELS
    lowest, shared_infos = -1.0, ("tick",)
    ends_with_first_tank, _first_name = False, "tank_0"

    def __init__(self, tanks: int, **options: Any) -> None:
        count = check_int("tanks", tanks, 2, MAX_TANKS)
        if "rounds" in options:
            raise ValueError("rounds: a Battle has no built-in tank whose memory could last")
        if uses_robocode(options.pop("engine", "gridwar")):
            raise ValueError("engine: a Battle has no seat for a robot; use Duel-v0 or Melee-v0")
        self.agents, self.agent_shape = tuple(f"tank_{seat}" for seat in range(count)), (count,)
        super().__init__([*map(ExternalSeat, self.agents[1:])], **options)
        self.layouts = (self.layout,) * count
        self.state_layout = Layout(true_state_shapes(count, self.field.bullet_room))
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
        episode.write_states(self.headers(slots), rows)
        return rows
