"""Sorting and merging records, against a dict."""

from collections import defaultdict

import numpy as np
import pytest

from graphkit.model.arcs import merged_arcs


@pytest.mark.parametrize("seed", range(48))
def test_records_merge_as_in_a_dict(seed):
    random, merge, oriented = np.random.default_rng(seed), ["sum", "max"][seed % 2], seed % 4 < 2
    ends = random.integers(5, size=(2, random.integers(40)), dtype=np.int32)
    if seed % 8 < 4:
        ends = ends[:, np.lexsort(ends[::-1])]
    size = ends.shape[1]
    weights = [np.ones(size), random.integers(1, 9, size).astype(float), random.random(size)][seed % 3]
    truth = defaultdict(list)
    for source, target, weight in zip(*ends.tolist(), weights, strict=True):
        for arc in {(source, target), (source, target) if oriented else (target, source)}:
            truth[arc].append(weight)

    arcs, repeated, distinct = merged_arcs(*ends, weights, 5, merge, oriented)
    found = arcs.matrix().tocoo()
    assert list(zip(found.row, found.col, strict=True)) == sorted(truth)
    assert found.data == pytest.approx([(sum if merge == "sum" else max)(truth[arc]) for arc in sorted(truth)])
    assert list(zip(*repeated, strict=True)) == [arc for arc in sorted(truth) for _ in truth[arc] if truth[arc][1:]]
    assert distinct == sum(oriented or source <= target for source, target in truth)
    assert not np.shares_memory(arcs.weights, weights)
    assert np.array_equal(merged_arcs(*ends[:, ::-1], weights[::-1], 5, merge, oriented)[0].weights, arcs.weights)


@pytest.mark.parametrize("count", [2**17 - 1, 2**18 - 1, 2**18])
def test_keys_and_record_numbers_that_fill_or_pass_64_bits(count):
    node_count, random = 2**22 + 1, np.random.default_rng(0)
    sources = random.choice(node_count - 1, count, replace=False).astype(np.int32)
    targets, weights = np.full(count, node_count - 1, np.int32), sources + 0.5
    arcs = merged_arcs(sources, targets, weights, node_count, "sum", False)[0]
    assert np.array_equal(arcs.indices[count:], np.sort(sources))
    assert np.array_equal(arcs.weights, np.tile(np.sort(weights), 2))
