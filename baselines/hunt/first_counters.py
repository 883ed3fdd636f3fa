"""`counter_from(policy_generator(seed))` for many seeds at once.

NumPy takes as long over one seed as a batch of escapes takes over a whole episode. It promises
that SeedSequence and PCG64 never change, and a test holds these figures to its own.
"""

import numpy as np

from gym_gridwar.compiled.jit import gil_kernel, inline
from gym_gridwar.compiled.records import Array

Word = np.uint64
Wide = tuple[Word, Word]  # 128 bits, the high word first.

_ONE, _16, _32, _58, _63, _LOW = map(Word, (1, 16, 32, 58, 63, 2**32 - 1))
_POOL, _SPAWN_KEY = 4, _ONE
_KEPT, _TAKEN = Word(0xCA01F9DD), Word(0x4973F715)
_MULTIPLIER = Word(0x2360ED051FC65DA4), Word(0x4385DF649FCCF645)


def _keys(first: int, factor: int, count: int) -> Array:
    return np.array([first * factor**power % 2**32 for power in range(count + 1)], Word)


_KEYS_IN = _keys(0x43B0D7E5, 0x931E8875, _POOL * (_POOL + 1))
_KEYS_OUT = _keys(0x8B51F9DD, 0x58F38DED, 2 * _POOL)


def first_counters(seeds: list[int]) -> Array:
    counters = np.array(seeds, Word)
    _convert(counters, np.empty(_POOL, Word))
    return counters


@gil_kernel
def _convert(seeds: Array, pool: Array) -> None:
    for row in range(len(seeds)):
        _fill(pool, seeds[row])
        start, high, low = (_word(pool, 0), _word(pool, 1)), _word(pool, 2), _word(pool, 3)
        increment = high << _ONE | low >> _63, low << _ONE | _ONE
        high, low = _next(_next(_sum(start, increment), increment), increment)
        folded, turn = high ^ low, high >> _58
        seeds[row] = folded >> turn | folded << (~turn + _ONE & _63)


@inline
def _fill(pool: Array, seed: Word) -> None:
    """Each of the pool's 32-bit values is stirred into the others, and last the spawn key."""
    pool[0], pool[1], pool[2], pool[3] = seed & _LOW, seed >> _32, 0, 0
    for place in range(_POOL):
        pool[place] = _hashed(pool[place], _KEYS_IN, place)
    key = _POOL
    for source in range(_POOL + 1):
        for place in range(_POOL):
            if place != source:
                taken = _hashed(pool[source] if source < _POOL else _SPAWN_KEY, _KEYS_IN, key)
                pool[place], key = _folded(_KEPT * pool[place] - _TAKEN * taken), key + 1


@inline
def _word(pool: Array, index: int) -> Word:
    low, high = 2 * index, 2 * index + 1
    upper = _hashed(pool[high % _POOL], _KEYS_OUT, high)
    return upper << _32 | _hashed(pool[low % _POOL], _KEYS_OUT, low)


@inline
def _hashed(value: Word, keys: Array, key: int) -> Word:
    return _folded((value ^ keys[key]) * keys[key + 1])


@inline
def _folded(value: Word) -> Word:
    return (value & _LOW) ^ (value & _LOW) >> _16


@inline
def _next(state: Wide, increment: Wide) -> Wide:
    (high, low), (by_high, by_low) = state, _MULTIPLIER
    return _sum((high * by_low + low * by_high + _overflow(low, by_low), low * by_low), increment)


@inline
def _sum(first: Wide, second: Wide) -> Wide:
    low = first[1] + second[1]
    return first[0] + second[0] + Word(low < first[1]), low


@inline
def _overflow(first: Word, second: Word) -> Word:
    """The high word of their product."""
    middle = (first >> _32) * (second & _LOW) + ((first & _LOW) * (second & _LOW) >> _32)
    other = (first & _LOW) * (second >> _32) + (middle & _LOW)
    return (first >> _32) * (second >> _32) + (middle >> _32) + (other >> _32)
