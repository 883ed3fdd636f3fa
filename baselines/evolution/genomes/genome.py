"""Hong and Cho's genome: five behaviours, each a code of six digits."""

import hashlib
import math
import operator
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from gym_gridwar.utils.checks import check_floats, short_repr, to_scalar

BEHAVIOURS = ("main loop", "scanned robot", "hit by bullet", "hit robot", "hit wall")
Table = dict[str, tuple[str, ...]]  # The names of each gene's values.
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


class Loadout(NamedTuple):
    """The data that make one compiled robot play a particular genome or program."""

    setting: int
    first_memory: bytes = b""


class Genome(str):
    """A genome, from a `text` of five codes joined by `-`, or of one code that serves all five.

    It is a string that holds all five codes.
    """

    __slots__ = ()
    actions: Any = None  # The `BasicActions` that extend its genes, if any.

    def __new__(cls, text: str) -> "Genome":
        return text if isinstance(text, Genome) else super().__new__(cls, _normalised(text, GENES))

    @classmethod
    def from_vector(cls, vector: Any) -> "Genome":
        """Decode an optimiser's 30 numbers. A gene's values split the interval [0, 1] evenly.

        A number outside that interval is clipped.
        """
        return decode_vector(None, vector)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> dict[str, Any]:
        return {"type": "function-plain", "function": {"type": "no-info", "function": cls}}

    @property
    def codes(self) -> list[str]:
        """The codes for the main loop, a scan, a bullet hit, a tank collision and a wall hit."""
        return self.split("-")

    @property
    def genes(self) -> list[int]:
        return [*map(int, self.replace("-", ""))]

    def describe(self) -> str:
        """Return the genome in words, with a line for each behaviour."""
        return "\n".join(
            f"{behaviour}: {_describe_code(code, _gene_table(self.actions))}"
            for behaviour, code in zip(BEHAVIOURS, self.codes, strict=True)
        )

    def loadout(self) -> Loadout:
        """Return the genes as one setting of up to 57 bits, with the first gene lowest."""
        return Loadout(sum(map(operator.mul, self.genes, _PLACE_VALUES)))


class _ExtendedGenome(Genome):
    """A genome that carries a user's `BasicActions`."""

    def loadout(self) -> Loadout:
        setting = hashed_setting(f"{self}{self.actions.identity_for_resume()}")
        return Loadout(setting, bytes([*self.genes, 0, 0]))  # Padded to whole words.

    def __reduce__(self) -> tuple[Any, ...]:
        return genome_of, (self.genes, self.actions)


def hashed_setting(text: str) -> int:
    """Return the setting by which a saved state identifies a tank that does not fit in one."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]) >> 1


def _gene_table(actions: Any) -> Table:
    return GENES if actions is None else actions.table


def value_counts(actions: Any) -> tuple[int, ...]:
    return tuple(map(len, _gene_table(actions).values())) * len(BEHAVIOURS)


def parse_genome(actions: Any, text: str) -> Genome:
    """Parse a genome whose genes may use `actions`, which is a `BasicActions` or None."""
    return genome_of(_normalised(text, _gene_table(actions)).replace("-", ""), actions)


def decode_vector(actions: Any, vector: Any) -> Genome:
    counts = value_counts(actions)
    pairs = zip(check_floats("vector", vector, len(counts), math.inf), counts, strict=True)
    genes = (int(min(max(value * count, 0), count - 1)) for value, count in pairs)
    return genome_of(genes, actions)


def genome_of(genes: Iterable[Any], actions: Any = None) -> Genome:
    """Return the genome of `genes`, without checking them. Stored pickles name this function."""
    digits = "".join(map(str, genes))
    codes = (digits[start : start + CODE_LENGTH] for start in range(0, len(digits), CODE_LENGTH))
    if actions is None:
        return str.__new__(Genome, "-".join(codes))
    genome = str.__new__(_ExtendedGenome, "-".join(codes))
    genome.actions = actions
    return genome


def looks_like_genome(name: str) -> bool:
    """Return whether `name` is digits and dashes. One typo passes, so that an error can name it."""
    codes = name.strip().split("-")
    typos = len(re.findall(r"\D", "".join(codes)))
    has_one_typo = typos == 1 and {*map(len, codes)} == {CODE_LENGTH}
    return any(codes) and (typos == 0 or has_one_typo)


def _normalised(text: str, table: Table) -> str:
    """Check a genome's text, and return it with all five codes."""
    if not isinstance(text := to_scalar(text), str):
        raise ValueError(f"genome: found {short_repr(text)}; use text, such as '012312'")
    codes, place = text.strip().split("-"), f"genome {short_repr(text)}"
    if len(codes) not in (1, len(BEHAVIOURS)):
        raise ValueError(
            f"{place}: found {len(codes)} codes; give one, or {len(BEHAVIOURS)} joined by '-'"
        )
    for behaviour, code in zip(BEHAVIOURS, codes, strict=False):
        _check_code(f"{place}, {behaviour}" if len(codes) > 1 else place, code, table)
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


def _describe_code(code: str, table: Table) -> str:
    move, avoid, aim, power, radar, target = (
        values[int(digit)] for digit, values in zip(code, table.values(), strict=True)
    )
    motion = "stands still" if move == "stop" else f"{move} move"
    dodging = {"0": "", "1": ", avoiding bullets"}.get(code[1], f", avoiding bullets by {avoid}")
    return f"{motion}{dodging}; {aim} aim, {power} power; {radar} radar, {target} target"
