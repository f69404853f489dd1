import numpy as np
import pytest

import graphkit as gk
from graphkit.sparse.csr import Csr, as_csr, as_matrix


@pytest.mark.parametrize("dtype", [np.int16, np.int32, np.uint32, np.int64, np.uint64, ">i4"])
def test_indices_of_any_width_keep_their_values(dtype):
    graph = as_csr(np.array([0, 1, 2], dtype), np.array([1, 0], dtype), np.array([2.0, 3.0]))
    assert as_matrix(graph).toarray().tolist() == [[0, 2], [3, 0]]


@pytest.mark.parametrize("index", [-1, 2**31, 2**32])
def test_an_index_that_does_not_fit_is_refused(index):
    with pytest.raises(gk.InvalidInput, match="must lie from 0"):
        as_csr(np.array([0, 1]), np.array([index]), np.ones(1))


@pytest.mark.parametrize(
    ("indptr", "indices", "invariant"),
    [
        ([0, 1], [0], "a weight for each"),
        ([0, 3], [0, 0], "end within"),
        ([0, 2, 1], [0, 0], "never falls"),
        ([0, 1, 2], [0, 2**32 - 1], "no negative"),
    ],
)
def test_a_broken_structure_is_named(indptr, indices, invariant):
    with pytest.raises(AssertionError, match=invariant):
        Csr(np.array(indptr, np.uint32), np.array(indices, np.uint32), np.ones(2)).validate()
