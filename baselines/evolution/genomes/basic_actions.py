"""The basic actions that a user adds to those of the paper."""

import itertools
from typing import Any

from baselines.evolution.genomes.genome import GENES, Genome, Table, decode_vector, parse_genome
from baselines.hooks.hook import resolve
from gym_gridwar.errors import HookError
from gym_gridwar.utils.checks import as_list, short_repr

_DIGITS = 10


class BasicActions:
    """More values for the genes, which take the digits after the built-in ones.

    See docs/guides/evolution.md.

    Each argument is a function that will be compiled, a "module:attribute", or a list of those.

    Args:
        move: `(now, memory)` returns a velocity and a turn of the body.
        bullet_avoid: `(now, memory, velocity, turn)` returns a replacement for the move's pair.
        shoot: `(now, memory, bullet_speed)` returns the angle by which to aim beside the target.
        bullet_power: `(now, memory)` returns the power, or 0 to hold fire.
        radar: `(now, memory)` returns the radar's turn.
        target: `(now, memory)` scores each known opponent. The highest score is the target.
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

        gene_hooks, arguments = [], (move, bullet_avoid, shoot, bullet_power, radar, target)
        for form, built_in, argument in zip(FORMS, GENES.values(), arguments, strict=True):
            specs = [argument] if as_list(argument) is None else argument
            gene_hooks.append(tuple(CompiledHook(form, spec) for spec in specs))
            if len(built_in) + len(specs) > _DIGITS:
                raise HookError(
                    f"{form.role}: found {len(specs)} actions; a gene is one digit, "
                    f"so there is room for {_DIGITS - len(built_in)}"
                )
        self._hooks = tuple(gene_hooks)

    @property
    def hooks(self) -> tuple[tuple[Any, ...], ...]:
        """The added actions of each gene."""
        return self._hooks

    @property
    def table(self) -> Table:
        """The names of each gene's values, with the added actions last."""
        return {
            gene: (*built_in, *(hook.name for hook in hooks))
            for (gene, built_in), hooks in zip(GENES.items(), self._hooks, strict=True)
        }

    def genome(self, source: Any) -> Genome:
        """Return a genome that carries these actions, from a text or a vector."""
        decode = parse_genome if isinstance(source, str) else decode_vector
        return decode(self, source)

    def compile(self) -> None:
        """Compile the actions now, so that a mistake shows before a run has started."""
        for hook in itertools.chain(*self._hooks):
            hook.piece()

    def identity_for_resume(self) -> list[str]:
        return [f"{hook.role} {hook.name}" for hook in itertools.chain(*self._hooks)]

    def __repr__(self) -> str:
        added = filter(None, self._hooks)
        arguments = (f"{hooks[0].role}={[hook.name for hook in hooks]}" for hooks in added)
        return f"BasicActions({', '.join(arguments)})"


def check_actions(name: str, spec: Any) -> BasicActions | None:
    """Return the `BasicActions` that `spec` is or names, or None if no action is added."""
    if (actions := resolve(name, spec)) is None:
        return None
    if not isinstance(actions, BasicActions):
        raise HookError(f"{name}: found {short_repr(actions)}; use a BasicActions")
    return actions if any(actions.hooks) else None
