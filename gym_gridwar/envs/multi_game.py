"""What the multi-agent envs need to know about a game."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.game import Game
from gym_gridwar.layout import Layout


class MultiGame(Game):
    """Its spaces are those of all agents together. A shorter observation is padded with zeros."""

    agents: tuple[str, ...]
    layouts: tuple[Layout, ...]  # By agent.
    state_layout: Layout
    lowest: ClassVar[float]  # Of any observation or state. The highest is 1.
    info_dtype: ClassVar[np.dtype[Any]]
    shared_infos: ClassVar[tuple[str, ...]]  # These have one value for an env; the rest a row.

    @abstractmethod
    def agent_action_space(self, seat: int) -> spaces.Space[Any]: ...

    @abstractmethod
    def checked_action(self, seat: int, action: Any) -> Any:
        """One agent's row of `blank_actions`, or a ValueError that names the agent."""

    @abstractmethod
    def blank_actions(self) -> Array:
        """For one env, as the kernels take them."""

    @abstractmethod
    def states(self, slots: Array) -> Array:
        """A row for each env, by `state_layout`."""

    def lone_table(self) -> tuple[tuple[int, ...], list[Any]]:
        """The shape of the observations of one env on its own, and each agent's place in them."""
        count = len(self.agents)
        return (1, count, self.layout.size), [(0, seat) for seat in range(count)]

    def box(self, *shape: int) -> spaces.Box:
        return spaces.Box(self.lowest, 1.0, shape, np.float32)

    def observation_space(self) -> spaces.Box:
        return self.box(len(self.agents), self.layout.size)

    def blank_infos(self, count: int, new_column: Callable[..., Array]) -> tuple[Array, ...]:
        """One table of records, since each array costs a kernel's caller time."""
        return (new_column((count, len(self.agents)), self.info_dtype),)

    def info_columns(self, infos: tuple[Array, ...]) -> Iterable[Array]:
        (table,) = infos
        for key in self.info_types:
            yield table[key][:, 0] if key in self.shared_infos else table[key]
