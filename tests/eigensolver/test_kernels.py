"""Each kernel of the eigensolver, against dense algebra."""

import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from graphkit.arguments.graphs import rows_of
from graphkit.eigensolver import lobpcg, multigrid, preparation, slicing, subdomains
from graphkit.eigensolver.cholesky import ApproximateCholesky, GroundedCholesky, exact_factor
from graphkit.eigensolver.config import EigensolverConfig
from graphkit.eigensolver.incomplete import IncompleteCholesky
from graphkit.eigensolver.kernels import batched_eigenvalues, block_algebra, factorisation, matvec, ritz, transfer
from graphkit.eigensolver.networks import in_elimination_order
from graphkit.runtime import parallel
from graphkit.runtime.lanes import LANES, lane_rows
from graphkit.runtime.parallel import Chunks
from graphkit.runtime.primitives import bucket_sort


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


def paired(rows):
    return (rows[0] + 1j * rows[1]).astype(np.complex64)


def unpaired(pairs):
    return np.array([pairs.real, pairs.imag], float)


def precondition(preconditioner, rows):
    corrections = np.empty(rows.shape)
    for two, corrected in zip(
        rows.copy().reshape(-1, 2, rows.shape[1]), corrections.reshape(-1, 2, rows.shape[1]), strict=True
    ):
        preconditioner.prepare(tuple(two), tuple(corrected))()
    return corrections


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(parallel, "_CHUNK_WORK", 16)


def test_product_with_a_pair():
    graph = nx.lollipop_graph(5, 3)
    pairs, vectors, rows, dots = paired(normal(2, 8)), np.empty((2, 8)), np.ones((2, 8)), np.empty((2, 1))
    matvec.multiply_pair(Chunks.one(8), rows_of(gk.read(graph)), pairs, tuple(vectors), tuple(rows), dots)
    np.testing.assert_array_equal(vectors, unpaired(pairs))
    assert rows == pytest.approx(vectors @ nx.laplacian_matrix(graph), abs=1e-14)
    assert dots[:, 0] == pytest.approx(vectors.sum(axis=1))


def test_lane_products():
    rows, laplacian = rows_and_laplacian(nx.petersen_graph())
    source, target = lane_rows(10), lane_rows(10)
    source[:], target[:] = normal(10, LANES), 1
    weights = rows.weights.astype(np.float32)
    matvec.add_lane_products(Chunks.one(10), rows, weights, laplacian.diagonal().copy(), 0.5, 2.0, source, target)
    assert target == pytest.approx(1 + 2 * (laplacian @ source - 0.5 * source), abs=1e-4)


def test_batched_second_eigenvalues():
    rows, laplacian = rows_and_laplacian(nx.wheel_graph(5))
    values, bounds = batched_eigenvalues.second_eigenvalues(rows, np.zeros(2, np.int64), 5)
    spectrum = np.linalg.eigvalsh(laplacian)
    assert values == pytest.approx([spectrum[1]] * 2)
    assert (bounds >= spectrum[-1]).all()


def test_gram_matrices_are_those_of_centred_vectors():
    (basis, l_basis), masses, sums = normal(2, 6, 30), np.exp(normal(30)), np.ones((2, 2, 6, 7))
    block_algebra.find_grams(Chunks.between(np.array([0, 9, 30]), 0), basis, l_basis, masses, np.array([0, 6]), sums)
    means, grams = np.zeros(6), np.zeros((2, 6, 6))
    ritz.store_grams(sums, 0, 6, float(masses.sum()), means, grams)
    centred = basis - np.average(basis, axis=1, weights=masses)[:, None]
    assert np.tril(grams[0]) == pytest.approx(np.tril(l_basis @ basis.T))
    assert grams[1] == pytest.approx(centred * masses @ centred.T)


