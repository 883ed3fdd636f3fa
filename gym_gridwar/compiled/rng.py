"""A random stream that lives in a record (SplitMix64), so that a copy of the state includes it."""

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
    """Where a stream that descends from `generator` starts."""
    return int(generator.bit_generator.random_raw())


def new_streams(seed: int | np.random.Generator | None) -> Array:
    """An array of one stream, for a kernel."""
    streams = np.zeros(1, STREAM)
    streams["counter"] = counter_from(np.random.default_rng(seed))
    return streams


@inline
def random_bits(stream: Stream) -> np.uint64:
    stream.counter = after(stream.counter, 1)
    return _mixed(stream.counter)


@inline
def after(counter: np.uint64, draws: int) -> np.uint64:
    """Where a stream is after so many more draws."""
    return counter + np.uint64(draws) * _INCREMENT


@inline
def _mixed(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MIXER
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MIXER
    return bits ^ (bits >> np.uint64(31))


@inline
def uniform(stream: Stream) -> float:
    """A draw from [0, 1), out of a `stream` such as `me.stream`."""
    stream.counter = after(stream.counter, 1)
    return uniform_at(stream.counter)


@inline
def uniform_at(counter: np.uint64) -> float:
    """The draw that has brought a stream to `counter`."""
    return float(np.int64(_mixed(counter) >> np.uint64(11))) * 2.0**-53


@inline
def below(stream: Stream, bound: int) -> int:
    """A draw from 0 to `bound - 1`."""
    return int(uniform(stream) * bound)
