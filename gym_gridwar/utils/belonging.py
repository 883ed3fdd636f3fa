"""Lets a frozen value know its world, which takes no part in its fields, equality or JSON."""

from typing import Any, Self


class OfAWorld:
    __slots__ = ("_own_world",)

    @property
    def _world(self) -> Any:
        """None if it is not known."""
        return getattr(self, "_own_world", None)

    def _in(self, world: object) -> Self:
        object.__setattr__(self, "_own_world", world)
        return self

    def __setstate__(self, state: Any) -> None:
        fields, slots = state if isinstance(state, tuple) else (state, {})
        vars(self).update(fields)
        self._in(slots.get("_own_world"))
