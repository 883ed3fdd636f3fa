"""What the parallel and the batched multi-agent env share: the agents and their spaces."""

from typing import Any, TypeVar

from gymnasium import spaces

from gym_gridwar.envs.base import BaseEnv
from gym_gridwar.envs.multi_game import MultiGame

M = TypeVar("M", bound=MultiGame)


class MultiAgentEnv(BaseEnv[M]):
    def _publish_agents(self) -> None:
        game = self.game
        self.possible_agents = list(game.agents)
        self.observation_layouts = dict(zip(game.agents, game.layouts, strict=True))
        self.observation_spaces: dict[str, spaces.Space[Any]] = {}
        self.action_spaces: dict[str, spaces.Space[Any]] = {}
        for seat, (agent, layout) in enumerate(self.observation_layouts.items()):
            own = game.labelled(game.box(layout.size), game.agent_action_space(seat), layout=layout)
            self.observation_spaces[agent], self.action_spaces[agent] = own
        self.state_layout, self.state_space = game.state_layout, game.box(game.state_layout.size)
