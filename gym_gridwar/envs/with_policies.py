"""A wrapper that hands some agents of a parallel env to policies."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from gym_gridwar.envs.assignments import PolicyAssignments, unassigned_agents
from gym_gridwar.envs.base import SINGLE_ROW, BaseEnv, full_env_of
from gym_gridwar.envs.options import check_reset_options
from gym_gridwar.envs.parallel import ParallelEnvHolder, check_agents
from gym_gridwar.errors import EpisodeOverError
from gym_gridwar.utils.checks import check_int, short_repr


class WithPolicies(ParallelEnvHolder, ParallelEnv[str, Any, Any]):  # type: ignore[misc]
    """A parallel env in which policies drive some agents, and the caller drives the others.

    A team shares a stateless policy. Of a stateful policy, each agent gets a copy.

    This env is its own `unwrapped`, because trainers read the agents and their spaces from there.
    Any other attribute, such as `worlds`, is read from the wrapped env.

    Args:
        env: Any PettingZoo parallel env.
        policies: A dict from an agent, or a team such as "enemy", to anything that `make` takes.

    Attributes:
        full_env: The env beneath all wrappers, which has the policies' agents too.
    """

    def __init__(self, env: Any, policies: Mapping[str, object]) -> None:
        if not isinstance(env, ParallelEnv):
            raise ValueError(f"env: found {short_repr(env)}; use a PettingZoo parallel env")
        self.env, self.metadata = env, dict(env.metadata)
        self.full_env = full_env_of(env)
        self.assignments = PolicyAssignments(env, policies)
        self.possible_agents = unassigned_agents(env, self.assignments)
        self.agents: list[str] = []
        self._policy_observations: dict[str, Any] = {}
        self._seed_generator = np.random.default_rng()
        self._seed_source: object = None
        if isinstance(self.full_env, BaseEnv):
            self.reserved_names = self.full_env.reserved_names | {"policies", *policies}

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], ...]:
        seed = None if seed is None else check_int("seed", seed, 0)
        if options is not None and self.reserved_names:
            check_reset_options(options, self.full_env.game.reset_options, self.reserved_names)
        results = self.env.reset(seed=seed, options=options)
        source = getattr(self.full_env, "np_random", None)
        if seed is not None:
            self._seed_generator = np.random.default_rng([seed, 1])
        elif source is not self._seed_source and isinstance(source, np.random.Generator):
            # The user has assigned a new generator to the env.
            self._seed_generator = np.random.default_rng(source.integers(2**63))
        self._seed_source = source
        self.assignments.begin(SINGLE_ROW, [int(self._seed_generator.integers(2**63))])
        return self._callers_part(results)

    def step(self, actions: dict[str, Any]) -> tuple[dict[str, Any], ...]:
        if not self.agents:
            if not self.env.agents:
                return self._callers_part(self.env.step(actions))
            if actions:
                raise EpisodeOverError("all your agents are done; call reset() before step()")
            return {}, {}, {}, {}, {}
        # Check before any policy acts, so that a refused step changes no policy's state.
        check_agents(actions, self.agents, self.possible_agents)
        for agent in self.agents:
            self._check_action(agent, actions[agent])
        all_actions = {**actions, **self.assignments.act(self.env, self._policy_observations)}
        return self._callers_part(self.assignments.step(self.env, all_actions))

    def _callers_part(self, results: tuple[dict[str, Any], ...]) -> tuple[dict[str, Any], ...]:
        """Keep the policies' observations, and return the results of the caller's agents."""
        assigned = self.assignments.agents
        self.agents = [agent for agent in self.env.agents if agent not in assigned]
        self._policy_observations = {
            agent: observation for agent, observation in results[0].items() if agent in assigned
        }
        observations, *others = (
            {agent: value for agent, value in result.items() if agent not in assigned}
            for result in results
        )
        # An observation may be a view, which would keep those of the other agents alive.
        return {agent: copy.copy(value) for agent, value in observations.items()}, *others

    def _check_action(self, agent: str, action: Any) -> None:
        if hasattr(self.env, "_check_action"):
            self.env._check_action(agent, action)

    def get_state(self) -> dict[str, Any]:
        """Return the env's state together with the policies'."""
        observations = self._policy_observations.items()
        policies = {
            "names": [[seated.policy.name, *agents] for seated, agents in self.assignments],
            "memories": [seated.get_state().get(0) for seated, _ in self.assignments],
            "seen": {agent: np.asarray(value).tolist() for agent, value in observations},
            "seeds": self._seed_generator.bit_generator.state,
        }
        if inside_step := self.assignments.inside_step:
            policies["actions"] = inside_step.actions.tolist()
        return {**self.env.get_state(), "policies": policies}

    def set_state(self, state: dict[str, Any]) -> None:
        policies = state.get("policies") if isinstance(state, Mapping) else None
        groups = policies.get("names", ()) if isinstance(policies, Mapping) else ()
        names = {agent: name for name, *agents in groups for agent in agents}
        expected = {a: seated.policy.name for seated, agents in self.assignments for a in agents}
        if not isinstance(policies, Mapping) or names != expected:
            raise ValueError("state: use one from get_state(), of an env with the same policies")
        self.env.set_state(state)
        memories = dict(zip((group[1] for group in groups), policies["memories"], strict=True))
        for seated, agents in self.assignments:
            seated.set_state({0: memories.get(agents[0])})
        if inside_step := self.assignments.inside_step:
            inside_step.actions[:] = policies.get("actions", 0)
        self._policy_observations = {
            agent: np.array(observation, self.env.observation_space(agent).dtype)
            for agent, observation in policies["seen"].items()
        }
        self._seed_generator.bit_generator.state = policies["seeds"]
        self._seed_source = getattr(self.full_env, "np_random", None)
        self.agents = [agent for agent in self.env.agents if agent not in self.assignments.agents]

    @property
    def observation_spaces(self) -> dict[str, Any]:
        return {agent: self.observation_space(agent) for agent in self.possible_agents}

    @property
    def action_spaces(self) -> dict[str, Any]:
        return {agent: self.action_space(agent) for agent in self.possible_agents}

    def observation_space(self, agent: str) -> Any:
        return self.env.observation_space(agent)

    def action_space(self, agent: str) -> Any:
        return self.env.action_space(agent)

    def observe(self) -> dict[str, Any]:
        """Return the current observation of each of the caller's agents, beneath all wrappers."""
        observations = self.full_env.observe()
        return {agent: observations[agent] for agent in self.agents}

    def state(self) -> Any:
        return self.env.state()

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in ("env", "full_env"):
            raise AttributeError(name)
        return getattr(self.env if hasattr(self.env, name) else self.full_env, name)
