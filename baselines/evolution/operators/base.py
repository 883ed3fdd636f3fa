"""The steps of breeding for one run: its method's own, or the user's hooks in their place."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from baselines.evolution.operators.genomes import GenomeOperators
from baselines.evolution.population import Specimen
from baselines.evolution.settings import SearchSettings
from baselines.hooks.hook import Hook
from gym_gridwar.compiled.records import Array
from gym_gridwar.utils.checks import as_list, short_repr

Generator = np.random.Generator
# What each method has no use for.
_UNUSED = {
    "ga": ["max_nodes"],
    "map-elites": ["max_nodes"],
    "random": ["max_nodes", "selection", "crossover", "mutation"],
    "gp": ["actions"],
}
METHODS = tuple(_UNUSED)


class Species(Protocol):
    """Genomes or programs. Between `unpack` and `pack` one is in the form that hooks get."""

    def read(self, text: str) -> Any: ...
    def unpack(self, individual: Any, /) -> Any: ...
    def pack(self, unpacked: Any, /) -> Any: ...
    def from_hook(self, hook: Hook, value: Any) -> Any: ...
    def create(self, count: int, generator: Generator) -> Sequence[Any]: ...
    def select(self, pool: list[Specimen], count: int, generator: Generator) -> Array: ...
    def cross(self, parents: Sequence[Any], generator: Generator) -> Sequence[Any]: ...
    def mutate(self, children: Sequence[Any], generator: Generator) -> Sequence[Any]: ...
    def diversity(self, individuals: Sequence[Any], /) -> float: ...


class Operators:
    def __init__(self, method: str, settings: SearchSettings) -> None:
        for name in _UNUSED[method]:
            if getattr(settings, name) != getattr(SearchSettings, name):
                raise ValueError(f"{name}: the method {method} has no use for it")
        self.species: Species = GenomeOperators(settings)
        if method == "gp":
            from baselines.evolution.operators.programs import ProgramOperators

            self.species = ProgramOperators(settings)
        self._method, self._settings = method, settings

    def example(self) -> Any:
        """One whose robot can play any other."""
        return self.create(1, np.random.default_rng(0))[0]

    def create(self, count: int, generator: Generator) -> list[Any]:
        return [*map(self.species.pack, self.species.create(count, generator))]

    def select(self, pool: list[Specimen], pairs: int, generator: Generator) -> list[Any]:
        """The mothers and then the fathers, unpacked."""
        count = 2 * pairs
        if hook := self._settings._hook("selection"):
            given = hook(np.array([each.profile.fitness for each in pool]), count, generator)
            chosen = hook.whole_numbers(given, np.full(count, len(pool)), f"{count} indices")
        elif self._method == "map-elites":
            chosen = generator.choice(len(pool), count, p=np.full(len(pool), 1 / len(pool)))
        else:
            chosen = self.species.select(pool, count, generator)
        return [self.species.unpack(pool[index].genome) for index in chosen.tolist()]

    def cross(self, parents: list[Any], generator: Generator) -> Sequence[Any]:
        if not (hook := self._settings._hook("crossover")):
            return self.species.cross(parents, generator)
        pairs = len(parents) // 2
        for first in np.flatnonzero(generator.random(pairs) < self._settings.crossover_rate):
            given = hook(parents[first], parents[first + pairs], generator)
            if len(children := as_list(given) or ()) != 2:
                raise hook.error(f"it returned {short_repr(given)}; return two children")
            parents[first::pairs] = [self.species.from_hook(hook, each) for each in children]
        return parents

    def mutate(self, children: Sequence[Any], generator: Generator) -> list[Any]:
        """The children, packed."""
        if hook := self._settings._hook("mutation"):
            rate = self._settings.mutation_rate
            mutants = [
                self.species.from_hook(hook, hook(each, rate, generator)) for each in children
            ]
        else:
            mutants = [*self.species.mutate(children, generator)]
        return [*map(self.species.pack, mutants)]