def test_update_of_a_pair_and_its_residuals():
    steps, means, (basis, l_basis), masses = normal(2, 6), normal(2, 4), normal(2, 6, 9), np.exp(normal(9))
    expected = [np.vstack([steps @ rows, steps[:, 2:] @ rows[2:]]) for rows in (basis, l_basis)] - means[:, :, None]
    residuals = expected[1, :2] - normal(2)[:, None] * masses * expected[0, :2]
    squares, again = np.zeros((2, 1, 2))
    block_algebra.update_pair(Chunks.one(9), basis, l_basis, masses, steps, means, normal(2), squares)
    assert basis[:4] == pytest.approx(expected[0])
    assert l_basis == pytest.approx(np.vstack([expected[1], residuals]))
    block_algebra.find_residuals(Chunks.one(9), basis, l_basis, masses, normal(2), again)
    assert squares[0] == pytest.approx((residuals**2 / masses).sum(axis=1))
    assert again == pytest.approx(squares)


def test_noise_is_stronger_at_light_nodes():
    masses, (noise, loads) = np.repeat([0.01, 5.0], 1000), np.empty((2, 2000))
    total = block_algebra.draw_noise(Chunks.one(2000), 1, masses, 1.0, 0.0, noise, loads)
    assert noise.reshape(2, -1).var(axis=1) == pytest.approx([100, 1], rel=0.15)
    assert loads == pytest.approx(masses * noise)
    assert total[0] == pytest.approx(loads.sum())


def test_storing_a_block():
    (kept, directions), means, rows = normal(2, 3, 4), normal(6), np.zeros((9, 7))
    block_algebra.store_block(kept, directions, means, rows, 3)
    assert rows[:6, 3:] == pytest.approx(np.vstack([kept + directions, directions]) - means[:, None])
    assert not rows[:, :3].any()


def test_ritz_rows_drop_a_dependent_direction():
    basis, diagonal = normal(6, 9) * 10.0 ** np.arange(-6, 6, 2)[:, None], np.arange(1.0, 10)
    basis[5] = basis[3] + 100 * basis[2]
    stiffness, mass, (rows, matrix) = basis * diagonal @ basis.T, basis @ basis.T, np.zeros((2, 6, 6))
    ritz.ritz_rows(stiffness, mass, 1e-11, rows, matrix)
    orthonormal = np.linalg.qr(basis[:5].T)[0]
    expected = 1 / np.linalg.eigvalsh(orthonormal.T * diagonal @ orthonormal)
    assert np.sort(matrix.diagonal())[::-1] == pytest.approx([*expected, 0])
    assert rows @ mass @ rows.T == pytest.approx(matrix, abs=1e-9)


def test_smoothing_and_the_residual():
    rows, laplacian = rows_and_laplacian(nx.petersen_graph())
    everything, degrees, rhs = Chunks.one(10), laplacian.diagonal().copy(), normal(2, 10)
    packed, first, second, residual = np.empty((4, 10), np.complex64)
    transfer.pack(everything, tuple(rhs), packed)
    transfer.relax_from_zero(everything, degrees, packed, 0.5, first)
    transfer.relax(everything, rows, degrees, packed, 0.7, first, second)
    transfer.find_residual(everything, rows, packed, second, residual)
    expected = 0.5 * rhs / degrees
    expected += 0.7 * (rhs - expected @ laplacian) / degrees
    assert unpaired(second) == pytest.approx(expected, abs=1e-5)
    assert unpaired(residual) == pytest.approx(rhs - expected @ laplacian, abs=1e-5)


def test_restriction_and_prolongation():
    parents, fine, coarse = np.arange(10, dtype=np.int32) % 3, paired(normal(2, 10)), np.empty(3, np.complex64)
    transfer.restrict(Chunks.between(np.array([0, 1, 3]), 0), bucket_sort(parents, 3), np.sort(parents), fine, coarse)
    assert coarse == pytest.approx(fine @ np.eye(3)[parents], abs=1e-5)
    expected = fine + 1.5 * coarse[parents]
    transfer.prolong(Chunks.one(10), parents, coarse, 1.5, fine)
    assert fine == pytest.approx(expected, abs=1e-5)


