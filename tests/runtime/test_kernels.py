"""The random numbers against SplitMix64 in Python's own integers, and the parallel primitives against NumPy."""

import itertools

import numpy as np
import pytest

from graphkit.runtime import parallel, primitives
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


@pytest.fixture(params=[8, 10**6], ids=["many chunks", "one chunk"])
def keys(request, monkeypatch):
    """Keys of which some are common and many are unused."""
    monkeypatch.setattr(parallel, "_CHUNK_WORK", request.param)
    return (np.random.default_rng(0).random(200) ** 4 * 3_000).astype(np.int32)


def test_prefix_sum(keys):
    counts = keys.astype(np.uint32)
    primitives.prefix_sum(counts)
    assert counts.tolist() == [0, *itertools.accumulate(keys[:-1].tolist())]


def test_gather(keys):
    assert np.array_equal(primitives.gather(keys, keys % 200), keys[keys % 200])


def test_add_by_key(keys):
    amounts = np.arange(200) - 50
    assert np.array_equal(primitives.add_by_key(keys, amounts, 3_000), np.bincount(keys, amounts, 3_000))
    assert np.array_equal(primitives.add_by_key(keys, np.array([2]), 3_000), 2 * np.bincount(keys, minlength=3_000))


@pytest.mark.parametrize("key_count", [1, 5, 512, 2_048, 3_000])
def test_bucket_sort(keys, key_count):
    keys %= key_count
    starts, items = primitives.bucket_sort(keys, key_count)
    assert np.array_equal(items, np.argsort(keys, kind="stable"))
    assert np.array_equal(starts, np.sort(keys).searchsorted(np.arange(key_count + 1)))


def test_row_chunks_cover_the_rows_with_even_work():
    lengths = np.array([0, 0, 900, *[3] * 200, 0])
    starts = 7 + np.concatenate([[0], lengths.cumsum()]).astype(np.uint32)
    spans = parallel.row_chunks(starts, chunk_work=100).spans
    assert [row for first, stop in spans for row in range(first, stop)] == list(range(len(lengths)))
    assert all(15 <= stop - first <= 25 for first, stop in spans[2:])
