"""A policy in its seat, in one game or in many: the one place that copies, resets and asks it."""

import copy
import weakref
from collections.abc import Iterable
from typing import Any

from gym_gridwar.policies.policy import Policy
from gym_gridwar.policies.registry import make
from gym_gridwar.policies.user_errors import call_policy

# Who plays with a user's object itself, by its id. Envs made from one spec share the object.
_HOLDERS: "weakref.WeakValueDictionary[int, Any]" = weakref.WeakValueDictionary()


def claim(policy: Policy, holder: object) -> bool:
    """Whether no one had the object. It is `holder`'s for as long as that lives."""
    key = id(getattr(policy, "_agent", policy))
    return key not in _HOLDERS and _HOLDERS.setdefault(key, holder) is holder


class SeatedPolicy:
    """`seat` is what the policy's `reset` gets.

    If it plays `apart`, each game has a copy; otherwise one serves all. If it `is_opponent`, the
    first copy is the user's own object, unless another seat has that.
    """

    def __init__(self, policy: Policy, seat: Any, apart: bool, is_opponent: bool = False) -> None:
        self.policy, self.seat, self.apart, self.is_opponent = policy, seat, apart, is_opponent
        self.copies: dict[int, Policy] = {}

    def begin(self, game: int, seed: int | None) -> None:
        if (game := game * self.apart) not in self.copies:
            itself = (
                self.is_opponent and self.policy.get_memory() is ... and claim(self.policy, self)
            )
            self.copies[game] = self.policy if itself else self._cloned(self.policy)
        call_policy(self.copies[game].reset, self.seat, seed=seed)

    def act(self, games: Iterable[int], observations: Any) -> Any:
        if not self.apart:
            return call_policy(self._copy_in(0).act_batch, observations)
        copies = [*map(self._copy_in, games)]
        return call_policy(copies[0]._act_in_seats, copies, observations)

    def memory(self, game: int) -> Any:
        """Plain values if the policy can give them, or else a copy of it."""
        own = self._copy_in(game)
        return self._cloned(own if (memory := own.get_memory()) is ... else memory)

    def recall(self, game: int, memory: Any) -> None:
        if hasattr(memory := self._cloned(memory), "reset"):
            self.copies[game] = make(memory)
        else:
            self._copy_in(game).set_memory(memory)

    def _copy_in(self, game: int) -> Policy:
        if game not in self.copies:
            self.begin(game, None)
        return self.copies[game]

    def _cloned(self, value: Any) -> Any:
        # A policy that holds on to its env must not take that along.
        kept = *self.policy.shared_parts(), self.seat, self.seat.unwrapped
        return copy.deepcopy(value, {id(each): each for each in kept})

    def __deepcopy__(self, memo: dict[int, Any]) -> "SeatedPolicy":
        # The env's spec holds the user's model too, and is copied after this.
        memo.update((id(part), part) for part in self.policy.shared_parts())
        twin = memo[id(self)] = copy.copy(self)
        twin.seat, twin.copies = copy.deepcopy((self.seat, self.copies), memo)
        return twin
