"""A policy in its seat: what an env holds for each policy that plays inside it."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

from gym_gridwar.policies.driver import CopyDriver, Driver, Rows, clone_state
from gym_gridwar.policies.policy import Policy
from gym_gridwar.policies.stored_states import upgrade_memory
from gym_gridwar.policies.user_errors import call_policy


class SeatedPolicy(Driver):
    """The driver of `policy` in `seat`, which is the env or a stand-in with one agent's spaces.

    With `may_borrow`, a user's stateful object plays the first env itself.
    """

    def __init__(self, policy: Policy, seat: Any, num_envs: int, may_borrow: bool = False) -> None:
        self.policy = policy
        self.seat = seat
        self._num_envs = num_envs
        self.restart()
        if isinstance(self.driver, CopyDriver):
            self.driver.may_borrow = may_borrow and policy.get_memory() is policy

    def restart(self) -> None:
        """Make a new driver, which has played no episode."""
        self.driver: Driver = call_policy(self.policy.make_driver, self.seat, self._num_envs)

    def begin(self, rows: Rows, seeds: Sequence[int]) -> None:
        call_policy(self.driver.begin, rows, seeds)

    def act(self, rows: Rows, observations: Any) -> Any:
        return call_policy(self.driver.act, rows, observations)

    def get_state(self) -> dict[int, Any]:
        return dict(self.driver.get_state())

    def set_state(self, states: Mapping[int, Any]) -> None:
        self.driver.set_state(
            {row: upgrade_memory(state) for row, state in states.items() if state is not None}
        )

    def gather(self, indices: Rows) -> None:
        """Give each row `i` its own copy of the state of row `indices[i]`."""
        states = self.get_state()
        pairs = [(row, source) for row, source in enumerate(indices.tolist()) if source in states]
        self.set_state(
            {row: clone_state(states[source], self.policy, self.seat) for row, source in pairs}
        )

    def __deepcopy__(self, memo: dict[int, Any]) -> "SeatedPolicy":
        # The memo outlives this call, so the env's spec, which is copied later, shares them too.
        memo.update((id(part), part) for part in self.policy.shared_parts())
        clone = memo[id(self)] = copy.copy(self)
        clone.seat, clone.driver = copy.deepcopy((self.seat, self.driver), memo)
        return clone


def get_policy_states(seated: Mapping[int, SeatedPolicy]) -> dict[str, Any]:
    """Return the part of an env's saved state that holds its `seated` policies' states."""
    states = {
        (row, index): state
        for index, policy in seated.items()
        for row, state in policy.get_state().items()
    }
    return {"policies": states} if states else {}


def set_policy_states(seated: Mapping[int, SeatedPolicy], env_state: Mapping[str, Any]) -> None:
    """Restore what `get_policy_states` put into `env_state`."""
    states = env_state.get("policies", {})
    for index, policy in seated.items():
        policy.set_state({row: state for (row, owner), state in states.items() if owner == index})
