"""The operators of genetic programming, against the rules in docs/guides/evolution.md."""

from collections import Counter

import numpy as np
import pytest

from baselines import Profile, Program, SearchSettings
from baselines.evolution.gp import trees
from baselines.evolution.gp.language import ARITIES, CONTROLS, MAX_CONSTANT, SENSORS
from baselines.evolution.operators import ProgramOperators
from baselines.evolution.population import Specimen

TREE = "+", "abs", "clock", "*", "way", 2.0  # abs(clock) + way * 2.0


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def program(*expressions):
    lines = (f"{name} = {text}" for name, text in zip(CONTROLS, expressions, strict=True))
    return Program("\n".join(["format = 1", *lines]))


def leaf_depths(tree):
    """Return the depth of each leaf. It fails unless `tree` is exactly one whole tree."""
    pending, depths = [0], []
    for node in tree:
        depth = pending.pop()
        if node in ARITIES:
            pending += [depth + 1] * ARITIES[node]
        else:
            assert node in SENSORS or type(node) is float
            depths.append(depth)
    assert not pending
    return depths


def shape(tree):
    return [ARITIES.get(node, 0) for node in tree]


def test_a_full_tree_has_all_its_leaves_on_one_of_four_levels(rng):
    levels = Counter(
        frozenset(leaf_depths(trees.random_tree(3, rng, full=True))) for _ in range(2000)
    )
    assert levels == {frozenset([depth]): pytest.approx(500, rel=0.15) for depth in range(4)}


def test_first_programs_mix_full_and_grown_trees_and_three_leaves_in_ten_are_constants(rng):
    programs = ProgramOperators(SearchSettings(max_nodes=500)).create(300, rng)
    first_trees = [tree for individual in programs for tree in individual.trees]
    depths = [leaf_depths(tree) for tree in first_trees]
    assert [*map(trees.height, first_trees)] == [*map(max, depths)]
    assert max(map(max, depths)) == 3 and any(len({*levels}) > 1 for levels in depths)
    constants = sum(len(individual.constants) for individual in programs)
    assert constants / sum(map(len, depths)) == pytest.approx(0.3, abs=0.02)


def test_crossover_swaps_two_subtrees_and_one_point_in_ten_is_a_leaf(rng):
    other = "min", "sign", "energy", "memory"
    children = Counter(trees.swap_subtrees(TREE, other, rng) for _ in range(4000))
    assert len(children) == 5 * 3  # Any node but a root can be a crossover point.
    assert all(Counter(first + second) == Counter(TREE + other) for first, second in children)
    example = ("+", "sign", "energy", "*", "way", 2.0), ("min", "abs", "clock", "memory")
    assert children[example] / 4000 == pytest.approx(0.9 / 2 * 0.9, abs=0.025)
    assert trees.swap_subtrees(TREE, ("way",), rng) == (TREE, ("way",))


def test_a_nudge_moves_one_constant_a_little_and_keeps_it_in_range(rng):
    mutants = [trees.nudge_constant(TREE, rng) for _ in range(2000)]
    assert {mutant[:-1] for mutant in mutants} == {TREE[:-1]}
    values = [mutant[-1] for mutant in mutants]
    assert (np.mean(values), np.std(values)) == pytest.approx((2, 0.5), abs=0.03)
    assert max(trees.nudge_constant((MAX_CONSTANT,), rng) for _ in range(20)) == (MAX_CONSTANT,)


def test_a_term_is_added_to_the_root_or_half_of_the_time_to_any_subtree(rng):
    mutants = [trees.add_term(TREE, rng) for _ in range(2000)]
    at_root = [mutant for mutant in mutants if mutant[:8] == ("+", *TREE, "*")]
    assert len(at_root) / 2000 == pytest.approx(1 / 2 + 1 / 2 / len(TREE), abs=0.03)
    assert all(type(mutant[8]) is float and max(leaf_depths(mutant[9:])) <= 1 for mutant in at_root)


def test_replacing_a_node_keeps_the_shape(rng):
    changes = set()
    for _ in range(300):
        mutant = trees.replace_node(TREE, rng)
        assert shape(mutant) == shape(TREE)
        changes.add(tuple(index for index, node in enumerate(TREE) if mutant[index] != node))
    assert changes == {(), *((index,) for index in range(len(TREE)))}


def test_inserting_a_node_keeps_the_old_subtree_as_any_one_argument(rng):
    mutants = [trees.insert_node((123.0,), rng) for _ in range(1000)]
    assert {(mutant[0], mutant.index(123.0)) for mutant in mutants} == {
        (name, 1 + position) for name, arity in ARITIES.items() for position in range(arity)
    }


def test_dropping_a_node_leaves_one_of_its_arguments(rng):
    assert {trees.drop_node(TREE, rng) for _ in range(200)} == {
        ("abs", "clock"),
        ("*", "way", 2.0),
        ("+", "clock", "*", "way", 2.0),
        ("+", "abs", "clock", "way"),
        ("+", "abs", "clock", 2.0),
    }


def test_a_new_subtree_has_at_most_two_levels_below_its_root(rng):
    heights = {max(leaf_depths(trees.replace_subtree(("way",), rng))) for _ in range(300)}
    assert heights == {0, 1, 2}


def test_any_chain_of_mutations_gives_whole_trees_and_one_in_three_is_a_nudge(rng):
    for _ in range(50):
        tree = ("way",)
        for _ in range(20):
            tree = trees.mutate_tree(tree, rng)
            assert trees.height(tree) == max(leaf_depths(tree))
    mutants = [trees.mutate_tree((1000.0,), rng) for _ in range(3000)]
    nudges = sum(type(mutant[0]) is float and mutant[0] > 100 for mutant in mutants)
    assert nudges / 3000 == pytest.approx(1 / 3, abs=0.03)


def test_the_fittest_of_four_wins_a_tournament(rng):
    pool = [Specimen(program(*[rank] * 5), Profile(1, 0, rank, *[0] * 5)) for rank in range(2)]
    parents = ProgramOperators(SearchSettings()).select(pool, 10_000, False, rng)
    assert parents.count(pool[0].genome) / 10_000 == pytest.approx(1 / 2**4, abs=0.01)


def test_each_control_comes_from_either_parent_at_the_crossover_rate(rng):
    parents = [program(*[0] * 5)] * 1000 + [program(*[1] * 5)] * 1000
    children = ProgramOperators(SearchSettings(crossover_rate=0.6)).cross(parents, rng)
    daughters, sons = np.array([child.constants for child in children]).reshape(2, 1000, 5)
    assert (daughters + sons == 1).all()
    assert daughters.mean(axis=0) == pytest.approx([0.6 / 2] * 5, abs=0.05)


def test_no_child_has_more_than_17_levels_below_a_root(rng):
    tallest = program(*["abs(" * 17 + "way" + ")" * 17] * 5)
    operators = ProgramOperators(SearchSettings(mutation_rate=0.3, crossover_rate=1, max_nodes=500))
    children = operators.mutate(operators.cross([tallest] * 200, rng), rng)
    assert max(max(leaf_depths(tree)) for child in children for tree in child.trees) == 17
    assert 0 < children.count(tallest) < 200
