"""Splits a multi-agent batch between a learner and fixed policies."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.assignments import PolicyAssignments, Seat, seat_of, unassigned_agents
from gym_gridwar.utils.checks import to_array


class LearnerBatch:
    """Presents the agents of `envs` that no policy drives as one flat batch.

    `envs` may have vector wrappers that keep its spaces. They apply to every agent.

    Attributes:
        seats: The index of each of the learner's agents.
        spaces: Their observation space and action space.
    """

    def __init__(self, envs: Any, policies: Mapping[str, Any]) -> None:
        self._wrapped = envs
        self._envs = envs = envs.unwrapped
        for name in ("single_observation_space", "single_action_space"):
            if getattr(self._wrapped, name) != getattr(envs, name):
                raise ValueError(f"a wrapper of a multi-agent batch must keep its {name}")
        self._assignments = PolicyAssignments(envs, policies, envs.num_envs)
        self._seed_generator = np.random.default_rng()
        agents = unassigned_agents(envs, self._assignments)
        self.seats = [envs.possible_agents.index(agent) for agent in agents]
        first, *others = (seat_of(envs, agent) for agent in agents)
        self.spaces = first.observation_space, first.action_space
        for other in others:
            if (other.observation_space, other.action_space) != self.spaces:
                raise ValueError(
                    f"policies: {first.agent} and {other.agent} cannot share a model; "
                    f"give one side a policy, as in policies={{'{first.agent}': ...}}"
                )

    def seed(self, seed: int) -> None:
        """Seed the policies' next episodes."""
        self._seed_generator = np.random.default_rng([seed, 1])

    def begin(self, observations: Array, seed: int | None) -> Array:
        """Start the policies after a reset of the envs, and return the learner's observations."""
        if seed is not None:
            self.seed(seed)
        for seated, _ in self._assignments:
            seated.restart()
        self._begin_episodes(np.arange(self._envs.num_envs))
        self._observations = observations
        return self.select(observations)

    def select(self, observations: Array) -> Array:
        """Return the learner's rows of `observations`, which have an axis of agents."""
        return _rows(observations, self.seats, self.spaces[0])

    def step(self, learner_actions: Array) -> tuple[Any, ...]:
        """Step the envs. The observations are the learner's, and all else is for every agent."""
        envs, learner_actions = self._envs, to_array(learner_actions)
        parts = [(self.seats, learner_actions)]
        for seated, agents in self._assignments:
            if isinstance(seated.seat, Seat):
                seats = [envs.possible_agents.index(agent) for agent in agents]
                rows = np.arange(envs.num_envs).repeat(len(seats))
                observations = _rows(self._observations, seats, seated.seat.observation_space)
                parts.append((seats, to_array(seated.act(rows, observations))))
        action_shape = learner_actions.shape[1:]
        dtype = np.result_type(*(part for _, part in parts))
        actions = np.zeros((envs.num_envs, len(envs.possible_agents), *action_shape), dtype)
        for seats, part in parts:
            actions[:, seats] = part.reshape(envs.num_envs, len(seats), *action_shape)

        finished = ~envs.headers["running"]  # With next-step autoreset, this step resets them.
        self._observations, *results = self._assignments.step(self._wrapped, actions)
        self._begin_episodes(np.flatnonzero(results[-1].get("_final_obs", finished)))
        return self.select(self._observations), *results

    def get_state(self) -> dict[str, Any]:
        """Return the envs' state together with the policies'."""
        return {
            "batch": self._envs.get_state(),
            "memories": [seated.get_state() for seated, _ in self._assignments],
            "seeds": self._seed_generator.bit_generator.state,
            "seen": self._observations,
        }

    def set_state(self, state: dict[str, Any]) -> None:
        self._envs.set_state(state["batch"])
        self._seed_generator.bit_generator.state = state["seeds"]
        self._observations = state["seen"]
        for (seated, _), states in zip(self._assignments, state["memories"], strict=True):
            seated.set_state(states)

    def _begin_episodes(self, rows: Array) -> None:
        if len(rows) and self._assignments.agents:
            self._assignments.begin(
                rows, self._seed_generator.integers(2**63, size=len(rows)).tolist()
            )


def _rows(observations: Array, seats: list[int], space: Any) -> Array:
    return observations[:, seats, : space.shape[0]].reshape(-1, *space.shape)
