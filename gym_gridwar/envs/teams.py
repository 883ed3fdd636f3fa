"""Agents by name or team, and the split of a batch between a learner and fixed policies."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gym_gridwar._util.checks import one_of, shown
from gym_gridwar.compiled.records import Array


def assigned(agents: Sequence[str], policies: Mapping[str, Any]) -> list[tuple[Any, list[str]]]:
    """Each policy with the agents that it drives. An agent's own entry goes before its team's."""
    if not isinstance(policies, Mapping):
        raise ValueError(f"policies: found {shown(policies)}; use a dict by agent or team")
    teams = {agent: str(agent).rpartition("_")[0] for agent in agents}
    known = [*dict.fromkeys(filter(None, teams.values())), *teams]
    given = {one_of("agent or team", key, known): policy for key, policy in policies.items()}
    crews = [
        (policy, [a for a, team in teams.items() if a == key or (team == key and a not in given)])
        for key, policy in given.items()
    ]
    if sum(len(crew) for _, crew in crews) == len(agents):
        raise ValueError("policies: they take every agent; leave at least one")
    return [(policy, crew) for policy, crew in crews if crew]


class Seat:
    """One agent's side of a multi-agent env or batch: what a policy gets in `reset`."""

    def __init__(self, env: Any, agent: str) -> None:
        self.agent, self.unwrapped = agent, env.unwrapped
        batched = not callable(env.action_space)
        self.observation_space = (
            env.observation_spaces[agent] if batched else env.observation_space(agent)
        )
        self.action_space = env.action_spaces[agent] if batched else env.action_space(agent)
        self.observation_layout = getattr(self.unwrapped, "observation_layouts", {}).get(agent)

    def get_wrapper_attr(self, name: str) -> Any:
        return getattr(self.unwrapped, name)


class Learners:
    """The agents of a batch that no policy takes, as one flat batch of their own."""

    def __init__(self, batch: Any, policies: Mapping[str, Any]) -> None:
        agents = batch.possible_agents
        self._batch, self._crews = batch, []
        for policy, crew in assigned(agents, policies):
            if not hasattr(policy, "predict"):
                raise ValueError(
                    f"policies: found {shown(policy)} for {crew[0]}; "
                    "use an object with predict(), such as one from baselines.make"
                )
            self._crews.append((policy, Seat(batch, crew[0]), [*map(agents.index, crew)]))
        taken = {seat for *_, seats in self._crews for seat in seats}
        self.seats = [seat for seat in range(len(agents)) if seat not in taken]
        self.first, *rest = (Seat(batch, agents[seat]) for seat in self.seats)
        self.spaces = self.first.observation_space, self.first.action_space
        for other in rest:
            if (other.observation_space, other.action_space) != self.spaces:
                raise ValueError(
                    f"policies: {self.first.agent} and {other.agent} cannot share a model; "
                    f"give one side a policy, as in policies={{'{self.first.agent}': ...}}"
                )

    def reset(self, seed: int | None) -> None:
        for index, (policy, seat, _) in enumerate(self._crews):
            if hasattr(policy, "reset"):
                policy.reset(seat, seed=None if seed is None else seed + index)

    def own_observations(self, observations: Array, remember: bool) -> Array:
        if remember:
            self._observations = observations
        return _rows(observations, self.seats, self.first)

    def all_actions(self, own: Array) -> Array:
        count, own = self._batch.num_envs, np.asarray(own)
        parts = [(self.seats, own)] + [
            (seats, np.asarray(policy.predict(_rows(self._observations, seats, seat))[0]))
            for policy, seat, seats in self._crews
        ]
        shape = count, len(self._batch.possible_agents), *own.shape[1:]
        actions = np.empty(shape, np.result_type(*(chosen for _, chosen in parts)))
        for seats, chosen in parts:
            actions[:, seats] = chosen.reshape(count, len(seats), *own.shape[1:])
        return actions


def _rows(observations: Array, seats: list[int], seat: Seat) -> Array:
    (size,) = seat.observation_space.shape
    return observations[:, seats, :size].reshape(-1, size)
