"""Agents by name or team, and the policies that drive some of them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gym_gridwar.policies.policy import Policy
from gym_gridwar.policies.registry import named_policy
from gym_gridwar.policies.seating import SeatedPolicy
from gym_gridwar.policies.signature import masks_of, spaces_of
from gym_gridwar.utils.checks import check_choice, short_repr


def assigned(
    agents: Sequence[str], policies: Mapping[str, Any], leaves_one: bool
) -> list[tuple[Any, list[str]]]:
    """Each policy with the agents that it drives. An agent's own entry goes before its team's."""
    if not isinstance(policies, Mapping):
        raise ValueError(f"policies: found {short_repr(policies)}; use a dict by agent or team")
    teams = {agent: str(agent).rpartition("_")[0] for agent in agents}
    known = [*dict.fromkeys(filter(None, teams.values())), *teams]
    given = {check_choice("agent or team", key, known): policy for key, policy in policies.items()}
    crews = [
        (policy, [a for a, team in teams.items() if a == key or (team == key and a not in given)])
        for key, policy in given.items()
    ]
    if leaves_one and sum(len(crew) for _, crew in crews) == len(agents):
        raise ValueError("policies: they take every agent; leave at least one")
    return [(policy, crew) for policy, crew in crews if crew]


class Seat:
    """One agent's side of a multi-agent env or batch: what a policy gets in `reset`."""

    def __init__(self, env: Any, agent: str) -> None:
        self.agent, self.unwrapped = agent, env.unwrapped
        self.observation_space, self.action_space = spaces_of(env, env.possible_agents.index(agent))
        self.observation_layout = getattr(self.unwrapped, "observation_layouts", {}).get(agent)
        # An env's masks are those of its first agent: in a hunt, the vehicle.
        is_first = agent == self.unwrapped.possible_agents[0]
        self.action_masks = masks_of(self.unwrapped) if is_first else None

    def get_wrapper_attr(self, name: str) -> Any:
        return getattr(self.unwrapped, name)


class Crews(list[tuple[SeatedPolicy, list[str]]]):
    """Each seated policy, with its agents. One that plays `apart` has a seat for each agent.

    A tank policy that needs other options than the env's plays `inside` the env's step.
    """

    def __init__(
        self,
        env: Any,
        policies: Mapping[str, Any],
        apart: Callable[[Policy], bool],
        leaves_one: bool = True,
    ):
        game: Any = getattr(env.unwrapped, "game", None)
        inside: dict[int, SeatedPolicy] = {}
        for spec, agents in assigned(env.possible_agents, policies, leaves_one):
            policy = named_policy(spec)[1]
            for crew in [[agent] for agent in agents] if apart(policy) else [agents]:
                seat = usual = Seat(env, crew[0])
                if hasattr(game, "seat"):
                    seat = game.seat.suited_to(policy, usual)
                else:
                    policy.check_env(seat)
                self.append((seated := SeatedPolicy(policy, seat, apart(policy)), crew))
                if seat is not usual:
                    inside |= {game.agents.index(agent): seated for agent in crew}
        self.inside = game.new_policy_seats(inside, env.unwrapped) if inside else None

    def step(self, env: Any, actions: Any) -> Any:
        if not self.inside:
            return env.step(actions)
        if env.unwrapped._policy_seats:
            raise ValueError("policies: give those that have options of their own in one dict")
        env.unwrapped._policy_seats = self.inside  # For this step only: the env is the caller's.
        try:
            return env.step(actions)
        finally:
            env.unwrapped._policy_seats = None
