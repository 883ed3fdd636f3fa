"""The steps of breeding. Each runs the user's hook if there is one, or else a built-in operator."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from baselines.evolution.population import Specimen
from baselines.evolution.settings import GeneticSettings
from baselines.hooks.hook import Hook
from gym_gridwar.compiled.records import Array
from gym_gridwar.utils.checks import as_list, short_repr


class Operators(ABC):
    """A subclass has the built-in operators for genomes or for programs.

    Between `_unpack` and `_pack`, an individual has the form that hooks receive. A list of parents
    holds all the mothers, and then all the fathers.
    """

    def __init__(self, settings: GeneticSettings) -> None:
        self._settings = settings

    def select(self, pool: list[Specimen], count: int, uniform: bool, rng: Generator) -> list[Any]:
        """Return `count` unpacked parents. Built-in selection ignores fitness if `uniform`."""
        if hook := self._settings.hook("selection"):
            result = hook(np.array([specimen.profile.fitness for specimen in pool]), count, rng)
            indices = hook.check_integers(result, np.full(count, len(pool)), f"{count} indices")
        elif uniform:
            indices = rng.integers(len(pool), size=count)
        else:
            indices = self._select(pool, count, rng)
        return [self._unpack(pool[index].genome) for index in indices.tolist()]

    def cross(self, parents: list[Any], rng: Generator) -> Sequence[Any]:
        """Return two unpacked children for each pair. A pair that does not cross is copied."""
        children, pairs = [*parents], len(parents) // 2
        hook = self._settings.hook("crossover")
        for first in np.flatnonzero(rng.random(pairs) < self._settings.crossover_rate).tolist():
            mother, father = parents[first::pairs]
            if hook is None:
                children[first::pairs] = self._cross(mother, father, rng)
                continue
            result = hook(mother, father, rng)
            if len(siblings := as_list(result) or ()) != 2:
                raise hook.error(f"it returned {short_repr(result)}; return two children")
            children[first::pairs] = [self._from_hook(hook, child) for child in siblings]
        return children

    def mutate(self, children: Sequence[Any], rng: Generator) -> list[Any]:
        """Return the mutated children, packed."""
        if hook := self._settings.hook("mutation"):
            rate = self._settings.mutation_rate
            children = [self._from_hook(hook, hook(child, rate, rng)) for child in children]
        else:
            children = self._mutate(children, rng)
        return [*map(self._pack, children)]

    def _unpack(self, individual: Any) -> Any:
        return individual

    def _pack(self, unpacked: Any, /) -> Any:
        return unpacked

    @abstractmethod
    def parse(self, text: str) -> Any: ...
    @abstractmethod
    def create(self, count: int, rng: Generator) -> list[Any]: ...
    @abstractmethod
    def diversity(self, population: Sequence[Any]) -> float: ...
    @abstractmethod
    def _select(self, pool: list[Specimen], count: int, rng: Generator) -> Array: ...
    @abstractmethod
    def _cross(self, mother: Any, father: Any, rng: Generator) -> Sequence[Any]: ...
    @abstractmethod
    def _mutate(self, children: Sequence[Any], rng: Generator) -> Sequence[Any]: ...
    @abstractmethod
    def _from_hook(self, hook: Hook, value: Any) -> Any: ...
