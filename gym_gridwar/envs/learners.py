"""The split of a multi-agent batch between a learner and fixed policies."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.teams import Crews, Seat


class Learners:
    """The agents of a batch that no policy takes, as one flat batch of their own."""

    def __init__(self, batch: Any, policies: Mapping[str, Any]) -> None:
        self._batch, self._crews = batch, Crews(batch, policies, lambda policy: policy.has_memory)
        agents, taken = batch.possible_agents, [agent for _, crew in self._crews for agent in crew]
        self.seats = [seat for seat, agent in enumerate(agents) if agent not in taken]
        first, *rest = (Seat(batch, agents[seat]) for seat in self.seats)
        self.spaces = first.observation_space, first.action_space
        self._seeds = np.random.default_rng()
        for other in rest:
            if (other.observation_space, other.action_space) != self.spaces:
                raise ValueError(
                    f"policies: {first.agent} and {other.agent} cannot share a model; "
                    f"give one side a policy, as in policies={{'{first.agent}': ...}}"
                )

    def reset(self, seed: int | None) -> None:
        self._seeds = self._seeds if seed is None else np.random.default_rng([seed, 1])
        for index, (seated, _) in enumerate(self._crews):
            if not seated.apart:
                seated.begin(0, None if seed is None else seed + index)
        self._begin(range(self._batch.num_envs))

    def own_observations(self, observations: Array, remember: bool) -> Array:
        if remember:
            self._observations = observations
        return _rows(observations, self.seats, self.spaces[0])

    def step(self, own: Array) -> Any:
        count, agents = self._batch.num_envs, self._batch.possible_agents
        parts = [(self.seats, own := np.asarray(own))]
        for seated, crew in self._crews:
            if isinstance(seated.seat, Seat):
                seats = [*map(agents.index, crew)]
                seen = _rows(self._observations, seats, seated.seat.observation_space)
                parts.append((seats, np.asarray(seated.act(range(count), seen))))
        shape = count, len(agents), *own.shape[1:]
        actions = np.zeros(shape, np.result_type(*(chosen for _, chosen in parts)))
        for seats, chosen in parts:
            actions[:, seats] = chosen.reshape(count, len(seats), *own.shape[1:])
        resting = ~self._batch.headers["running"]  # This step restarts them.
        results = self._crews.step(self._batch, actions)
        self._begin(np.flatnonzero(results[-1].get("_final_obs", resting)).tolist())
        return results

    def get_state(self) -> dict[str, Any]:
        """The batch's, with what the policies remember."""
        memories = [{game: each.memory(game) for game in each.copies} for each, _ in self._crews]
        own = {"memories": memories, "seeds": self._seeds.bit_generator.state}
        return own | {"batch": self._batch.get_state(), "seen": self._observations}

    def set_state(self, state: dict[str, Any]) -> None:
        self._batch.set_state(state["batch"])
        self._seeds.bit_generator.state, self._observations = state["seeds"], state["seen"]
        for (seated, _), memories in zip(self._crews, state["memories"], strict=True):
            for game, memory in memories.items():
                seated.recall(game, memory)

    def _begin(self, games: Iterable[int]) -> None:
        for seated, _ in self._crews:
            for game in games if seated.apart else ():
                seated.begin(game, int(self._seeds.integers(2**63)))


def _rows(observations: Array, seats: list[int], space: Any) -> Array:
    return observations[:, seats, : space.shape[0]].reshape(-1, *space.shape)
