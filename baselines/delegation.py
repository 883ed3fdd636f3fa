"""Hands some agents of a parallel env to policies, and leaves the rest to the caller."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from gym_gridwar.envs.base import BaseEnv
from gym_gridwar.envs.parallel import ParallelEnvHolder, check_agents
from gym_gridwar.envs.reset_options import check_reset_options
from gym_gridwar.envs.teams import Crews, Seat
from gym_gridwar.errors import EpisodeOverError
from gym_gridwar.policies.models import ModelPolicy
from gym_gridwar.policies.policy import Policy
from gym_gridwar.utils.checks import check_int, short_repr


class WithPolicies(ParallelEnvHolder, ParallelEnv[str, Any, Any]):  # type: ignore[misc]
    """A parallel env in which policies drive some agents, and the caller the others.

    A team shares a policy that has no memory. Of any other, each agent gets a copy.

    Args:
        env: Any PettingZoo parallel env.
        policies: A dict from an agent, or a team such as "enemy", to anything that `make` takes.
    """

    _leaves_an_agent = True

    def __init__(self, env: Any, policies: Mapping[str, object]) -> None:
        if not isinstance(env, ParallelEnv):
            raise ValueError(f"env: found {short_repr(env)}; use a PettingZoo parallel env")
        self.env, self.metadata = env, dict(env.metadata)
        self._crews = Crews(env, policies, _plays_apart, self._leaves_an_agent)
        self._delegated = {agent for _, agents in self._crews for agent in agents}
        self.possible_agents = self._own(env.possible_agents)
        self.agents: list[str] = []
        self._seen: dict[str, Any] = {}
        self._generator = np.random.default_rng()
        self._seed_source: object = None
        if isinstance(env.unwrapped, BaseEnv):
            self._options = env.unwrapped._options | {"policies", *policies}

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], ...]:
        seed = None if seed is None else check_int("seed", seed, 0)
        if options is not None and self._options:
            check_reset_options(options, self.unwrapped.game.reset_options, self._options)
        results = self.env.reset(seed=seed, options=options)
        source = getattr(self.unwrapped, "np_random", None)
        if seed is not None:
            self._generator = seeds_for_policies(seed)
        elif source is not self._seed_source and isinstance(source, np.random.Generator):
            self._generator = np.random.default_rng(source.integers(2**63))  # One was assigned.
        self._seed_source = source
        for seated, _ in self._crews:
            seated.begin(0, next_seed(self._generator))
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
        return self._step_with(actions)

    def _step_with(self, actions: dict[str, Any]) -> tuple[dict[str, Any], ...]:
        everyone, playing = dict(actions), set(self.env.agents)
        for seated, crew in self._crews:
            agents = [agent for agent in crew if agent in playing]
            if not isinstance(seated.seat, Seat):  # It acts inside the step, which ignores these.
                spaces = {agent: self.env.action_space(agent) for agent in agents}
                everyone |= {agent: np.zeros(s.shape, s.dtype) for agent, s in spaces.items()}
            elif agents:
                chosen = seated.act([0], [self._seen[agent] for agent in agents])
                everyone.update(zip(agents, chosen, strict=True))
        return self._shared_out(self._crews.step(self.env, everyone))

    def _shared_out(self, results: tuple[dict[str, Any], ...]) -> tuple[dict[str, Any], ...]:
        self.agents, delegated = self._own(self.env.agents), self._delegated
        self._seen = {agent: seen for agent, seen in results[0].items() if agent in delegated}
        seen, *rest = (
            {agent: value for agent, value in each.items() if agent not in delegated}
            for each in results
        )
        # A view would keep the others' observations alive too.
        return {agent: copy.copy(own) for agent, own in seen.items()}, *rest

    def _own(self, agents: list[str]) -> list[str]:
        return [agent for agent in agents if agent not in self._delegated]

    def _check_action(self, agent: str, action: Any) -> None:
        if hasattr(self.env, "_check_action"):
            self.env._check_action(agent, action)

    def get_state(self) -> dict[str, Any]:
        """The env's, with the policies' memories. It is plain values if they are built in."""
        memories = [seated.memory(0) for seated, _ in self._crews]
        seen = {agent: np.asarray(seen).tolist() for agent, seen in self._seen.items()}
        own = {"memories": memories, "seen": seen, "seeds": self._generator.bit_generator.state}
        own |= {"actions": inside.actions.tolist()} if (inside := self._crews.inside) else {}
        return {**self.env.get_state(), "policies": own | {"names": self._names()}}

    def set_state(self, state: dict[str, Any]) -> None:
        own = state.get("policies") if isinstance(state, Mapping) else None
        if not isinstance(own, Mapping) or own.get("names") != self._names():
            raise ValueError("state: use one from get_state(), of an env with the same policies")
        self.env.set_state(state)
        for (seated, _), memory in zip(self._crews, own["memories"], strict=True):
            seated.recall(0, memory)
        if self._crews.inside:
            self._crews.inside.actions[:] = own.get("actions", 0)
        self._seen = {
            agent: np.array(seen, self.env.observation_space(agent).dtype)
            for agent, seen in own["seen"].items()
        }
        self._generator.bit_generator.state = own["seeds"]
        self._seed_source = getattr(self.unwrapped, "np_random", None)
        self.agents = self._own(self.env.agents)

    def _names(self) -> list[list[str]]:
        return [[seated.policy.name, *crew] for seated, crew in self._crews]

    @property
    def unwrapped(self) -> Any:
        return self.env.unwrapped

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


def seeds_for_policies(seed: int) -> np.random.Generator:
    return np.random.default_rng([seed, 1])


def next_seed(seeds: np.random.Generator) -> int:
    """As `seeds.integers(2**63)`, without its overhead."""
    return int(seeds.bit_generator.random_raw()) >> 1


def _plays_apart(policy: Policy) -> bool:
    # A saved state has an entry for each agent of a model, and each draws a seed.
    return policy.has_memory or isinstance(policy, ModelPolicy)