def test_a_multigrid_cycle_is_symmetric_and_spectrally_close(monkeypatch):
    monkeypatch.setattr(multigrid, "CONFIG", EigensolverConfig(bottom_arcs=100, two_sweeps_share=0.9))
    monkeypatch.setattr(multigrid, "_LEAST_AGGREGATES", 5)
    rows, laplacian = rows_and_laplacian(nx.grid_2d_graph(8, 9))
    cycle = multigrid.Multigrid(rows, laplacian.diagonal().copy(), 1.5, 0)
    values, vectors = np.linalg.eigh(laplacian)
    halves = np.ascontiguousarray((vectors[:, 1:9] * np.sqrt(values[1:9])).T)
    preconditioned = precondition(cycle, halves) @ halves.T
    assert preconditioned == pytest.approx(preconditioned.T, abs=1e-4)
    assert 0.4 < np.linalg.eigvalsh(preconditioned)[0] <= np.linalg.eigvalsh(preconditioned)[-1] < 2.5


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


@pytest.mark.parametrize("graph", [nx.cycle_graph(300), nx.path_graph(300), nx.grid_2d_graph(90, 2)])
def test_cholesky_in_subdomains_is_exact_where_degrees_are_low(graph, monkeypatch):
    monkeypatch.setattr(subdomains, "CONFIG", EigensolverConfig(subdomain_nodes=12))
    rows, laplacian = rows_and_laplacian(graph)
    rhs, solution = laplacian @ normal(len(graph)), np.empty(len(graph))
    energy = subdomains._SubdomainCholesky(rows, 0).solve(rhs.copy(), solution)
    is_exact = graph.number_of_edges() <= len(graph)
    assert energy == pytest.approx(rhs @ solution)
    assert energy == pytest.approx(rhs @ normal(len(graph)), rel=1e-9 if is_exact else 0.05)


def test_exact_factor_merges_its_fill():
    rows, laplacian = rows_and_laplacian(nx.random_regular_graph(5, 24, seed=0))
    rhs = laplacian @ normal(24)
    solution = rhs.copy()
    factorisation.solve(exact_factor(rows), solution)
    assert laplacian @ solution == pytest.approx(rhs)
    assert exact_factor(rows_and_laplacian(nx.complete_graph(40))[0]) is None


def test_incomplete_factor_changes_only_the_pivots():
    rows, laplacian = rows_and_laplacian(nx.petersen_graph())
    factor = IncompleteCholesky(rows, laplacian.diagonal().copy(), np.zeros(0, np.int64))
    factor.factorise(0.1, np.ones(10))
    inverse = precondition(factor, np.eye(10))
    product = np.linalg.inv(inverse)
    lower = np.linalg.cholesky(product)
    assert product.diagonal() == pytest.approx(laplacian.diagonal() - 0.1, abs=1e-4)
    assert np.tril(lower * lower.diagonal(), -1) == pytest.approx(np.tril(laplacian, -1), abs=1e-4)


def test_incomplete_factor_in_sub_rounds_is_exact_on_a_tree(small_chunks):
    rows, laplacian = rows_and_laplacian(nx.balanced_tree(3, 4))
    network = in_elimination_order(rows)
    assert network.layer_ends.tolist() == [81, 108, 117, 120, 121]
    shifted = laplacian[np.ix_(network.order, network.order)] + np.eye(121)
    factor = IncompleteCholesky(network.graph, shifted.diagonal() - 1, network.layer_ends)
    factor.factorise(-1.0, np.ones(121))
    assert precondition(factor, normal(2, 121)) @ shifted == pytest.approx(normal(2, 121), abs=1e-4)


def test_a_core_is_ordered_by_rising_degree():
    graph = nx.compose(nx.wheel_graph(700), nx.wheel_graph(range(1, 301)))
    graph.add_edges_from([(5, 700), (700, 701)])
    network = in_elimination_order(rows_of(gk.read(graph)))
    assert network.order[[0, 1, -2, -1]].tolist() == [701, 700, 1, 0]
    core = graph.subgraph(range(700))
    assert (np.diff([core.degree[node] for node in network.order[2:]]) >= 0).all()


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
    pairs = preparation.lowest_pairs(rows, np.ones(40), count, 0, lobpcg.Accuracy(method=method))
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
    pairs = slicing.lowest_pairs(rows, np.ones(10), 3, 0, lobpcg.EXACT)
    assert pairs.values == pytest.approx(np.linalg.eigvalsh(laplacian)[1:5])
