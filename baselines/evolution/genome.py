"""Hong and Cho's genome: five behaviours, each a code of six digits."""

import math
import re
from collections.abc import Iterable
from typing import Any

from baselines.evolution.loadout import Loadout, setting_for
from gym_gridwar.utils.checks import check_floats, short_repr, to_scalar

BEHAVIOURS = ("main loop", "scanned robot", "hit by bullet", "hit robot", "hit wall")
Table = dict[str, tuple[str, ...]]  # Each gene's values.
GENES: Table = {
    "move": (
        *("random", "simple linear", "random linear", "simple circular", "random circular"),
        *("anti-gravity", "stop"),
    ),
    "bullet-avoid": ("off", "on"),
    "shoot": ("constant", "linear", "complex-linear"),
    "bullet power": ("distance-based", "light-fast", "powerful-slow", "medium", "hit-rate-based"),
    "radar": ("always-turn", "target-focus", "target-scope-focus"),
    "target": ("weak-robot", "focus-attack", "defense", "nearest-robot"),
}
CODE_LENGTH = len(GENES)
VALUE_COUNTS = tuple(len(values) for values in GENES.values()) * len(BEHAVIOURS)
_PLACE_VALUES = [math.prod(VALUE_COUNTS[:place]) for place in range(len(VALUE_COUNTS))]


class Genome(str):
    """Made from a `text` of five codes joined by `-`, or of one that serves all five.

    It is a string, of all five.
    """

    __slots__ = ()
    _added: Any = None  # Its `BasicActions`.

    def __new__(cls, text: str) -> "Genome":
        return text if isinstance(text, Genome) else super().__new__(cls, _checked(text, GENES))

    @classmethod
    def from_vector(cls, vector: Any) -> "Genome":
        """From an optimiser's 30 numbers. A gene's values share the span from 0 to 1 evenly.

        A number beyond that span counts as its end.
        """
        return decode_vector(None, vector)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> dict[str, Any]:
        return {"type": "function-plain", "function": {"type": "no-info", "function": cls}}

    @property
    def codes(self) -> list[str]:
        """For the main loop, a scan, a bullet's hit, a collision with a tank, and a wall."""
        return self.split("-")

    @property
    def genes(self) -> list[int]:
        return [*map(int, self.replace("-", ""))]

    def describe(self) -> str:
        """In words, a line for each behaviour."""
        return "\n".join(
            f"{behaviour}: {_in_words(code, gene_table(self._added))}"
            for behaviour, code in zip(BEHAVIOURS, self.codes, strict=True)
        )

    def _loadout(self) -> Loadout:
        return Loadout(genome_index(self))


class _WithAdded(Genome):
    def _loadout(self) -> Loadout:
        return Loadout(
            setting_for(f"{self}{self._added.identity_for_resume()}"), bytes([*self.genes, 0, 0])
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return genome_of, (self.genes, self._added)


def gene_table(actions: Any) -> Table:
    return GENES if actions is None else actions._table


def value_counts(actions: Any) -> tuple[int, ...]:
    return tuple(map(len, gene_table(actions).values())) * len(BEHAVIOURS)


def parse_genome(actions: Any, text: str) -> Genome:
    """`actions` is a `BasicActions`, or None."""
    return genome_of(_checked(text, gene_table(actions)).replace("-", ""), actions)


def decode_vector(actions: Any, vector: Any) -> Genome:
    counts = value_counts(actions)
    pairs = zip(check_floats("vector", vector, len(counts), math.inf), counts, strict=True)
    return genome_of((int(min(max(at * count, 0), count - 1)) for at, count in pairs), actions)


def genome_of(genes: Iterable[Any], actions: Any = None) -> Genome:
    """From values that are known to be in range."""
    digits = "".join(map(str, genes))
    codes = (digits[at : at + CODE_LENGTH] for at in range(0, len(digits), CODE_LENGTH))
    if actions is None:
        return str.__new__(Genome, "-".join(codes))
    genome = str.__new__(_WithAdded, "-".join(codes))
    genome._added = actions
    return genome


def genome_index(genome: Genome) -> int:
    """Its place among all genomes, which fits in 57 bits. The first gene counts least."""
    return sum(gene * value for gene, value in zip(genome.genes, _PLACE_VALUES, strict=True))


def looks_like_genome(name: str) -> bool:
    """Digits and dashes. One slip in a code is let pass, so that the error can name the place."""
    codes = name.strip().split("-")
    slips = [len(re.findall(r"\D", code)) for code in codes]
    has_one_slip = sum(slips) == 1 and {*map(len, codes)} == {CODE_LENGTH}
    return any(codes) and (not any(slips) or has_one_slip)


def _checked(text: str, table: Table) -> str:
    """All five codes."""
    if not isinstance(text := to_scalar(text), str):
        raise ValueError(f"genome: found {short_repr(text)}; use text, such as '012312'")
    codes = text.strip().split("-")
    if len(codes) not in (1, len(BEHAVIOURS)):
        raise ValueError(
            f"genome {short_repr(text)}: found {len(codes)} codes; "
            f"give one, or {len(BEHAVIOURS)} joined by '-'"
        )
    for behaviour, code in zip(BEHAVIOURS, codes, strict=False):
        _check_code(f"genome {short_repr(text)}" + f", {behaviour}" * (len(codes) > 1), code, table)
    return "-".join(codes * (len(BEHAVIOURS) // len(codes)))


def _check_code(place: str, code: str, table: Table) -> None:
    if len(code) != CODE_LENGTH:
        raise ValueError(f"{place}: found {len(code)} digits; a code has {CODE_LENGTH}")
    for number, (digit, (gene, values)) in enumerate(zip(code, table.items(), strict=True), 1):
        if not "0" <= digit <= str(len(values) - 1):
            raise ValueError(
                f"{place}, digit {number} ({gene}): found {short_repr(digit)}; "
                f"use 0 to {len(values) - 1}"
            )


def _in_words(code: str, table: Table) -> str:
    move, avoid, aim, power, radar, target = (
        values[int(digit)] for digit, values in zip(code, table.values(), strict=True)
    )
    motion = "stands still" if move == "stop" else f"{move} move"
    dodging = {"0": "", "1": ", avoiding bullets"}.get(code[1], f", avoiding bullets by {avoid}")
    return f"{motion}{dodging}; {aim} aim, {power} power; {radar} radar, {target} target"
