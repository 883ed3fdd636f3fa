import numpy as np

from gym_gridwar.compiled.rng import STREAM, random_bits


def test_the_stream_is_splitmix64():
    stream = np.zeros(1, STREAM)[0]
    with np.errstate(over="ignore"):
        first = [int(random_bits(stream)) for _ in range(2)]
    assert first == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]  # The published start for seed 0.
