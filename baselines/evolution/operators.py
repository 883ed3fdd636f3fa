"""The selection, crossover and mutation of genomes and of programs."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from baselines.evolution.genomes.genome import VALUE_COUNTS, Genome, genome_of, value_counts
from baselines.evolution.gp.language import CONTROLS, Tree, format_trees
from baselines.evolution.gp.program import Program
from baselines.evolution.gp.trees import height, mutate_tree, random_tree, swap_subtrees
from baselines.evolution.population import Specimen
from baselines.evolution.settings import GeneticSettings
from baselines.hooks.hook import Hook
from gym_gridwar.compiled.records import Array
from gym_gridwar.utils.checks import as_list, short_repr

_GENES = len(VALUE_COUNTS)
_MAX_FIRST_HEIGHT, _MAX_HEIGHT = 3, 17
_TOURNAMENT_SIZE = 4
_PARSIMONY = 0.55  # The probability that the smaller of two tournaments' winners breeds.


class Operators(ABC):
    """The steps of breeding. Each runs the user's hook, or else a subclass's built-in operator.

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


class GenomeOperators(Operators):
    """The operators of the paper's genetic algorithm. An unpacked genome is an array of genes."""

    def __init__(self, settings: GeneticSettings) -> None:
        super().__init__(settings)
        self._counts = np.array(value_counts(settings.actions))

    def create(self, count: int, rng: Generator) -> list[Genome]:
        return [*map(self._pack, rng.integers(self._counts, size=(count, _GENES)))]

    def diversity(self, population: Sequence[Genome]) -> float:
        """Return the mean share of genes in which two genomes differ."""
        genes, size = np.array([genome.genes for genome in population]), len(population)
        counts = (genes[..., None] == np.arange(genes.max() + 1)).sum(axis=0)
        return 1 - float((counts * (counts - 1)).sum()) / (size * (size - 1) * _GENES)

    def _select(self, pool: list[Specimen], count: int, rng: Generator) -> Array:
        """Roulette-wheel selection. If a fitness is negative, all count up from the lowest."""
        weights = np.array([specimen.profile.fitness for specimen in pool])
        weights = weights - min(weights.min(), 0.0)
        return rng.choice(len(pool), count, p=weights / weights.sum() if weights.any() else None)

    def _cross(self, mother: Array, father: Array, rng: Generator) -> Sequence[Array]:
        """One-point crossover."""
        is_tail = np.arange(_GENES) >= rng.integers(1, _GENES)
        return np.where(is_tail, father, mother), np.where(is_tail, mother, father)

    def _mutate(self, children: Sequence[Array], rng: Generator) -> Sequence[Array]:
        """A mutated gene takes any other value uniformly. Flipping bits would favour some."""
        genes = np.array(children)
        mutates = rng.random(genes.shape) < self._settings.mutation_rate
        steps = rng.integers(1, self._counts, genes.shape)
        return [*np.where(mutates, (genes + steps) % self._counts, genes)]

    def _from_hook(self, hook: Hook, value: Any) -> Array:
        return hook.check_integers(value, self._counts, f"{_GENES} genes for a child")

    def _unpack(self, individual: Genome) -> Array:
        return np.array(individual.genes)

    def _pack(self, genes: Array, /) -> Genome:
        return genome_of(genes.tolist(), self._settings.actions)


class ProgramOperators(Operators):
    """The tree operators. A child that exceeds a size limit is replaced by its parent."""

    def create(self, count: int, rng: Generator) -> list[Program]:
        """Ramped half-and-half. A tree that would leave no room for the others is sampled again."""
        programs = []
        for _ in range(count):
            trees: list[Tree] = []
            while missing := len(CONTROLS) - len(trees):
                tree = random_tree(_MAX_FIRST_HEIGHT, rng, full=rng.random() < 1 / 2)
                if sum(map(len, trees)) + len(tree) + missing - 1 <= self._settings.max_nodes:
                    trees.append(tree)
            programs.append(Program(format_trees(trees)))
        return programs

    def diversity(self, population: Sequence[Program]) -> float:
        """Return the mean share of trees in which two programs differ."""
        counts = Counter(entry for program in population for entry in enumerate(program.trees))
        pairs = len(population) * (len(population) - 1) * len(CONTROLS)
        return 1 - sum(count * (count - 1) for count in counts.values()) / pairs

    def _select(self, pool: list[Any], count: int, rng: Generator) -> Array:
        """Luke and Panait's double tournament, which limits bloat."""
        fitness = np.array([specimen.profile.fitness for specimen in pool])
        sizes = np.array([specimen.genome.nodes for specimen in pool])
        entrants = rng.integers(len(pool), size=(2 * count, _TOURNAMENT_SIZE))
        first, second = entrants[range(2 * count), fitness[entrants].argmax(axis=1)].reshape(2, -1)
        prefers_smaller = rng.random(count) < _PARSIMONY
        return np.where((sizes[first] < sizes[second]) == prefers_smaller, first, second)

    def _cross(self, mother: Program, father: Program, rng: Generator) -> Sequence[Program]:
        """Uniform crossover of whole trees. Half of the time, one pair also swaps subtrees."""
        pairs = [
            (first, second) if rng.random() < 1 / 2 else (second, first)
            for first, second in zip(mother.trees, father.trees, strict=True)
        ]
        if rng.random() < 1 / 2:
            control = rng.integers(len(pairs))
            pairs[control] = swap_subtrees(*pairs[control], rng)
        daughter, son = zip(*pairs, strict=True)
        return self._child(daughter, mother), self._child(son, father)

    def _mutate(self, children: Sequence[Program], rng: Generator) -> Sequence[Program]:
        rate, mutants = self._settings.mutation_rate, []
        for child in children:
            trees = (mutate_tree(t, rng) if rng.random() < rate else t for t in child.trees)
            mutants.append(self._child(tuple(trees), child))
        return mutants

    def _child(self, trees: tuple[Tree, ...], parent: Program) -> Program:
        if trees == parent.trees or sum(map(len, trees)) > self._settings.max_nodes:
            return parent
        if max(map(height, trees)) > _MAX_HEIGHT:
            return parent
        return Program(format_trees(trees))  # Parsing normalises it, as loading a checkpoint would.

    def _from_hook(self, hook: Hook, value: Any) -> Program:
        try:
            program = Program(value)
        except ValueError as error:
            raise hook.error(f"it returned a wrong {error}") from None
        if (nodes := program.nodes) > (limit := self._settings.max_nodes):
            raise hook.error(f"it returned a program of {nodes} nodes; max_nodes is {limit}")
        return program
