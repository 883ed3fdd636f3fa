"""The operators of genetic programming, on whole programs. docs/programs.md lists them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from baselines.evolution.gp.language import CONTROLS, Tree
from baselines.evolution.gp.program import Program
from baselines.evolution.gp.text import format_trees
from baselines.evolution.operators.base import Operators
from baselines.evolution.operators.trees import height, mutate_tree, random_tree, swap_subtrees
from baselines.hooks.hook import Hook
from gym_gridwar.compiled.records import Array

_MAX_FIRST_HEIGHT, _MAX_HEIGHT = 3, 17
_TOURNAMENT_SIZE = 4
_PARSIMONY = 0.55  # The probability that the smaller of two tournaments' winners breeds.


class ProgramOperators(Operators):
    """A child that would exceed a size limit is replaced by its parent."""

    def parse(self, text: str) -> Program:
        return Program(text)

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
