"""A tank as expression trees, and its file."""

from collections.abc import Sequence
from typing import Any

from baselines.evolution.gp.language import MAX_CONSTANT, Tree
from baselines.evolution.gp.text import format_trees, parse_trees
from baselines.evolution.loadout import Loadout, setting_for
from gym_gridwar.utils.checks import check_floats, short_repr, to_scalar
from gym_gridwar.utils.files import PathLike, read_text, write_text

SUFFIX = ".gp"
_MAX_BYTES = 1 << 20


class Program(str):
    """Made from a `text` with a line for each control. See docs/programs.md.

    It is a string, of that text in its plainest form, and names a policy wherever a genome does.
    """

    _trees: tuple[Tree, ...]

    def __new__(cls, text: str) -> "Program":
        if isinstance(text, Program):
            return text
        if not isinstance(text := to_scalar(text), str):
            raise ValueError(f"program: found {short_repr(text)}; use its text")
        return _program_of(parse_trees("program", text))

    @classmethod
    def load(cls, path: PathLike) -> "Program":
        """From a `.gp` file."""
        return _program_of(parse_trees(str(path), read_text(path, _MAX_BYTES)))

    def save(self, path: PathLike) -> None:
        """To a file, whose name stands for the program if it ends in `.gp`."""
        write_text(path, self)

    @property
    def nodes(self) -> int:
        """Its functions, sensors and constants, in all trees."""
        return sum(map(len, self._trees))

    @property
    def constants(self) -> list[float]:
        """In the order in which they run: a condition's come before those of its branches."""
        return [node for tree in self._trees for node in tree if isinstance(node, float)]

    def with_constants(self, vector: Any) -> "Program":
        """The same trees, with the numbers of `vector` in the place of `constants`."""
        values = iter(check_floats("constants", vector, len(self.constants), MAX_CONSTANT))
        return _program_of(
            [
                tuple(next(values) + 0.0 if isinstance(node, float) else node for node in tree)
                for tree in self._trees
            ]
        )

    def describe(self) -> str:
        """A line for each control."""
        return self.partition("\n")[2].rstrip()

    def _loadout(self) -> Loadout:
        from baselines.evolution.gp.interpreter import assemble

        return Loadout(setting_for(self), assemble(self._trees))

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (str(self), self._trees)


def looks_like_program(name: str) -> bool:
    return is_program_text(name) or name.lower().endswith(SUFFIX)


def is_program_text(name: str) -> bool:
    """A program has several lines, and no other name has."""
    return "\n" in name.strip()


def _program_of(trees: Sequence[Tree]) -> Program:
    return _restored(format_trees(trees), tuple(trees))


def _restored(text: str, trees: tuple[Tree, ...]) -> Program:
    program = str.__new__(Program, text)
    program._trees = trees
    return program
