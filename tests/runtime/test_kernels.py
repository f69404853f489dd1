"""The random number generator, against SplitMix64 in Python's own integers."""

import pytest

from graphkit.runtime.jit import kernel
from graphkit.runtime.rng import uniform


@kernel
def draw(seed: int, counter: int) -> float:
    return uniform(seed, counter)


def split_mix(seed, counter):
    bits = (seed + counter * 0x9E3779B97F4A7C15) % 2**64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
    return bits ^ bits >> 31


@pytest.mark.parametrize("seed", [0, 1234567, 2**62 - 1])
def test_uniform_has_the_leading_bits_of_split_mix(seed):
    """It leaves out the last mixing step, which changes none of the first 31 bits."""
    for counter in (0, 1, 2, 2**40):
        assert int(draw(seed, counter) * 2**31) == split_mix(seed, counter) >> 33
