"""The one interface through which envs, battles and evaluations ask a policy for actions."""

import copy
import itertools
import weakref
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

Rows = NDArray[Any]

# Maps the id of a user's object to whoever plays with the object itself, rather than with a copy.
_BORROWERS: "weakref.WeakValueDictionary[int, Any]" = weakref.WeakValueDictionary()


class Driver(ABC):
    """Plays one policy in a batch of envs, and holds the policy's state in each of them.

    A row is the index of an env. If the policy has no memory, a team of agents shares one driver,
    and a row then appears once for each agent.

    Attributes:
        batch_invariant: Evaluations set this to True, to ask that no action depend on which other
            rows are in the same call. Matrix products, for example, round by the size of the batch.
        needs_begin: A driver with no state may set this to False, which saves an env the work of
            finding the episodes that begin.
    """

    batch_invariant = False
    needs_begin = True

    def begin(self, rows: Rows, seeds: Sequence[int]) -> None:  # noqa: B027
        """Start a new episode in each of `rows`. Take all of its randomness from its seed."""

    @abstractmethod
    def act(self, rows: Rows, observations: Any) -> Any:
        """Return an action for each of `rows`, given the observation of each."""

    def get_state(self) -> dict[int, Any]:
        """Return a copy of the state of each row that has any. Envs save it with their own."""
        return {}

    def set_state(self, states: Mapping[int, Any]) -> None:  # noqa: B027
        """Restore the `states` that `get_state` returned."""


class SharedDriver(Driver):
    """Drives a stateless policy: one call of its `act_batch` serves all rows."""

    def __init__(self, policy: Any, env: Any, num_rows: int) -> None:
        self._policy = clone_state(policy, policy, env)
        self._env = env
        self._is_batch = num_rows > 1
        self._was_reset = False

    def begin(self, rows: Rows, seeds: Sequence[int]) -> None:
        # In a batch the other rows are in mid-episode, so the policy is reset only once.
        if not (self._is_batch and self._was_reset):
            self._policy.reset(self._env, seed=seeds[0])
            self._was_reset = True

    def act(self, rows: Rows, observations: Any) -> Any:
        if not self._was_reset:  # The env was restored from a saved state.
            self.begin(rows, [0])
        return self._policy.act_batch(observations)


class CopyDriver(Driver):
    """Drives a stateful policy that is written for one env: each row has a copy of it.

    Attributes:
        may_borrow: If True, the first row uses the user's own object, unless that plays elsewhere.
    """

    may_borrow = False

    def __init__(self, policy: Any, env: Any) -> None:
        self._policy = policy
        self._env = env
        self._copies: dict[int, Any] = {}

    def begin(self, rows: Rows, seeds: Sequence[int]) -> None:
        for row, seed in zip(rows.tolist(), seeds, strict=True):
            self._reset(row, seed)

    def act(self, rows: Rows, observations: Any) -> Any:
        if self._policy.has_memory:
            pairs = zip(rows.tolist(), observations, strict=True)
            return [self._copy_in(row).act(observation) for row, observation in pairs]
        return [
            action
            for row, team in row_slices(rows)
            for action in self._copy_in(row).act_batch(observations[team])
        ]

    def get_state(self) -> dict[int, Any]:
        return {row: self._clone(policy.get_memory()) for row, policy in self._copies.items()}

    def set_state(self, states: Mapping[int, Any]) -> None:
        for row in self._copies.keys() - states.keys():
            if self._copies[row] is not self._policy:  # The row's memory is not in `states`.
                del self._copies[row]
        for row, state in states.items():
            if hasattr(state, "get_memory"):  # The state is a whole policy.
                self._copies[row] = self._clone(state)
            else:
                self._copy_in(row).set_memory(self._clone(state))

    def _reset(self, row: int, seed: int) -> None:
        if row not in self._copies:
            borrowed = self.may_borrow and borrow(self._policy, self)
            self._copies[row] = self._policy if borrowed else self._clone(self._policy)
        self._copies[row].reset(self._env, seed=seed)

    def _copy_in(self, row: int) -> Any:
        if row not in self._copies:  # The env was restored from a saved state.
            self._reset(row, seed=row)
        return self._copies[row]

    def _clone(self, value: Any) -> Any:
        return clone_state(value, self._policy, self._env)


def borrow(policy: Any, borrower: object) -> bool:
    """Reserve the user's object behind `policy` for as long as `borrower` lives.

    Return False if it is reserved already, as when several envs were made from one spec.
    """
    key = id(getattr(policy, "agent_object", policy))
    return key not in _BORROWERS and _BORROWERS.setdefault(key, borrower) is borrower


def row_slices(rows: Rows) -> list[tuple[int, slice]]:
    """Return each run of equal `rows`, as the row and its slice of the batch."""
    slices, start = [], 0
    for row, run in itertools.groupby(rows.tolist()):
        stop = start + len(list(run))
        slices.append((row, slice(start, stop)))
        start = stop
    return slices


def clone_state(value: Any, policy: Any, env: Any) -> Any:
    """Deep-copy `value`, but share the env and the policy's `shared_parts`."""
    shared = (*policy.shared_parts(), env, getattr(env, "unwrapped", env))
    return copy.deepcopy(value, {id(part): part for part in shared})
