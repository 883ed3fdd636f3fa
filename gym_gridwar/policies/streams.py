"""Draws random numbers for a batch in which each row has a stream of its own."""

from gym_gridwar.compiled.jit import kernel
from gym_gridwar.compiled.records import Array
from gym_gridwar.compiled.rng import after, uniform_at


@kernel
def fill_uniforms(counters: Array, rows: Array, uniforms: Array) -> None:
    """Fill each line of `uniforms` from the stream of its row, and advance that row's counter."""
    for line, row in enumerate(rows):
        for column in range(uniforms.shape[1]):
            counters[row] = after(counters[row], 1)
            uniforms[line, column] = uniform_at(counters[row])
