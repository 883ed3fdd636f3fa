"""Nearest-neighbour statistics: where past waves like this one met their target.

A table of cases has a column for each wave, and is a ring buffer. Its rows are the features, and
then the first and the last fine bin of the wave's outcome. Every case counts, with a weight that
falls steeply with its distance, so the search needs no tree and runs on vector instructions.
"""

from typing import Annotated, Protocol

import numpy as np

from gym_gridwar.compiled.hints import unsigned
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.records import Array
from gym_gridwar.tanks.combat.intersection import FINE_BINS, Span
from gym_gridwar.tanks.combat.situations import FEATURES

ROWS = FEATURES + 2
_FIRST_BIN, _LAST_BIN = FEATURES, FEATURES + 1
# A metric has a weight for each feature, one for the root of a case's age, and a blur from 0 to 1.
METRIC_SIZE = FEATURES + 2
AGE, _BLUR = FEATURES, FEATURES + 1
_BLOCK = 256  # A table's capacity is a power of two, and at least this.


class Workspace(Protocol):
    distances: Annotated[Array, (np.float32, _BLOCK)]
    votes: Annotated[Array, (np.float64, FINE_BINS + 1)]


@inline
def add_case(table: Array, count: int, features: Array, span: Span) -> int:
    """Store a case in a table that has received `count` cases, and return the new count."""
    column = count % table.shape[1]
    for row in range(FEATURES):
        table[row, column] = features[row]
    table[_FIRST_BIN, column], table[_LAST_BIN, column] = int(span[0]), int(span[1])
    return count + 1


@noinline
def add_estimate(
    density: Array,
    mass: float,
    table: Array,
    count: int,
    features: Array,
    metric: Array,
    workspace: Workspace,
) -> None:
    """Spread `mass` over the bins of `density`, as the cases that are near `features` vote."""
    votes, distances, capacity = workspace.votes, workspace.distances, table.shape[1]
    for index in range(FINE_BINS + 1):
        votes[index] = 0.0
    for start in range(0, min(count, capacity), _BLOCK):
        for case in range(_BLOCK):
            age = np.float32(np.int32((count - 1 - start - case) & (capacity - 1)))
            distances[case] = np.float32(1) + metric[AGE] * np.sqrt(age)
        for row in range(FEATURES):
            weight, value = metric[row] * np.float32(1 / 255), np.float32(features[row])
            for case in range(_BLOCK):
                offset = np.float32(table[row, unsigned(start + case)]) - value
                distances[case] += weight * abs(offset)
        for case in range(_BLOCK):
            square = distances[case] * distances[case]
            distances[case] = np.float32(1) / ((square * square) * (square * square))
        # A case votes for a range of bins. These are the differences between neighbouring bins.
        for case in range(min(_BLOCK, count - start)):
            column, vote = unsigned(start + case), distances[unsigned(case)]
            votes[table[_FIRST_BIN, column]] += vote
            votes[table[_LAST_BIN, column] + unsigned(1)] -= vote
    for index in range(1, FINE_BINS):
        votes[index] += votes[index - 1]
    add_votes(density, mass, votes, metric[_BLUR])


@noinline
def add_votes(density: Array, mass: float, votes: Array, blur: float) -> None:
    """Blur `votes` with an exponential kernel, and add them to `density` with a sum of `mass`."""
    for index in range(1, FINE_BINS):
        votes[index] += blur * votes[index - 1]
    total = votes[FINE_BINS - 1] = votes[FINE_BINS - 1] / (1 - blur * blur)
    for index in range(FINE_BINS - 2, -1, -1):
        votes[index] += blur * votes[index + 1]
        total += votes[index]
    for index in range(FINE_BINS if total > 0 else 0):
        density[index] += votes[index] * (mass / total)
