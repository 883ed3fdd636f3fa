"""Hong and Cho's genome: five behaviours, each a code of six digits."""

import math
import re
from collections.abc import Iterable
from typing import Any

from gym_gridwar._util.checks import plain, shown

BEHAVIOURS = ("main loop", "scanned robot", "hit by bullet", "hit robot", "hit wall")
GENES = {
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

    def __new__(cls, text: str) -> "Genome":
        if isinstance(text, Genome):
            return text
        if not isinstance(text := plain(text), str):
            raise ValueError(f"genome: found {shown(text)}; use text, such as '012312'")
        codes = text.strip().split("-")
        if len(codes) not in (1, len(BEHAVIOURS)):
            raise ValueError(
                f"genome {shown(text)}: found {len(codes)} codes; "
                f"give one, or {len(BEHAVIOURS)} joined by '-'"
            )
        for behaviour, code in zip(BEHAVIOURS, codes, strict=False):
            _check_code(f"genome {shown(text)}" + f", {behaviour}" * (len(codes) > 1), code)
        return super().__new__(cls, "-".join(codes * (len(BEHAVIOURS) // len(codes))))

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
            f"{behaviour}: {_in_words(code)}"
            for behaviour, code in zip(BEHAVIOURS, self.codes, strict=True)
        )


def genome_of(genes: Iterable[Any]) -> Genome:
    """From values that are known to be in range."""
    digits = "".join(map(str, genes))
    codes = (digits[at : at + CODE_LENGTH] for at in range(0, len(digits), CODE_LENGTH))
    return str.__new__(Genome, "-".join(codes))


def number_of(genome: Genome) -> int:
    """Its place among all genomes, which fits in 57 bits. The first gene counts least."""
    return sum(gene * value for gene, value in zip(genome.genes, _PLACE_VALUES, strict=True))


def is_meant_as_genome(name: str) -> bool:
    """Digits and dashes. One slip in a code is let pass, so that the error can name the place."""
    codes = name.strip().split("-")
    slips = [len(re.findall(r"\D", code)) for code in codes]
    has_one_slip = sum(slips) == 1 and {*map(len, codes)} == {CODE_LENGTH}
    return any(codes) and (not any(slips) or has_one_slip)


def _check_code(place: str, code: str) -> None:
    if len(code) != CODE_LENGTH:
        raise ValueError(f"{place}: found {len(code)} digits; a code has {CODE_LENGTH}")
    for number, (digit, (gene, values)) in enumerate(zip(code, GENES.items(), strict=True), 1):
        if not "0" <= digit < str(len(values)):
            raise ValueError(
                f"{place}, digit {number} ({gene}): found {shown(digit)}; "
                f"use 0 to {len(values) - 1}"
            )


def _in_words(code: str) -> str:
    move, avoid, aim, power, radar, target = (
        values[int(digit)] for digit, values in zip(code, GENES.values(), strict=True)
    )
    motion = "stands still" if move == "stop" else f"{move} move"
    dodging = ", avoiding bullets" * (avoid == "on")
    return f"{motion}{dodging}; {aim} aim, {power} power; {radar} radar, {target} target"
