"""Each kernel of the eigensolver, against dense algebra."""

import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from graphkit.arguments.graphs import rows_of
from graphkit.eigensolver import lobpcg
from graphkit.eigensolver.cholesky import ApproximateCholesky
from graphkit.eigensolver.kernels import batched_eigenvalues, block_algebra, matvec, transfer
from graphkit.runtime.lanes import LANES, lane_rows
from graphkit.runtime.threads import Workers


def rows_and_laplacian(graph):
    random = np.random.default_rng(0)
    nx.set_edge_attributes(graph, {edge: random.uniform(0.5, 2) for edge in graph.edges}, "weight")
    graph = gk.read(graph)
    weights = graph.adjacency.toarray()
    return rows_of(graph), np.diag(weights.sum(axis=1)) - weights


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape)


def test_product_and_dense_laplacian():
    rows, laplacian = rows_and_laplacian(nx.petersen_graph())
    stack = np.zeros((1, 10, 10))
    matvec.fill_dense(rows, np.zeros(1, np.int64), stack)
    assert stack[0] == pytest.approx(laplacian)
    assert matvec.product(rows, normal(10)) == pytest.approx(laplacian @ normal(10))


def test_lane_products():
    rows, laplacian = rows_and_laplacian(nx.petersen_graph())
    source, target = lane_rows(10), lane_rows(10)
    source[:], target[:] = normal(10, LANES), 1
    weights = rows.weights.astype(np.float32)
    matvec.add_lane_products(rows, weights, laplacian.diagonal().copy(), 0.5, 2.0, source, target, 0, 10)
    assert target == pytest.approx(1 + 2 * (laplacian @ source - 0.5 * source), abs=1e-4)


def test_batched_second_eigenvalues():
    rows, laplacian = rows_and_laplacian(nx.wheel_graph(5))
    values, bounds = batched_eigenvalues.second_eigenvalues(rows, np.zeros(2, np.int64), 5)
    spectrum = np.linalg.eigvalsh(laplacian)
    assert values == pytest.approx([spectrum[1]] * 2)
    assert (bounds >= spectrum[-1]).all()


def test_gram_matrices_and_residual():
    (basis, l_basis), masses, grams = normal(2, 3, 300), np.exp(normal(300)), np.zeros((2, 3, 4))
    block_algebra.add_grams(basis, l_basis, masses, 0, 0, 300, grams)
    assert grams[0, :, :3] == pytest.approx(np.tril(l_basis @ basis.T))
    assert grams[1] == pytest.approx(np.column_stack([np.tril(basis * masses @ basis.T), basis @ masses]))
    residual, expected = np.empty(300), l_basis[0] - 0.3 * masses * basis[0]
    squares = block_algebra.residual(basis[0], l_basis[0], masses, 0.3, residual)
    assert residual == pytest.approx(expected)
    assert squares == pytest.approx(expected @ (expected / masses))


def test_update_of_a_pair():
    ritz, means, rows = normal(2, 6), normal(4), normal(6, 9)
    expected = np.vstack([ritz @ rows, ritz[:, 2:] @ rows[2:]]) - means[:, None]
    block_algebra.update_pair(ritz, means, rows, 0, 9)
    assert rows[:4] == pytest.approx(expected)


def test_restriction_and_prolongation():
    rows, laplacian = rows_and_laplacian(nx.petersen_graph())
    parents, rhs, coarse, solution = np.arange(10, dtype=np.uint32) // 4, normal(10), np.empty(3), np.empty(10)
    transfer.restrict(rhs, parents, coarse)
    assert coarse == pytest.approx(np.bincount(parents, rhs))
    transfer.prolong(rows, 1 / laplacian.diagonal(), rhs, parents, coarse, 1.5, solution)
    expected = 1.5 * coarse[parents]
    for triangle in (np.tril(laplacian), np.triu(laplacian)):
        expected += np.linalg.solve(triangle, rhs - laplacian @ expected)
    assert solution == pytest.approx(expected)


@pytest.mark.parametrize("graph", [nx.balanced_tree(2, 3), nx.cycle_graph(7), nx.complete_graph(4)])
def test_cholesky_is_exact_where_degrees_are_low(graph):
    rows, laplacian = rows_and_laplacian(graph)
    rhs = laplacian @ normal(len(graph))
    solution = rhs.copy()
    energy = ApproximateCholesky(rows, 0).solve(solution)
    assert laplacian @ solution == pytest.approx(rhs)
    assert energy == pytest.approx(rhs @ solution)


def test_sampled_cholesky_is_spectrally_close():
    rows, laplacian = rows_and_laplacian(nx.complete_graph(12))
    factor, preconditioned = ApproximateCholesky(rows, 0), laplacian.copy()
    for row in preconditioned:
        factor.solve(row)
    values = np.sort(np.linalg.eigvals(preconditioned).real)
    assert 0.2 < values[1] <= values[-1] < 5


@pytest.mark.parametrize("method", ["cholesky", "incomplete"])
@pytest.mark.parametrize("count", [1, 3])
def test_lobpcg_agrees_with_lapack(method, count):
    rows, laplacian = rows_and_laplacian(nx.random_regular_graph(6, 40, seed=0))
    with Workers(1) as workers:
        pairs = lobpcg.lowest_pairs(rows, np.ones(40), count, 0, workers, lobpcg.Accuracy(method=method))
    assert pairs.values[:count] == pytest.approx(np.linalg.eigvalsh(laplacian)[1 : count + 1])
