"""Walks on graphs that are large enough for the parallel iterations."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse import csgraph

import graphkit as gk
from graphkit.walks import pagerank, power_iteration

SIZE = 20_000


def _network(random):
    """Return weighted arcs with hubs, dead ends, isolated nodes and a few small closed classes."""
    ends = (random.random((2, 4 * SIZE)) ** [[1], [3]] * (SIZE - 100)).astype(int)
    arcs = sparse.coo_array((random.uniform(0.1, 10, 4 * SIZE), tuple(ends)), (SIZE, SIZE)).tolil()
    for first in range(SIZE - 90, SIZE, 3):
        arcs[[first % 50, first, first + 1, first + 2], [first, first + 1, first + 2, first]] = 1
    return sparse.csr_array(arcs)


def _grid():
    path = sparse.eye_array(140, k=1)
    return sparse.kronsum(path, path)


GRAPHS = {
    "directed network": lambda random: gk.read(_network(random), directed=True),
    "undirected network": lambda random: gk.read(_network(random), directed=False),
    "undirected grid": lambda random: gk.read(_grid(), directed=False),
    "grid with both arcs": lambda random: gk.read(_grid() + _grid().T, directed=True),
}


def _error_bound(graph, shares, start, restart, stays):
    """Bound the total variation distance from PageRank by the residual, in extended precision."""
    weights = graph.adjacency.astype(np.longdouble)
    degrees = weights.sum(axis=1)
    stuck = shares * (degrees == 0)
    moved = weights.T @ (shares / np.where(degrees, degrees, 1)) + (stuck if stays else stuck.sum() * start)
    return np.abs((1 - restart) * moved + restart * start - shares).sum() / restart / 2


@pytest.mark.parametrize("name", GRAPHS)
@pytest.mark.parametrize(
    ("restart", "dead_ends", "start"), [(0.15, "restart", None), (0.05, "stay", 7), (1, "stay", 7)]
)
def test_pagerank_is_accurate_and_the_same_on_any_number_of_threads(monkeypatch, name, restart, dead_ends, start):
    monkeypatch.delattr(pagerank, "visits_by_components")
    graph = GRAPHS[name](np.random.default_rng(0))
    options = {"start": start, "restart": restart, "dead_ends": dead_ends}
    one, *others = (gk.random_walk(graph, 3, threads=threads, **options) for threads in (1, 2, 3, 16, 64))
    for other in others:
        assert np.array_equal(one.stationary, other.stationary)
        assert np.array_equal(one.distribution, other.distribution)
        assert one.summary() | {"call": 0} == other.summary() | {"call": 0}
    first = np.full(graph.node_count, 1 / graph.node_count) if start is None else np.eye(1, graph.node_count, start)[0]
    assert one.stationary.min() >= 0
    assert _error_bound(graph, one.stationary, first, restart, dead_ends == "stay") < 2e-9
    count, labels = csgraph.connected_components(graph.adjacency, connection="strong")
    tails, heads = labels[np.array(graph.adjacency.nonzero())]
    assert one.closed_class_count == count - len(np.unique(tails[tails != heads]))


@pytest.mark.parametrize("name", ["undirected network", "grid with both arcs"])
@pytest.mark.parametrize("restart", [0.15, 1e-3])
def test_conjugate_gradients_need_no_extrapolation_after_them(monkeypatch, name, restart):
    monkeypatch.delattr(power_iteration, "extrapolate")
    graph = GRAPHS[name](np.random.default_rng(0))
    shares = gk.random_walk(graph, restart=restart, dead_ends="restart").stationary
    assert _error_bound(graph, shares, 1 / graph.node_count, restart, stays=False) < 2e-9


@pytest.mark.parametrize("directed", [False, True])
def test_nodes_out_of_reach_have_no_share(directed):
    graph = gk.read(sparse.block_diag([_network(np.random.default_rng(0))] * 2), directed=directed)
    assert not gk.random_walk(graph, start=7, restart=0.15, dead_ends="restart").stationary[SIZE:].any()


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("decades", [12, 70, 280])
def test_weights_of_any_range(directed, decades):
    random = np.random.default_rng(decades)
    arcs = _network(random)
    arcs.data = 10 ** (decades * (random.random(arcs.nnz) - 0.5))
    graph = gk.read(arcs, directed=directed)
    shares = gk.random_walk(graph, restart=0.15, dead_ends="restart").stationary
    assert _error_bound(graph, shares, 1 / SIZE, 0.15, stays=False) < 2e-9


@pytest.mark.parametrize(
    "arcs", [_grid(), sparse.eye_array(2 * SIZE, k=1) + sparse.eye_array(2 * SIZE, k=1 - 2 * SIZE)]
)
def test_an_acyclic_graph_and_a_cycle_are_solved_in_order(monkeypatch, arcs):
    monkeypatch.delattr(pagerank, "power_iteration")
    graph = gk.read(arcs, directed=True)
    shares = gk.random_walk(graph, restart=0.01, dead_ends="restart").stationary
    assert _error_bound(graph, shares, 1 / graph.node_count, 0.01, stays=False) < 2e-9


def test_gauss_seidel_takes_over_from_a_slow_power_iteration(monkeypatch):
    cycles = []
    extrapolate = power_iteration.extrapolate
    monkeypatch.setattr(power_iteration, "extrapolate", lambda *given: cycles.append(1) or extrapolate(*given))
    graph = gk.read(_grid() + 0.01 * _grid().T, directed=True)
    shares = gk.random_walk(graph, start=0, restart=0.005).stationary
    assert _error_bound(graph, shares, np.eye(1, graph.node_count)[0], 0.005, stays=False) < 2e-9
    assert 0 < len(cycles) < 5


def test_a_chain_with_a_drift_is_solved_in_order(monkeypatch):
    monkeypatch.delattr(pagerank, "power_iteration")
    graph = gk.read(sparse.eye_array(SIZE, k=1) + 0.1 * sparse.eye_array(SIZE, k=-1), directed=True)
    assert _error_bound(graph, gk.random_walk(graph, restart=0.15).stationary, 1 / SIZE, 0.15, stays=False) < 2e-9


def test_steps_keep_the_relative_accuracy_of_tiny_chances():
    path = gk.read(sparse.eye_array(SIZE, k=1), directed=False)
    assert gk.random_walk(path, 200, start=1_000).distribution[[800, 1_200]].tolist() == [2.0**-200] * 2
