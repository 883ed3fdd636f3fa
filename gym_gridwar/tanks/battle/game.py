"""The tank game in which every tank is an agent, with its options applied."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space

from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.multi_agent import MultiGame
from gym_gridwar.layout import Layout
from gym_gridwar.tanks.agent.controls import ACTION_SHAPE, FLOATS
from gym_gridwar.tanks.agent.views import true_state_shapes
from gym_gridwar.tanks.battle import episode
from gym_gridwar.tanks.game import TankGame
from gym_gridwar.tanks.options import BattleOptions, DuelOptions
from gym_gridwar.tanks.seats.policy_seats import new_actions
from gym_gridwar.tanks.seats.roster import ExternalSeat


class BattleGame(MultiGame, TankGame):
    """A melee of one round, in which the caller drives the opponents too."""

    name = "battle-v0"
    info_dtype = episode.INFO
    info_types: Any = episode.INFO.fields
    kernels = episode.BATCH_KERNELS
    low = -1.0
    shared_infos = ("tick",)
    ends_with_first_tank = False
    _first_name = "tank_0"

    def __init__(self, options: BattleOptions) -> None:
        self.agents = tuple(f"tank_{seat}" for seat in range(options.tanks))
        self.agent_shape = (options.tanks,)
        rules = {name: value for name, value in vars(options).items() if name != "tanks"}
        super().__init__([*map(ExternalSeat, self.agents[1:])], DuelOptions(**rules))
        self.layouts = (self.layout,) * options.tanks
        self.state_layout = Layout(true_state_shapes(options.tanks, self.field.bullet_capacity))
        self._is_continuous = options.actions == "continuous"

    def agent_action_space(self, seat: int) -> spaces.Space[Any]:
        return self.controls.space()

    def action_space(self) -> spaces.Space[Any]:
        return batch_space(self.controls.space(), len(self.agents))

    def check_action(self, seat: int, action: Any) -> Any:
        # A float array skips NumPy's checks, which cost more than a tick.
        is_float_array = (
            type(action) is np.ndarray and action.shape == ACTION_SHAPE and action.dtype in FLOATS
        )
        if is_float_array and self._is_continuous and not math.isnan(sum(action.tolist())):
            return action
        return self.controls.decode(f"the action of {self.agents[seat]}", action)

    def check_actions(self, actions: object, num_envs: int) -> Array:
        return self.controls.decode("actions", actions, (num_envs, len(self.agents)))

    def new_actions(self) -> Array:
        actions: Array = new_actions(1, len(self.agents))[0]
        return actions

    def states(self, slots: Array) -> Array:
        states = np.empty((len(slots), self.state_layout.size), np.float32)
        episode.write_states(self.headers(slots), states)
        return states
