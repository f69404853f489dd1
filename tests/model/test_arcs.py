"""Building the rows of large graphs."""

import numpy as np
import pytest
from scipy.sparse import coo_array

from graphkit.model.arc_keys import Records
from graphkit.model.arcs import Merging, merged_arcs
from graphkit.runtime.threads import Workers


@pytest.mark.parametrize("count", [2**16 - 1, 2**16, 2**17])
def test_keys_and_places_that_fill_or_pass_64_bits(count):
    node_count = 2**22 + 1
    sources = np.random.default_rng(0).choice(node_count - 1, count, replace=False).astype(np.int32)
    weights = sources + 0.5
    records = Records(sources, np.full(count, node_count - 1, np.int32), weights, np.ones(count, bool))
    arcs = merged_arcs(records, node_count, Merging("sum", is_oriented=False))
    assert np.array_equal(arcs.indices[count:], np.sort(sources))
    assert np.array_equal(arcs.weights, np.tile(np.sort(weights), 2))


@pytest.mark.parametrize("threads", [1, 2, 3, 16, 64])
def test_skewed_records_give_scipys_rows_on_any_number_of_threads(threads):
    random = np.random.default_rng(0)
    sources, targets = (50_000 * random.random((2, 400_000)) ** 4).astype(np.int32)
    weights = random.integers(1, 9, len(sources)).astype(float)
    is_kept = sources != targets
    matrix = coo_array((weights[is_kept], (sources[is_kept], targets[is_kept])), shape=(50_000, 50_000)).tocsr()
    truth = matrix.maximum(matrix.T)
    with Workers(threads):
        arcs = merged_arcs(Records(sources, targets, weights, is_kept), 50_000, Merging("sum", reciprocal="max"))
    assert np.array_equal(arcs.indptr, truth.indptr)
    assert np.array_equal(arcs.indices, truth.indices)
    assert np.array_equal(arcs.weights, truth.data)
