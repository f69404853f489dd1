"""Each kernel of the walks, against dense or exact arithmetic."""

import math

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array

import graphkit as gk
from graphkit.runtime import parallel
from graphkit.sparse.csr import as_csr, as_matrix
from graphkit.sparse.transpose import are_equal, transpose
from graphkit.walks import gauss_seidel, kernels, strong_components, transitions
from graphkit.walks.config import WALK
from graphkit.walks.strong_components import StrongComponents

SIZE = 6


@pytest.fixture(params=range(3))
def rates(request):
    random = np.random.default_rng(request.param)
    dense = random.random((SIZE, SIZE)) * (random.random((SIZE, SIZE)) < 0.4) + np.roll(np.eye(SIZE), 1, axis=1)
    np.fill_diagonal(dense, 0)
    return dense


def _csr(dense):
    matrix = csr_array(dense)
    return as_csr(matrix.indptr, matrix.indices, matrix.data)


@pytest.fixture(params=["in order", "in parallel"])
def _either_method(request, monkeypatch):
    """Send even a tiny chain to the parallel iterations, in several chunks and blocks."""
    if request.param == "in parallel":
        monkeypatch.setattr(transitions, "WALK", WALK._replace(many_arcs=0, chain_degree=0))
        monkeypatch.setattr(strong_components, "WALK", WALK._replace(early_share=2))
        monkeypatch.setattr(parallel, "_CHUNK_WORK", 8)
        monkeypatch.setattr(parallel, "_THREAD_WORK", 1)
    else:
        monkeypatch.setattr(gauss_seidel, "WALK", WALK._replace(states_per_call=10))


def _random_weights(seed, size=30):
    """Return arcs from a forest's to a dense graph's, some symmetric, and some with one weight."""
    random = np.random.default_rng(seed)
    weights = (random.random((size, size)) < 0.02 * (1 + seed % 7) ** 1.5) * random.uniform(
        1, 1 + seed % 2, (size, size)
    )
    return np.maximum(weights, weights.T) if seed % 3 == 0 else weights


@pytest.mark.parametrize("seed", range(20))
def test_strong_components_are_in_topological_order(seed):
    arcs = np.random.default_rng(seed).random((30, 30)) < 0.02 + seed / 300
    labels, order, starts = StrongComponents.of(_csr(1.0 * arcs))
    reaches = np.linalg.matrix_power(arcs | np.eye(30, dtype=bool), 30)
    assert np.array_equal(labels[:, None] == labels, reaches & reaches.T)
    assert (labels[:, None] >= labels)[arcs].all()
    assert sorted(order) == list(range(30))
    assert labels[order].tolist() == np.repeat(np.arange(len(starts) - 1)[::-1], np.diff(starts)).tolist()


def test_a_cycle_is_ordered_along_its_arcs():
    assert StrongComponents.of(_csr(np.roll(np.eye(5), 2, axis=1))).order.tolist() == [0, 2, 4, 1, 3]


@pytest.mark.usefixtures("_either_method")
@pytest.mark.parametrize("seed", range(6))
def test_transpose(seed):
    weights = _random_weights(seed)
    reverse = transpose(_csr(weights))
    assert np.array_equal(as_matrix(reverse).toarray(), weights.T)
    assert as_matrix(reverse).has_sorted_indices
    assert are_equal(_csr(weights), reverse) == (seed % 3 == 0)


@pytest.mark.usefixtures("_either_method")
@pytest.mark.parametrize("seed", range(14))
def test_pagerank_and_steps(seed):
    weights = _random_weights(seed)
    start = np.random.default_rng(seed).dirichlet(np.ones(30)) if seed % 4 else np.full(30, 1 / 30)
    stays = seed % 5 < 2
    moves = np.where(weights.any(axis=1, keepdims=True), weights, np.eye(30) if stays else start)
    moves = 0.8 * moves / moves.sum(axis=1, keepdims=True)
    walk = gk.random_walk(weights, 3, start=start, restart=0.2, dead_ends="stay" if stays else "restart")
    assert np.abs(walk.stationary - np.linalg.solve(np.eye(30) - moves.T, 0.2 * start)).sum() < 3e-9
    assert walk.distribution == pytest.approx(start @ np.linalg.matrix_power(moves + 0.2 * start, 3), rel=1e-12)
    assert walk.closed_class_count == nx.number_attracting_components(nx.DiGraph(weights))


