"""A parallel env behind PettingZoo's AEC interface."""

import copy
from collections.abc import Mapping
from typing import Any

from pettingzoo.utils import AgentSelector
from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from gym_gridwar.envs.parallel import ParallelEnvHolder
from gym_gridwar.errors import EpisodeOverError
from gym_gridwar.utils.checks import short_repr, to_array

_CYCLE_ATTRIBUTES = (
    *("agents", "agent_selection", "rewards", "_cumulative_rewards", "terminations"),
    *("truncations", "infos", "_observations", "_actions", "_skip_agent_selection"),
)


class AECWrapper(ParallelEnvHolder, parallel_to_aec_wrapper[str, Any, Any]):  # type: ignore[misc]
    """Checks each action as it is given, and plays all of them after the last agent's."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.reserved_names = env.reserved_names
        self.agents: list[str] = []
        self._skip_agent_selection = None

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        super().reset(seed, options)
        self._skip_agent_selection = None  # It is set if dead agents were still taking turns.

    def step(self, action: Any) -> None:
        if not self.agents:
            raise EpisodeOverError("no agent is playing; call reset() before step()")
        agent = self.agent_selection
        if not (self.terminations[agent] or self.truncations[agent]):
            self.env._check_action(agent, action)
            # The caller may reuse its array for the next agent.
            action = to_array(action).copy()[()]
        elif action is not None:
            raise ValueError(
                f"the action of {agent}: found {short_repr(action)}; it is done, so use None"
            )
        super().step(action)

    def get_state(self) -> dict[str, Any]:
        """Return the parallel env's state, with the actions given so far in this cycle."""
        state = self.env.get_state()
        turn = copy.deepcopy({name: getattr(self, name) for name in _CYCLE_ATTRIBUTES})
        return {**state, "turn": turn}

    def set_state(self, state: dict[str, Any]) -> None:
        if not isinstance(state, Mapping) or set(state.get("turn", ())) != set(_CYCLE_ATTRIBUTES):
            raise ValueError("state: use a value from the get_state() of an AEC env")
        self.env.set_state(state)
        self.__dict__.update(copy.deepcopy(state["turn"]))
        self._agent_selector = AgentSelector(self.env.agents)
        upcoming = self._skip_agent_selection or self.agent_selection
        if upcoming in self.env.agents:
            while self._agent_selector.next() != upcoming:
                pass
