"""The actions that a user adds to the paper's."""

import itertools
from typing import Any

from baselines.evolution.genome import GENES, Genome, Table, decode_vector, parse_genome
from baselines.hooks.hook import loaded
from gym_gridwar.errors import HookError
from gym_gridwar.utils.checks import as_list, short_repr

_DIGITS = 10


class BasicActions:
    """More values for the genes, which take the digits after ours. See docs/hooks.md.

    Each is a function that is compiled, a "module:attribute", or a list of those.

    Args:
        move: `(now, memory)` gives a velocity and a turn of the body.
        bullet_avoid: `(now, memory, velocity, turn)` gives those two in the place of the move's.
        shoot: `(now, memory, bullet_speed)` gives the angle to aim beside the target.
        bullet_power: `(now, memory)` gives the power, or 0 to hold fire.
        radar: `(now, memory)` gives the radar's turn.
        target: `(now, memory)` scores each tank that it has seen. It fights the highest.
    """

    def __init__(
        self,
        *,
        move: Any = (),
        bullet_avoid: Any = (),
        shoot: Any = (),
        bullet_power: Any = (),
        radar: Any = (),
        target: Any = (),
    ) -> None:
        from baselines.evolution.genomes.user_actions import FORMS
        from baselines.hooks.compiled import CompiledHook

        given = move, bullet_avoid, shoot, bullet_power, radar, target
        self._hooks = tuple(
            tuple(CompiledHook(form, each) for each in (own if as_list(own) is not None else [own]))
            for form, own in zip(FORMS, given, strict=True)
        )
        self._table: Table = {}
        for (gene, ours), hooks in zip(GENES.items(), self._hooks, strict=True):
            self._table[gene] = (*ours, *(hook.name for hook in hooks))
            if len(ours) + len(hooks) > _DIGITS:
                raise HookError(
                    f"{hooks[0].role}: found {len(hooks)} actions; a gene is one digit, "
                    f"so there is room for {_DIGITS - len(ours)}"
                )

    def genome(self, source: Any) -> Genome:
        """From a text or a vector, with the added values too. It carries these actions with it."""
        return (
            parse_genome(self, source) if isinstance(source, str) else decode_vector(self, source)
        )

    def _compile(self) -> None:
        """Now, so that a mistake shows before a run has made its folder or started its workers."""
        for hook in itertools.chain(*self._hooks):
            hook.piece()

    def identity_for_resume(self) -> list[str]:
        return [f"{hook.role} {hook.identity}" for own in self._hooks for hook in own]

    def __repr__(self) -> str:
        added = (f"{own[0].role}={[hook.name for hook in own]}" for own in self._hooks if own)
        return f"BasicActions({', '.join(added)})"


def actions_in(spec: Any) -> BasicActions | None:
    """Also from a "module:attribute". None if nothing is added."""
    if (actions := loaded("actions", spec)) is None:
        return None
    if not isinstance(actions, BasicActions):
        raise HookError(f"actions: found {short_repr(actions)}; use a BasicActions")
    return actions if any(actions._hooks) else None
