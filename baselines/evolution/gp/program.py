"""A tank as expression trees, and its file."""

from collections.abc import Sequence
from typing import Any

from baselines.evolution.genomes.genome import Loadout, hashed_setting
from baselines.evolution.gp.language import MAX_CONSTANT, Tree, format_trees, parse_trees
from gym_gridwar.utils.checks import check_floats, short_repr, to_scalar
from gym_gridwar.utils.files import PathLike, read_text, write_text

SUFFIX = ".gp"
_MAX_BYTES = 1 << 20


class Program(str):
    """A program, parsed from a `text` with a line for each control. See docs/guides/evolution.md.

    It is a string that holds the normalised text, and names a policy wherever a genome does.
    """

    trees: tuple[Tree, ...]

    def __new__(cls, text: str) -> "Program":
        if isinstance(text, Program):
            return text
        if not isinstance(text := to_scalar(text), str):
            raise ValueError(f"program: found {short_repr(text)}; use its text")
        return _program_of(parse_trees("program", text))

    @classmethod
    def load(cls, path: PathLike) -> "Program":
        """Read a program from a `.gp` file."""
        return _program_of(parse_trees(str(path), read_text(path, _MAX_BYTES)))

    def save(self, path: PathLike) -> None:
        """Write the program to a file. A name that ends in `.gp` can then be used as a policy."""
        write_text(path, self)

    @property
    def nodes(self) -> int:
        """The number of functions, sensors and constants in all trees."""
        return sum(map(len, self.trees))

    @property
    def constants(self) -> list[float]:
        """The constants in prefix order, so a condition's come before those of its branches."""
        return [node for tree in self.trees for node in tree if isinstance(node, float)]

    def with_constants(self, vector: Any) -> "Program":
        """Return the same trees with the numbers of `vector` in place of `constants`."""
        values = iter(check_floats("constants", vector, len(self.constants), MAX_CONSTANT))
        trees = [
            tuple(next(values) + 0.0 if isinstance(node, float) else node for node in tree)
            for tree in self.trees
        ]
        return _program_of(trees)

    def describe(self) -> str:
        """Return the text without its format line."""
        return self.partition("\n")[2].rstrip()

    def loadout(self) -> Loadout:
        from baselines.evolution.gp.interpreter import assemble

        return Loadout(hashed_setting(self), assemble(self.trees))

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (str(self), self.trees)


def _program_of(trees: Sequence[Tree]) -> Program:
    return _restored(format_trees(trees), tuple(trees))


def _restored(text: str, trees: tuple[Tree, ...]) -> Program:
    """Return a program without parsing its text. Stored pickles name this function."""
    program = str.__new__(Program, text)
    program.trees = trees
    return program
