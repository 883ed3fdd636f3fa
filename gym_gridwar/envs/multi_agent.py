"""A game with several agents, what its envs share, and its batch."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, TypeVar

import numpy as np
from gymnasium import spaces

from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.base import BaseEnv
from gym_gridwar.envs.game import Game
from gym_gridwar.envs.options import MultiVectorOptions
from gym_gridwar.envs.vector import NativeVectorEnv
from gym_gridwar.layout import Layout
from gym_gridwar.policies.signature import label_space


class MultiGame(Game):
    """Its spaces are those of all agents together. A shorter observation is padded with zeros."""

    agents: tuple[str, ...]
    layouts: tuple[Layout, ...]  # One for each agent.
    state_layout: Layout
    low: ClassVar[float]  # The lower bound of any observation or state. The upper bound is 1.
    info_dtype: ClassVar[np.dtype[Any]]
    shared_infos: ClassVar[tuple[str, ...]]  # These have one value for each env, not each agent.

    @abstractmethod
    def agent_action_space(self, seat: int) -> spaces.Space[Any]: ...

    @abstractmethod
    def check_action(self, seat: int, action: Any) -> Any:
        """Return one agent's row of `new_actions`, or raise a ValueError that names the agent."""

    @abstractmethod
    def new_actions(self) -> Array:
        """Return an array for the actions of one env, as the kernels take them."""

    @abstractmethod
    def states(self, slots: Array) -> Array:
        """Return the true state of each env, laid out by `state_layout`."""

    def single_env_layout(self) -> tuple[tuple[int, ...], list[Any]]:
        """Return the shape of a parallel env's observation array, and each agent's index in it."""
        num_agents = len(self.agents)
        return (1, num_agents, self.layout.size), [(0, seat) for seat in range(num_agents)]

    def box(self, *shape: int) -> spaces.Box:
        return spaces.Box(self.low, 1.0, shape, np.float32)

    def observation_space(self) -> spaces.Box:
        return self.box(len(self.agents), self.layout.size)

    def agent_spaces(self, seat: int) -> tuple[Any, Any]:
        """Return one agent's observation and action space, labelled with its layout."""
        layout = self.layouts[seat]
        return (
            label_space(self.box(layout.size), layout, self.seat_options),
            label_space(self.agent_action_space(seat), layout, self.seat_options),
        )

    def new_infos(self, num_envs: int, allocate: Callable[..., Array]) -> tuple[Array, ...]:
        """Return one table of records, since each array that a kernel takes adds to its call."""
        return (allocate((num_envs, len(self.agents)), self.info_dtype),)

    def info_columns(self, infos: tuple[Array, ...]) -> Iterable[Array]:
        (table,) = infos
        for key in self.info_types:
            yield table[key][:, 0] if key in self.shared_infos else table[key]


M = TypeVar("M", bound=MultiGame)


class MultiAgentEnv(BaseEnv[M]):
    """What the parallel env and the batch share: the agents and their spaces."""

    def _describe_agents(self) -> None:
        game = self.game
        self.possible_agents = list(game.agents)
        self.observation_layouts = dict(zip(game.agents, game.layouts, strict=True))
        self.observation_spaces: dict[str, spaces.Space[Any]] = {}
        self.action_spaces: dict[str, spaces.Space[Any]] = {}
        for seat, agent in enumerate(game.agents):
            self.observation_spaces[agent], self.action_spaces[agent] = game.agent_spaces(seat)
        self.state_layout = game.state_layout
        self.state_space = game.box(game.state_layout.size)


class MultiVectorEnv(MultiAgentEnv[M], NativeVectorEnv[M]):
    """The native vector env with an axis of agents.

    An agent whose episode has ended stays terminated until every agent's episode has.
    """

    def __init__(self, game: M, num_envs: int, options: MultiVectorOptions) -> None:
        super().__init__(game, num_envs, options)
        self._describe_agents()

    def state(self) -> Array:
        """Return the true state of each env, as a row of `state_space`."""
        self._need_reset("state()")
        return self.game.states(self.slots)
