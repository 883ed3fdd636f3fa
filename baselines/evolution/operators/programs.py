"""The operators of genetic programming. The trees, and what is done to one of them, are DEAP's."""

import random
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
from deap import gp
from deap.tools import selection

from baselines.evolution.gp.language import ARITIES, CONTROLS, MAX_CONSTANT, SENSORS, Tree
from baselines.evolution.gp.program import Program
from baselines.evolution.gp.text import format_trees
from baselines.evolution.population import Specimen
from baselines.evolution.settings import SearchSettings
from baselines.hooks.hook import Hook
from gym_gridwar.compiled.records import Array

_MAX_HEIGHT = 17
_TOURNAMENT = 4
_PARSIMONY = 1.1  # Of two winners of tournaments, the smaller breeds with half of this chance.
_CONSTANT_SHARE = 0.3  # Of new leaves.
_LEAF_SHARE = 0.1  # Of the points of crossover.

_SET = gp.PrimitiveSet("tank", 0)
for _name, _arity in ARITIES.items():
    _SET.addPrimitive(print, _arity, _name)  # DEAP never calls it: our interpreter runs the trees.
for _name in SENSORS:
    _SET.addTerminal(_name, _name)
_NEW_CONSTANT = "new constant"
_SET.addTerminal(_NEW_CONSTANT, _NEW_CONSTANT)
_SET.terminals[object] += [_SET.mapping[_NEW_CONSTANT]] * round(
    len(SENSORS) * _CONSTANT_SHARE / (1 - _CONSTANT_SHARE) - 1
)
_MUTATIONS = (
    partial(gp.mutUniform, expr=partial(gp.genGrow, min_=0, max_=2), pset=_SET),
    partial(gp.mutNodeReplacement, pset=_SET),
    partial(gp.mutInsert, pset=_SET),
    gp.mutShrink,
)
_one_at_a_time = threading.Lock()


@contextmanager
def _chance_from(generator: np.random.Generator) -> Iterator[random.Random]:
    """DEAP draws from the `random` module, whose state is the caller's, so it gets one of ours."""
    own = random.Random(int(generator.integers(2**63)))
    with _one_at_a_time, patch.object(gp, "random", own), patch.object(selection, "random", own):
        yield own


class _Entrant:
    """What DEAP's tournament needs."""

    def __init__(self, index: int, specimen: Any) -> None:
        self.index, self.fitness = index, specimen.profile.fitness
        self._nodes: int = specimen.genome.nodes

    def __len__(self) -> int:
        return self._nodes


