"""Sparse features give what the same numbers give in a dense array, without ever being one."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import graphkit as gk
from graphkit.estimators import SpectralClustering


def topics(count=90, width=300, seed=0):
    """Each of three groups draws its words from its own sixty."""
    random = np.random.default_rng(seed)
    rows = np.arange(count).repeat(25)
    columns = random.integers(0, 60, len(rows)) + 60 * (rows % 3)
    return sparse.csr_array((random.random(len(rows)) + 0.5, (rows, columns)), (count, width))


def assert_same_graph(matrix, **options):
    found, expected = (gk.similarity_graph(each, 5, **options) for each in (matrix, matrix.toarray()))
    assert sparse.issparse(found.points.features)
    assert found.edge_count == expected.edge_count > 0
    np.testing.assert_allclose(found.adjacency.toarray(), expected.adjacency.toarray(), atol=1e-7)
    return found, expected


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"kind": "mutual"},
        {"kind": "full"},
        {"kind": "epsilon", "radius": 7},
        {"metric": "cosine"},
        {"standardize": True},
        {"pca": 4},
        {"pca": 40},
        {"pca": 4, "standardize": True, "metric": "cosine"},
    ],
    ids=str,
)
def test_the_graph_and_new_points_match_the_dense_ones(options):
    found, expected = assert_same_graph(topics(), **options)
    new = topics(6, seed=1)
    weights = expected.weights_from(new.toarray()).toarray()
    for graph, points in (found, new), (found, new.toarray()), (expected, new):
        np.testing.assert_allclose(graph.weights_from(points).toarray(), weights, atol=1e-7)


def test_copies_empty_rows_large_offsets_and_tall_matrices():
    assert_same_graph(sparse.vstack([topics(), topics()[:3], sparse.csr_array((2, 300))]).tocoo(), kind="full")
    assert_same_graph(sparse.csc_matrix(sparse.hstack([topics(), sparse.csr_array(np.full((90, 1), 1e9))])))
    assert_same_graph(topics() * 1e-200)
    assert_same_graph(topics(240, 180), pca=3)


def test_a_wide_matrix_is_never_dense():
    wide = topics(300, 100_000)
    gk.spectral_clustering(topics(), 3).to_pandas("groups")  # Loading the kernels is not measured.
    tracemalloc.start()
    result = gk.spectral_clustering(wide, 3)
    groups = result.to_pandas("groups")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300 * 100_000 * 8 / 5
    assert groups["size"].tolist() == [100] * 3
    assert len(set(zip(result.labels, np.arange(300) % 3, strict=True))) == 3


def test_methods_on_points_take_them():
    matrix = topics()
    found, expected = (gk.sync_clustering(each) for each in (matrix, matrix.toarray()))
    assert found.to_pandas("groups").equals(expected.to_pandas("groups"))
    model = SpectralClustering(3).fit(matrix)
    assert model.predict(topics(6, seed=1)).tolist() == model.labels_[:6].tolist()
    drawn, from_dense = (gk.plot(each).collections[0].get_offsets() for each in (found, expected))
    np.testing.assert_allclose(np.abs(drawn), np.abs(from_dense), atol=1e-6)


def test_what_cannot_stay_sparse_is_refused():
    with pytest.raises(gk.InvalidInput, match="1,000,000 features"):
        gk.sync_clustering(topics(width=10**6))
    with pytest.raises(gk.InvalidOption, match="Give pca"):
        gk.similarity_graph(topics(), standardize=True, metric="cosine")


def test_a_bad_entry_names_its_row():
    matrix = topics()
    matrix.data[matrix.indptr[7]] = np.nan
    with pytest.raises(gk.InvalidInput, match="Row 7 has nan"):
        gk.read_points(matrix)
