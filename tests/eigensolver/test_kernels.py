"""Each kernel of the eigensolver, against dense algebra."""

import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from graphkit.arguments.graphs import rows_of
from graphkit.eigensolver import lobpcg, slicing
from graphkit.eigensolver.cholesky import ApproximateCholesky, GroundedCholesky, exact_factor, incomplete_factor
from graphkit.eigensolver.kernels import batched_eigenvalues, block_algebra, factorisation, matvec, ritz, transfer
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


def test_product_without_weights():
    graph = nx.lollipop_graph(5, 3)
    lx = np.empty(8)
    matvec.apply(rows_of(gk.read(graph)), True, normal(8), lx)
    assert lx == pytest.approx(nx.laplacian_matrix(graph) @ normal(8))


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


def test_storing_a_block():
    (kept, directions), means, rows = normal(2, 3, 4), normal(6), np.zeros((9, 7))
    block_algebra.store_block(kept, directions, means, rows, 3)
    assert rows[:6, 3:] == pytest.approx(np.vstack([kept + directions, directions]) - means[:, None])
    assert not rows[:, :3].any()


def test_stored_grams_are_those_of_centred_vectors():
    basis, masses, sums = normal(3, 20), np.exp(normal(20)), np.zeros((2, 3, 4))
    block_algebra.add_grams(basis, basis, masses, 0, 0, 20, sums)
    means, grams = np.zeros(3), np.zeros((2, 3, 3))
    ritz.store_grams(sums, 0, float(masses.sum()), means, grams)
    centred = basis - np.average(basis, axis=1, weights=masses)[:, None]
    assert grams == pytest.approx(np.array([basis @ basis.T, centred * masses @ centred.T]))


def test_ritz_rows_drop_a_dependent_direction():
    basis, diagonal = normal(6, 9) * 10.0 ** np.arange(-6, 6, 2)[:, None], np.arange(1.0, 10)
    basis[5] = basis[3] + 100 * basis[2]
    stiffness, mass, (rows, matrix) = basis * diagonal @ basis.T, basis @ basis.T, np.zeros((2, 6, 6))
    ritz.ritz_rows(stiffness, mass, 1e-11, rows, matrix)
    orthonormal = np.linalg.qr(basis[:5].T)[0]
    expected = 1 / np.linalg.eigvalsh(orthonormal.T * diagonal @ orthonormal)
    assert np.sort(matrix.diagonal())[::-1] == pytest.approx([*expected, 0])
    assert rows @ mass @ rows.T == pytest.approx(matrix, abs=1e-9)


def test_restriction_and_prolongation():
    rows, laplacian = rows_and_laplacian(nx.petersen_graph())
    parents, rhs, coarse, solution = np.arange(10, dtype=np.uint32) // 4, normal(10), np.empty(3), np.empty(10)
    transfer.restrict(rhs, parents, coarse)
    assert coarse == pytest.approx(np.bincount(parents, rhs))
    transfer.prolong(rows, False, 1 / laplacian.diagonal(), rhs, parents, coarse, 1.5, solution)
    expected = 1.5 * coarse[parents]
    for triangle in (np.tril(laplacian), np.triu(laplacian)):
        expected += np.linalg.solve(triangle, rhs - laplacian @ expected)
    assert solution == pytest.approx(expected)


@pytest.mark.parametrize(
    "graph",
    [
        nx.from_dict_of_lists({node: [14 - (13 - node) // 2] * (node < 14) for node in range(15)}),
        nx.cycle_graph(7),
        nx.complete_graph(4),
    ],
)
@pytest.mark.parametrize("is_ordered", [False, True])
def test_cholesky_is_exact_where_degrees_are_low(graph, is_ordered):
    rows, laplacian = rows_and_laplacian(graph)
    rhs = laplacian @ normal(len(graph))
    solution = rhs.copy()
    energy = ApproximateCholesky(rows, 0, is_ordered).solve(solution)
    assert laplacian @ solution == pytest.approx(rhs)
    assert energy == pytest.approx(rhs @ solution)


def test_exact_factor_merges_its_fill():
    rows, laplacian = rows_and_laplacian(nx.random_regular_graph(5, 24, seed=0))
    rhs = laplacian @ normal(24)
    solution = rhs.copy()
    factorisation.solve(exact_factor(rows), solution)
    assert laplacian @ solution == pytest.approx(rhs)
    assert exact_factor(rows_and_laplacian(nx.complete_graph(40))[0]) is None


def test_incomplete_factor_changes_only_the_pivots():
    rows, laplacian = rows_and_laplacian(nx.petersen_graph())
    factor = incomplete_factor(rows, laplacian.diagonal().copy(), np.full(10, 0.1))
    lower = np.tril(laplacian, -1) + np.diag(factor.pivots)
    product, solution = lower / factor.pivots @ lower.T, normal(10)
    assert product.diagonal() == pytest.approx(laplacian.diagonal() - 0.1)
    factorisation.solve(factor, solution)
    assert product @ solution == pytest.approx(normal(10))


@pytest.mark.parametrize("is_ordered", [False, True])
def test_sampled_cholesky_is_spectrally_close(is_ordered):
    rows, laplacian = rows_and_laplacian(nx.complete_graph(12))
    factor, preconditioned = ApproximateCholesky(rows, 0, is_ordered), laplacian.copy()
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


def test_grounded_cholesky_and_its_halves():
    rows, laplacian = rows_and_laplacian(nx.petersen_graph())
    ties = np.exp(normal(10))
    factor = GroundedCholesky(rows, ties, 0)
    inverse = np.linalg.inv(laplacian + np.diag(ties))
    halves = np.array([factor.forward(row) for row in np.eye(10)])
    assert halves @ halves.T == pytest.approx(inverse)
    assert factor.solve(normal(10)) == pytest.approx(inverse @ normal(10))


def test_back_substitution_leaves_no_rounding_across_heavy_edges():
    rows, _ = rows_and_laplacian(nx.petersen_graph())
    solution = GroundedCholesky(rows, np.full(10, 1e-40), 0).solve(np.arange(10.0))
    assert len(set(solution)) == 1
    assert solution[0] == pytest.approx(4.5e40)


def test_slicing_agrees_with_lapack():
    rows, laplacian = rows_and_laplacian(nx.petersen_graph())
    with Workers(1) as workers:
        pairs = slicing.lowest_pairs(rows, np.ones(10), 3, 0, workers, lobpcg.EXACT)
    assert pairs.values == pytest.approx(np.linalg.eigvalsh(laplacian)[1:5])