class ProgramOperators:
    """A child that would pass a limit of size is its parent again."""

    def __init__(self, settings: SearchSettings) -> None:
        self._settings = settings

    def read(self, text: str) -> Program:
        return Program(text)

    unpack = pack = read

    def from_hook(self, hook: Hook, value: Any) -> Program:
        try:
            program = Program(value)
        except ValueError as error:
            raise hook.error(f"it returned a wrong {error}") from None
        if program.nodes > (limit := self._settings.max_nodes):
            raise hook.error(
                f"it returned a program of {program.nodes} nodes; max_nodes is {limit}"
            )
        return program

    def create(self, count: int, generator: np.random.Generator) -> Sequence[Any]:
        """Ramped half and half."""
        programs = []
        with _chance_from(generator) as chance:
            for _ in range(count):
                trees: list[Tree] = []
                while len(trees) < len(CONTROLS):
                    tree = _plain(gp.genHalfAndHalf(_SET, 0, 3), chance)
                    room = self._settings.max_nodes - sum(map(len, trees))
                    trees += [tree] * (len(tree) + len(CONTROLS) - len(trees) - 1 <= room)
                programs.append(Program(format_trees(trees)))
        return programs

    def select(self, pool: list[Specimen], count: int, generator: np.random.Generator) -> Array:
        """Luke and Panait's double tournament, which holds bloat down."""
        entrants = [_Entrant(*each) for each in enumerate(pool)]
        with _chance_from(generator):
            chosen = selection.selDoubleTournament(entrants, count, _TOURNAMENT, _PARSIMONY, True)
        return np.array([each.index for each in chosen])

    def cross(self, parents: Sequence[Any], generator: np.random.Generator) -> Sequence[Any]:
        children, pairs = [*parents], len(parents) // 2
        with _chance_from(generator) as chance:
            for first in range(pairs):
                if chance.random() < self._settings.crossover_rate:
                    crossed = _crossed(parents[first], parents[first + pairs], chance)
                    for at, own in zip((first, first + pairs), crossed, strict=True):
                        children[at] = self._within_limits(own, parents[at])
        return children

    def mutate(self, children: Sequence[Any], generator: np.random.Generator) -> Sequence[Any]:
        rate, mutants = self._settings.mutation_rate, []
        with _chance_from(generator) as chance:
            for child in children:
                trees = [_mutated(t, chance) if chance.random() < rate else t for t in child._trees]
                mutants.append(self._within_limits(trees, child))
        return mutants

    def diversity(self, programs: Sequence[Any]) -> float:
        """The mean share of trees in which two of them differ."""
        counts = Counter(each for program in programs for each in enumerate(program._trees))
        pairs = len(programs) * (len(programs) - 1) * len(CONTROLS)
        return 1 - sum(count * (count - 1) for count in counts.values()) / pairs

    def _within_limits(self, trees: Sequence[Tree], parent: Program) -> Program:
        if tuple(trees) == parent._trees or sum(map(len, trees)) > self._settings.max_nodes:
            return parent
        if any(_deap(tree).height > _MAX_HEIGHT for tree in trees):
            return parent
        return Program(
            format_trees(trees)
        )  # By way of its text, as it would come from a checkpoint.


def _crossed(mother: Program, father: Program, chance: random.Random) -> list[Sequence[Tree]]:
    """Each control's trees stay or change places. Half of the time, two also swap a subtree."""
    pairs = [chance.sample(each, 2) for each in zip(mother._trees, father._trees, strict=True)]
    if chance.random() < 1 / 2:
        pair = chance.choice(pairs)
        crossed = gp.cxOnePointLeafBiased(*map(_deap, pair), _LEAF_SHARE)
        pair[:] = [_plain(tree, chance) for tree in crossed]
    return [*zip(*pairs, strict=True)]


def _mutated(tree: Tree, chance: random.Random) -> Tree:
    """Most of DEAP's mutations ruin a tank, so two in three are small steps."""
    constants = [at for at, node in enumerate(tree) if isinstance(node, float)]
    way = chance.random()
    if constants and way < 1 / 3:
        at = chance.choice(constants)
        nudged = chance.gauss(value := float(tree[at]), 0.1 + 0.2 * abs(value))
        return *tree[:at], round(min(max(nudged, -MAX_CONSTANT), MAX_CONSTANT), 2), *tree[at + 1 :]
    if way < 2 / 3:  # A weighted term is added to the root, or to any subtree.
        part = _deap(tree).searchSubtree(chance.randrange(len(tree)) * chance.randrange(2))
        term = "*", round(chance.gauss(0, 0.5), 2), *_plain(gp.genGrow(_SET, 0, 1), chance)
        return *tree[: part.start], "+", *tree[part], *term, *tree[part.stop :]
    (mutant,) = chance.choice(_MUTATIONS if len(tree) > 1 else _MUTATIONS[::2])(_deap(tree))
    return _plain(mutant, chance)


def _deap(tree: Tree) -> Any:
    return gp.PrimitiveTree(
        _SET.mapping[node] if isinstance(node, str) else gp.Terminal(node, False, object)
        for node in tree
    )


def _plain(tree: Any, chance: random.Random) -> Tree:
    nodes = (node.name if node.arity else node.value for node in tree)
    return tuple(round(chance.gauss(0, 1), 2) if node == _NEW_CONSTANT else node for node in nodes)
