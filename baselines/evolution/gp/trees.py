"""Random trees, subtree crossover and mutation. A tree is a tuple of its nodes in prefix order."""

from collections.abc import Sequence
from typing import TypeVar

from numpy.random import Generator

from baselines.evolution.gp.language import ARITIES, MAX_CONSTANT, SENSORS, Node, Tree

T = TypeVar("T")
_CONSTANT_SHARE = 0.3  # The share of new leaves that are constants.
_EARLY_LEAF_SHARE = 2 / 3  # The probability that a branch ends early, in a tree that is not full.
_LEAF_CROSSOVER_SHARE = 0.1  # The share of crossover points that are leaves.


def random_tree(max_height: int, rng: Generator, *, full: bool = False) -> Tree:
    """Grow a tree to a height of 0 to `max_height`. Branches may end early unless it is `full`."""

    def grow(levels: int) -> Tree:
        if levels == 0 or (not full and rng.random() < _EARLY_LEAF_SHARE):
            return (_random_leaf(rng),)
        function = _choose([*ARITIES], rng)
        return function, *(node for _ in range(ARITIES[function]) for node in grow(levels - 1))

    return grow(int(rng.integers(max_height + 1)))


def height(tree: Tree) -> int:
    """Return the number of levels below the root."""
    heights: list[int] = []  # A stack of the finished subtrees.
    for node in reversed(tree):
        arguments = [heights.pop() for _ in range(ARITIES.get(node, 0))]
        heights.append(max(arguments, default=-1) + 1)
    return heights[0]


def swap_subtrees(first: Tree, second: Tree, rng: Generator) -> tuple[Tree, Tree]:
    """Exchange a subtree from below each root. A tree of one node has none, so nothing changes."""
    if len(first) == 1 or len(second) == 1:
        return first, second
    in_first, in_second = _crossover_point(first, rng), _crossover_point(second, rng)
    return (
        _replace(first, in_first, _subtree(second, in_second)),
        _replace(second, in_second, _subtree(first, in_first)),
    )


def mutate_tree(tree: Tree, rng: Generator) -> Tree:
    """Apply one mutation. Most structural changes ruin a tank, so two in three are small steps."""
    sample = rng.random()
    if sample < 1 / 3 and any(isinstance(node, float) for node in tree):
        return nudge_constant(tree, rng)
    if sample < 2 / 3:
        return add_term(tree, rng)
    if len(tree) == 1:
        return _choose([replace_subtree, insert_node], rng)(tree, rng)
    return _choose([replace_subtree, insert_node, replace_node, drop_node], rng)(tree, rng)


def nudge_constant(tree: Tree, rng: Generator) -> Tree:
    constants = [(index, node) for index, node in enumerate(tree) if isinstance(node, float)]
    index, value = _choose(constants, rng)
    value = rng.normal(value, 0.1 + 0.2 * abs(value))
    return _replace(tree, index, (round(min(max(value, -MAX_CONSTANT), MAX_CONSTANT), 2),))


def add_term(tree: Tree, rng: Generator) -> Tree:
    """Add a small weighted term to the root, or half of the time to any subtree."""
    index = 0 if rng.random() < 1 / 2 else _choose(range(len(tree)), rng)
    term = "*", round(rng.normal(0, 0.5), 2), *random_tree(1, rng)
    return _replace(tree, index, ("+", *_subtree(tree, index), *term))


def replace_subtree(tree: Tree, rng: Generator) -> Tree:
    return _replace(tree, _choose(range(len(tree)), rng), random_tree(2, rng))


def replace_node(tree: Tree, rng: Generator) -> Tree:
    """Replace one node by a node that takes the same number of arguments."""
    index = _choose(range(len(tree)), rng)
    functions = [name for name, arity in ARITIES.items() if arity == ARITIES.get(tree[index])]
    node = _choose(functions, rng) if functions else _random_leaf(rng)
    return *tree[:index], node, *tree[index + 1 :]


def insert_node(tree: Tree, rng: Generator) -> Tree:
    """Make a subtree one argument of a new function, whose other arguments are new leaves."""
    index, function = _choose(range(len(tree)), rng), _choose([*ARITIES], rng)
    leaves = [_random_leaf(rng) for _ in range(ARITIES[function] - 1)]
    position = rng.integers(ARITIES[function])
    branch = function, *leaves[:position], *_subtree(tree, index), *leaves[position:]
    return _replace(tree, index, branch)


def drop_node(tree: Tree, rng: Generator) -> Tree:
    """Replace a function by one of its arguments."""
    index = _choose([index for index, node in enumerate(tree) if node in ARITIES], rng)
    argument = index + 1
    for _ in range(rng.integers(ARITIES[tree[index]])):
        argument += len(_subtree(tree, argument))
    return _replace(tree, index, _subtree(tree, argument))


def _crossover_point(tree: Tree, rng: Generator) -> int:
    leaves = [index for index in range(1, len(tree)) if tree[index] not in ARITIES]
    functions = [index for index in range(1, len(tree)) if tree[index] in ARITIES]
    use_leaf = not functions or rng.random() < _LEAF_CROSSOVER_SHARE
    return _choose(leaves if use_leaf else functions, rng)


def _subtree(tree: Tree, start: int) -> Tree:
    stop, open_arguments = start, 1
    while open_arguments:
        open_arguments += ARITIES.get(tree[stop], 0) - 1
        stop += 1
    return tree[start:stop]


def _replace(tree: Tree, start: int, subtree: Tree) -> Tree:
    return tree[:start] + subtree + tree[start + len(_subtree(tree, start)) :]


def _random_leaf(rng: Generator) -> Node:
    return round(rng.normal(), 2) if rng.random() < _CONSTANT_SHARE else _choose(SENSORS, rng)


def _choose(choices: Sequence[T], rng: Generator) -> T:
    return choices[int(rng.integers(len(choices)))]
