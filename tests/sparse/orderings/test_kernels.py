"""Renumbering and the orders of nodes, against SciPy."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components, shortest_path

from graphkit.runtime import parallel
from graphkit.runtime.threads import Workers
from graphkit.sparse import orderings, regions
from graphkit.sparse.csr import as_csr, as_matrix
from graphkit.sparse.renumbering import renumber


@pytest.fixture(autouse=True)
def small_graphs_count_as_large(monkeypatch):
    monkeypatch.setattr(parallel, "_CHUNK_WORK", 32)
    monkeypatch.setattr(parallel, "_THREAD_WORK", 1)
    monkeypatch.setattr(orderings, "_FITS_IN_CACHE", 10)
    monkeypatch.setattr(regions, "_REGION_NODES", 30)


def rows_of(matrix):
    matrix = sparse.csr_array(matrix)
    return as_csr(matrix.indptr, matrix.indices, matrix.data.astype(float))


def shuffled(matrix):
    order = np.random.default_rng(0).permutation(matrix.shape[0])
    return sparse.csr_array(matrix)[order][:, order]


def grid(side):
    path = sparse.diags_array([1.0, 2.0], offsets=[-1, 1], shape=(side, side))
    return sparse.kronsum(path, path)


def arcs_with_a_hub(nodes=150):
    random = np.random.default_rng(1)
    matrix = random.random((nodes, nodes)) * (random.random((nodes, nodes)) < 0.02)
    matrix[7] = random.random(nodes)
    return matrix


@pytest.mark.parametrize("sorts_rows", [False, True])
def test_renumbering_permutes_rows_and_columns(sorts_rows):
    matrix = arcs_with_a_hub()
    order = np.random.default_rng(2).permutation(len(matrix)).astype(np.uint32)
    graph, ranks = renumber(rows_of(matrix), order, sorts_rows)
    assert as_matrix(graph).has_sorted_indices == sorts_rows
    np.testing.assert_array_equal(as_matrix(graph).toarray(), matrix[order][:, order])
    np.testing.assert_array_equal(ranks, order.argsort())


@pytest.mark.parametrize("sorts_rows", [False, True])
def test_renumbering_copies_no_shared_weight(sorts_rows):
    indptr, indices, _ = rows_of(arcs_with_a_hub())
    graph = as_csr(indptr, indices, np.broadcast_to(3.0, len(indices)))
    weights = renumber(graph, np.arange(graph.node_count, dtype=np.uint32)[::-1].copy(), sorts_rows)[0].weights
    assert weights.strides == (0,)
    assert weights.tolist() == [3.0] * len(indices)


def test_nearby_nodes_are_sorted_by_degree():
    matrix = arcs_with_a_hub()
    graph, order, ranks = orderings.sorted_by_degree(rows_of(matrix))
    np.testing.assert_array_equal(order, np.count_nonzero(matrix, axis=1).argsort(kind="stable"))
    np.testing.assert_array_equal(as_matrix(graph).toarray()[ranks][:, ranks], matrix)


@pytest.mark.parametrize("matrix", [shuffled(grid(20)), arcs_with_a_hub()], ids=["grid", "directed"])
def test_a_node_falls_to_the_first_of_its_nearest_seeds(matrix):
    graph = rows_of(matrix)
    seeds = regions._seeds(graph)
    distances = shortest_path(sparse.csr_array(matrix), unweighted=True, indices=seeds)
    order = regions.order_by_regions(graph)
    assert sorted(order) == list(range(graph.node_count))
    reached = order[: np.isfinite(distances.min(axis=0)).sum()]
    is_same_region = np.diff(distances.argmin(axis=0)[reached]) == 0
    assert np.count_nonzero(~is_same_region) == len(seeds) - 1
    assert (np.diff(distances.min(axis=0)[reached])[is_same_region] >= 0).all()


def test_components_without_a_seed_stay_together():
    matrix = shuffled(sparse.block_diag([grid(2)] * 100 + [sparse.csr_array((20, 20))]))
    count, labels = connected_components(matrix)
    assert np.count_nonzero(np.diff(labels[regions.order_by_regions(rows_of(matrix))])) == count - 1


def test_a_shuffled_grid_is_localised_alike_on_any_number_of_threads():
    matrix = shuffled(grid(40))
    graph, order = orderings.localised(rows_of(matrix))
    assert (as_matrix(graph) != matrix[order][:, order]).nnz == 0
    assert orderings.localised(graph)[1] is None
    for threads in (2, 3, 16, 64):
        with Workers(threads):
            np.testing.assert_array_equal(orderings.localised(rows_of(matrix))[1], order)
