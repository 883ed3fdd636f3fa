"""Hands some agents of a parallel env to policies, and leaves the rest to the caller."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from baselines.policy import Policy, ReactivePolicy
from baselines.registry import as_policy
from gym_gridwar._util.checks import shown
from gym_gridwar.envs.parallel import check_agents
from gym_gridwar.envs.teams import Seat, assigned
from gym_gridwar.errors import EpisodeOverError

_SEED_BITS = 63


class WithPolicies(ParallelEnv[str, Any, Any]):  # type: ignore[misc]
    """`policies` maps an agent, or a team such as "enemy", to what `evaluate` takes as a policy.

    A team shares a policy that has no memory. Of any other, each agent gets a copy.
    """

    def __init__(self, env: Any, policies: Mapping[str, object]) -> None:
        if not isinstance(env, ParallelEnv):
            raise ValueError(f"env: found {shown(env)}; use a PettingZoo parallel env")
        self.env, self.metadata = env, dict(env.metadata)
        self._crews = _crews_of(env, policies)
        self._delegated = {agent for _, agents in self._crews for agent in agents}
        self.possible_agents = self._own(env.possible_agents)
        self._seats = [Seat(env, agents[0]) for _, agents in self._crews]
        self.agents: list[str] = []
        self._seen: dict[str, Any] = {}
        self._generator = np.random.default_rng()

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], ...]:
        results = self.env.reset(seed=seed, options=options)
        if seed is not None:
            self._generator = np.random.default_rng([seed, 1])
        for (policy, _), seat in zip(self._crews, self._seats, strict=True):
            policy.reset(seat, seed=int(self._generator.integers(2**_SEED_BITS)))  # type: ignore[arg-type]
        return self._shared_out(results)

    def step(self, actions: dict[str, Any]) -> tuple[dict[str, Any], ...]:
        if not self.agents:
            if not self.env.agents:
                return self._shared_out(self.env.step(actions))
            if actions:
                raise EpisodeOverError("all your agents are done; call reset() before step()")
            return {}, {}, {}, {}, {}
        # Before any policy acts, so that a refused step changes no memory either.
        check_agents(actions, self.agents, self.possible_agents)
        for agent in self.agents:
            self._check_action(agent, actions[agent])
        everyone, playing = dict(actions), set(self.env.agents)
        for policy, crew in self._crews:
            agents = [agent for agent in crew if agent in playing]
            seen = [self._seen[agent] for agent in agents]
            if len(agents) > 1 and isinstance(policy, ReactivePolicy):
                chosen = policy.predict(seen)[0]
                everyone.update(zip(agents, chosen, strict=True))
            else:
                everyone.update(zip(agents, map(policy.act, seen), strict=True))
        return self._shared_out(self.env.step(everyone))

    def _shared_out(self, results: tuple[dict[str, Any], ...]) -> tuple[dict[str, Any], ...]:
        self.agents, delegated = self._own(self.env.agents), self._delegated
        self._seen = {agent: seen for agent, seen in results[0].items() if agent in delegated}
        return tuple(
            {agent: value for agent, value in each.items() if agent not in delegated}
            for each in results
        )

    def _own(self, agents: list[str]) -> list[str]:
        return [agent for agent in agents if agent not in self._delegated]

    def _check_action(self, agent: str, action: Any) -> None:
        if hasattr(self.env, "_check_action"):
            self.env._check_action(agent, action)

    def get_state(self) -> dict[str, Any]:
        """The env's, with the policies' memories. It is plain values if they are built in."""
        memories = [
            copy.deepcopy(policy if (memory := policy._memory()) is ... else memory, self._keep())
            for policy, _ in self._crews
        ]
        seen = {agent: np.asarray(seen).tolist() for agent, seen in self._seen.items()}
        own = {"memories": memories, "seen": seen, "seeds": self._generator.bit_generator.state}
        return {**self.env.get_state(), "policies": own | {"names": self._names()}}

    def set_state(self, state: dict[str, Any]) -> None:
        own = state.get("policies") if isinstance(state, Mapping) else None
        if not isinstance(own, Mapping) or own.get("names") != self._names():
            raise ValueError("state: use one from get_state(), of an env with the same policies")
        self.env.set_state(state)
        for index, memory in enumerate(copy.deepcopy(own["memories"], self._keep())):
            policy, crew = self._crews[index]
            if isinstance(memory, Policy):
                self._crews[index] = memory, crew
            else:
                if not self._seen:  # It has never been told of its seat.
                    policy.reset(self._seats[index])  # type: ignore[arg-type]
                policy._recall(memory)
        self._seen = {
            agent: np.array(seen, self.env.observation_space(agent).dtype)
            for agent, seen in own["seen"].items()
        }
        self._generator.bit_generator.state = own["seeds"]
        self.agents = self._own(self.env.agents)

    def _names(self) -> list[list[str]]:
        return [[policy.name, *crew] for policy, crew in self._crews]

    def _keep(self) -> dict[int, Any]:
        """For `deepcopy`: a policy that holds on to its env must not take that along."""
        return {id(each): each for each in (self.env, self.env.unwrapped, *self._seats)}

    @property
    def unwrapped(self) -> Any:
        return self.env.unwrapped

    @property
    def max_cycles(self) -> Any:
        return self.env.max_cycles

    @max_cycles.setter
    def max_cycles(self, limit: int | None) -> None:
        self.env.max_cycles = limit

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

    def state(self) -> Any:
        return self.env.state()

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "env":
            raise AttributeError(name)
        return getattr(self.env, name)


def _crews_of(env: Any, policies: Mapping[str, object]) -> list[tuple[Policy, list[str]]]:
    crews: list[tuple[Policy, list[str]]] = []
    for spec, agents in assigned(env.possible_agents, policies):
        policy = as_policy(spec)
        groups = [[agent] for agent in agents] if policy._remembers else [agents]
        # Never the caller's object if it can change: envs made from one spec would share it.
        changes = policy._remembers or isinstance(policy, ReactivePolicy)
        crews += [(policy._twin() if changes else policy, group) for group in groups]
    return crews