def test_gauss_seidel_extrapolates_on_a_slow_cycle():
    walk = gk.random_walk(np.roll(np.eye(40), 1, axis=1), start=0, restart=1e-4)
    assert walk.stationary == pytest.approx(1e-4 * 0.9999 ** np.arange(40) / (1 - 0.9999**40), abs=1e-9)


@pytest.mark.usefixtures("_either_method")
@pytest.mark.parametrize(
    ("arcs", "count"),
    [
        ([], 2),
        ([(0, 10)], 1),
        ([(10, 0)], 1),
        ([(0, 10), (0, 20)], 2),
        ([(10, 20)], 2),
        ([(0, 20), (20, 21), (21, 20)], 2),
    ],
)
def test_closed_classes_beside_a_giant_component(arcs, count):
    graph = nx.disjoint_union(nx.cycle_graph(10, nx.DiGraph), nx.cycle_graph(3, nx.DiGraph))
    graph.add_edges_from(arcs)
    assert gk.random_walk(graph, restart=0.5, dead_ends="stay").closed_class_count == count


@pytest.mark.usefixtures("_either_method")
def test_periods():
    cycles = nx.disjoint_union_all(nx.cycle_graph(size, nx.DiGraph) for size in (12, 5))
    cycles.add_edge(0, 5)  # This closes a cycle of 8 beside that of 12.
    assert gk.random_walk(cycles).period == 20
    assert gk.random_walk(gk.read(nx.grid_graph((4, 5)))).period == 2
    assert gk.random_walk(gk.read(nx.cycle_graph(21))).period == 1


@pytest.mark.usefixtures("_either_method")
def test_symmetric_weights_keep_each_component_its_share():
    walk = gk.random_walk(nx.disjoint_union(nx.path_graph(3), nx.empty_graph(1)), start=[3, 0, 0, 1])
    assert walk.stationary == pytest.approx([3 / 16, 6 / 16, 3 / 16, 1 / 4])


def test_censor(rates):
    rates[0] /= rates[0].sum()
    graph, kept = _csr(rates), SIZE - 1
    mantissas, exponents = np.frexp(graph.weights)
    counts, heads, values, powers = (
        np.zeros(kept, np.int64),
        np.empty(50, np.int32),
        np.empty(50),
        np.empty(50, np.int64),
    )
    arcs = as_csr(graph.indptr, graph.indices, mantissas), exponents.astype(np.int64)
    used = kernels.censor(*arcs, np.arange(-1, kept), 0, SIZE, np.full(kept, -1), counts, heads, values, powers)
    found, expected = np.zeros((kept, kept)), rates[1:, 1:] + np.outer(rates[1:, 0], rates[0, 1:])
    found[np.repeat(range(kept), counts), heads[:used]] = values[:used] * 2.0 ** powers[:used]
    np.fill_diagonal(expected, 0)
    assert found == pytest.approx(expected)


def test_eliminate_block_factors_the_generator(rates):
    block, pivots = rates[:4, :4].copy(), np.empty(4)
    kernels.eliminate_block(block, rates[:4, 4:].sum(axis=1), pivots)
    product = (np.diag(pivots) - np.tril(block, -1)) @ (np.eye(4) - np.triu(block, 1))
    assert product == pytest.approx((np.diag(rates.sum(axis=1)) - rates)[:4, :4])


def test_add_net_inflows_keeps_what_rounding_loses(rates):
    flows, sums = rates + 1e12 * (rates + rates.T), np.zeros((SIZE, 2))
    kernels.add_net_inflows(_csr(flows), sums)
    assert sums.sum(axis=1) == pytest.approx([math.fsum([*flows[:, i], *-flows[i]]) for i in range(SIZE)], abs=1e-12)


def test_add_up_subtrees():
    sums = np.array([[1, 0], [1e20, 2], [-1e20, 0], [4, 0]])
    kernels.add_up_subtrees(np.array([0, 1, 3, 2], np.int32), np.array([-1, 0, 1, 0], np.int32), sums)
    assert sums.sum(axis=1).tolist() == [7, 2, -1e20, 4]


def test_the_public_functions_run(rates):
    stationary = gk.random_walk(rates).stationary
    assert stationary @ gk.transition_matrix(rates) == pytest.approx(stationary)
