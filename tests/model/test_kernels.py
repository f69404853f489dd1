"""Sorting and merging records, against a dict."""

from collections import defaultdict

import numpy as np
import pytest

from graphkit.model import arc_keys
from graphkit.model.arc_keys import Records
from graphkit.model.arcs import Merging, merged_arcs
from graphkit.runtime import parallel
from graphkit.runtime.arrays import is_repeated, repeated

OPERATIONS = {"sum": sum, "max": max}
MERGINGS = [
    Merging(merge, is_oriented, reciprocal)
    for merge in OPERATIONS
    for is_oriented, reciprocal in [(True, None), (False, None), (True, "max"), (True, "sum")]
]


@pytest.fixture(params=["one range", "many ranges"])
def _ranges(request, monkeypatch):
    if request.param == "many ranges":
        monkeypatch.setattr(arc_keys, "_FEWEST_SPLIT_ARCS", 1)
        monkeypatch.setattr(arc_keys, "_RANGE_ARCS", 6)
        monkeypatch.setattr(arc_keys, "_BUCKET_BITS", 3)
        monkeypatch.setattr(parallel, "_CHUNK_WORK", 5)


def random_records(seed, node_count, keeps_loops):
    random = np.random.default_rng(seed)
    ends = random.integers(node_count, size=(2, random.integers(40)), dtype=np.int32)
    if seed % 4 == 1:
        ends = ends[:, np.lexsort(ends[::-1])]
    size = ends.shape[1]
    weights = [np.ones(size), random.integers(1, 9, size).astype(float), random.random(size)][seed % 3]
    is_kept = (random.random(size) < 0.9) & (keeps_loops | (ends[0] != ends[1]))
    if seed % 4 == 2:
        ends, weights, is_kept = np.hstack([ends, ends[::-1]]), np.tile(weights, 2), np.tile(is_kept, 2)
    if seed % 8 == 2:  # These are a symmetric matrix's entries in order.
        order = np.unique(ends[0] * node_count + ends[1], return_index=True)[1]
        ends, is_kept = ends[:, order], keeps_loops | (ends[0] != ends[1])[order]
        weights = ends.sum(axis=0) + 0.5 + (seed == 10) * ends[0]
    return Records(*ends, weights if seed % 3 else repeated(1.0, len(weights)), is_kept)


@pytest.mark.usefixtures("_ranges")
@pytest.mark.parametrize("merging", MERGINGS)
def test_records_merge_as_in_a_dict(merging):
    for seed in range(24):
        node_count = 5 if seed < 12 else 19
        records = random_records(seed, node_count, keeps_loops=merging.reciprocal is None)
        found = defaultdict(list)
        for source, target, weight, is_kept in zip(*(column.tolist() for column in records), strict=True):
            for arc in {(source, target), (source, target) if merging.is_oriented else (target, source)}:
                if is_kept:
                    found[arc].append(weight)
        truth = arcs_alone = {arc: OPERATIONS[merging.parallel](weights) for arc, weights in found.items()}
        if merging.reciprocal:
            both = [*found, *(arc[::-1] for arc in found)]
            merge = OPERATIONS[merging.reciprocal]
            truth = {arc: merge([arcs_alone.get(arc, 0), arcs_alone.get(arc[::-1], 0)]) for arc in both}

        arcs = merged_arcs(records, node_count, merging)
        tails = np.arange(node_count).repeat(np.diff(arcs.indptr))
        assert list(zip(tails, arcs.indices, strict=True)) == sorted(truth)
        assert arcs.weights == pytest.approx([truth[arc] for arc in sorted(truth)])
        assert is_repeated(arcs.weights) == (set(truth.values()) == {1})
        repeats = [arc for arc in sorted(found) for _ in found[arc] if found[arc][1:]]
        assert list(zip(*arcs.repeats, strict=True)) == repeats
        assert arcs.distinct == len(found) * (2 if merging.reciprocal else 1)
        assert arcs.is_symmetric == (truth == pytest.approx(arcs_alone))
        assert not np.shares_memory(arcs.weights, records.weights)
        backwards = Records(*(column[::-1] for column in records[:3]), records.is_kept[::-1].copy())
        assert np.array_equal(merged_arcs(backwards, node_count, merging).weights, arcs.weights)
