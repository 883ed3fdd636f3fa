"""A SplitMix64 random generator that lives in a record, so that a copy of the state includes it."""

from typing import Protocol

import numpy as np

from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.records import Array, UInt64, record_dtype

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIXER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIXER = np.uint64(0x94D049BB133111EB)


class Stream(Protocol):
    counter: UInt64


STREAM = record_dtype(Stream)


def counter_from(generator: np.random.Generator) -> int:
    """Return a starting counter for a stream that is seeded from `generator`."""
    return int(generator.bit_generator.random_raw())


def new_streams(seed: int | np.random.Generator | None) -> Array:
    """Return an array of one seeded stream, to pass to a kernel."""
    streams = np.zeros(1, STREAM)
    streams["counter"] = counter_from(np.random.default_rng(seed))
    return streams


@inline
def random_bits(stream: Stream) -> np.uint64:
    stream.counter = after(stream.counter, 1)
    return bits_at(stream.counter)


@inline
def after(counter: np.uint64, draws: int) -> np.uint64:
    """Return the value that `counter` has after `draws` more samples."""
    return counter + np.uint64(draws) * _INCREMENT


@inline
def bits_at(counter: np.uint64) -> np.uint64:
    """Return the random bits that leave a stream at `counter`."""
    bits = (counter ^ (counter >> np.uint64(30))) * _FIRST_MIXER
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MIXER
    return bits ^ (bits >> np.uint64(31))


@inline
def uniform(stream: Stream) -> float:
    """Return a uniform sample from [0, 1), using a `stream` such as `me.stream`."""
    stream.counter = after(stream.counter, 1)
    return uniform_at(stream.counter)


@inline
def uniform_at(counter: np.uint64) -> float:
    """Return the uniform sample that leaves a stream at `counter`."""
    return float(np.int64(bits_at(counter) >> np.uint64(11))) * 2.0**-53


@inline
def below(stream: Stream, bound: int) -> int:
    """Return a uniform integer from 0 to `bound - 1`."""
    return int(uniform(stream) * bound)
