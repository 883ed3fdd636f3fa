"""Assigns policies to some agents of a multi-agent env, by their names or their teams."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gym_gridwar.envs.base import BaseEnv, full_env_of
from gym_gridwar.layout import Layout
from gym_gridwar.policies.driver import Rows
from gym_gridwar.policies.policy import Policy
from gym_gridwar.policies.registry import named_policy
from gym_gridwar.policies.seating import SeatedPolicy
from gym_gridwar.policies.signature import masks_of, spaces_of
from gym_gridwar.utils.checks import check_choice, short_repr


@dataclass(eq=False)
class Seat:
    """One agent's side of a multi-agent env or batch, which a policy gets in place of the env."""

    agent: str
    unwrapped: Any
    observation_space: Any
    action_space: Any
    observation_layout: Layout | None
    action_masks: Any = None

    def get_wrapper_attr(self, name: str) -> Any:
        return getattr(self.unwrapped, name)


def seat_of(env: Any, agent: str) -> Seat:
    inner = full_env_of(env)
    spaces = spaces_of(env, env.possible_agents.index(agent))
    layout = getattr(inner, "observation_layouts", {}).get(agent)
    # An env's action masks are those of its first agent, which in a hunt is the vehicle.
    masks = masks_of(inner) if agent == inner.possible_agents[0] else None
    return Seat(agent, inner, *spaces, layout, masks)


def share_groups(policy: Policy, agents: Sequence[str]) -> list[list[str]]:
    """Group the `agents` that share a driver: all if the policy is stateless, and else none."""
    return [[agent] for agent in agents] if policy.has_memory else [list(agents)]


class PolicyAssignments:
    """The policies that drive some agents of `env`, which is a parallel env or a batch.

    A tank policy that needs other options than the env's has a seat of its own, and acts inside
    the env's step. All others act before it.
    """

    def __init__(self, env: Any, policies: Mapping[str, Any], num_envs: int = 1) -> None:
        inner = full_env_of(env)
        game: Any = inner.game if isinstance(inner, BaseEnv) else None
        self._assignments: list[tuple[SeatedPolicy, list[str]]] = []
        own_seats: dict[int, SeatedPolicy] = {}
        for spec, team in _match_agents(env.possible_agents, policies):
            policy = named_policy(spec)[1]
            for agents in share_groups(policy, team):
                seat = env_seat = seat_of(env, agents[0])
                if game:
                    seat = game.seat_for(policy, env_seat)
                else:
                    policy.check_env(seat)
                seated = SeatedPolicy(policy, seat, num_envs)
                self._assignments.append((seated, agents))
                if seat is not env_seat:
                    own_seats |= {game.agents.index(agent): seated for agent in agents}
        self.agents = frozenset(agent for _, agents in self for agent in agents)
        self.inside_step = game.new_policy_seats(own_seats, inner) if own_seats else None

    def __iter__(self) -> Iterator[tuple[SeatedPolicy, list[str]]]:
        """Yield each seated policy with the agents that it drives."""
        return iter(self._assignments)

    def begin(self, rows: Rows, seeds: Sequence[int]) -> None:
        """Start an episode in each env of `rows`. Each driver gets a seed of its own."""
        for index, (seated, _) in enumerate(self):
            seated.begin(rows, [seed + index for seed in seeds])

    def act(self, env: Any, observations: Mapping[str, Any]) -> dict[str, Any]:
        """Return the actions of the assigned agents that are playing in the parallel `env`."""
        actions: dict[str, Any] = {}
        playing = set(env.agents)
        for seated, team in self:
            agents = [agent for agent in team if agent in playing]
            if not isinstance(seated.seat, Seat):  # The step ignores these placeholders.
                spaces = {agent: env.action_space(agent) for agent in agents}
                actions |= {agent: np.zeros(s.shape, s.dtype) for agent, s in spaces.items()}
            elif agents:
                rows = np.zeros(len(agents), np.intp)
                chosen = seated.act(rows, [observations[agent] for agent in agents])
                actions.update(zip(agents, chosen, strict=True))
        return actions

    def step(self, env: Any, actions: Any) -> Any:
        """Step `env`, with the policies that act inside its step."""
        if not self.inside_step:
            return env.step(actions)
        if (inner := full_env_of(env))._opponents:
            raise ValueError("policies: give those that have options of their own in one dict")
        inner._opponents = self.inside_step  # For this step only: the env is the caller's.
        try:
            return env.step(actions)
        finally:
            inner._opponents = None


def _match_agents(agents: Sequence[str], policies: object) -> list[tuple[Any, list[str]]]:
    """Return each policy with its agents. An entry for an agent overrides one for its team."""
    if not isinstance(policies, Mapping):
        raise ValueError(f"policies: found {short_repr(policies)}; use a dict by agent or team")
    team_of = {agent: str(agent).rpartition("_")[0] for agent in agents}
    known = [*dict.fromkeys(filter(None, team_of.values())), *agents]
    specs = {check_choice("agent or team", key, known): spec for key, spec in policies.items()}
    key_of = {agent: agent if agent in specs else team_of[agent] for agent in agents}
    matches = [(spec, [a for a in agents if key_of[a] == key]) for key, spec in specs.items()]
    return [(spec, team) for spec, team in matches if team]


def unassigned_agents(env: Any, assignments: PolicyAssignments) -> list[str]:
    """Return the agents that are left to the caller. There must be at least one."""
    if agents := [agent for agent in env.possible_agents if agent not in assignments.agents]:
        return agents
    raise ValueError("policies: they take every agent; leave at least one")
