"""The kernels of sweep cuts and minimum cuts, against networkx."""

import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from graphkit.arguments.graphs import rows_of
from graphkit.sparse.csr import degrees
from graphkit.spectral.kernels import adjacency_order, fm, sweep

GRAPH = nx.connected_watts_strogatz_graph(13, 4, 0.4, seed=1)
nx.set_edge_attributes(GRAPH, {edge: 1 + sum(edge) % 4 for edge in GRAPH.edges}, "weight")
ROWS = rows_of(gk.read(GRAPH))
ARCS = list(zip(np.repeat(np.arange(13), np.diff(ROWS.indptr)).tolist(), ROWS.indices.tolist(), strict=True))


def test_threshold_cuts():
    order = np.random.default_rng(0).permutation(13)
    expected = [nx.cut_size(GRAPH, order[:size].tolist(), weight="weight") for size in range(1, 14)]
    assert sweep.threshold_cuts(ROWS, np.argsort(order), 13).tolist() == expected


def test_search_takes_the_most_heavily_attached_node():
    search, heap = adjacency_order.start_search(ROWS, 0)
    degree, weights = degrees(ROWS), nx.to_numpy_array(GRAPH)
    assert adjacency_order.mark_contractible(ROWS, degree, degree.min(), search, heap, 1, 0, 1000)[1] == 13
    for done in range(1, 13):
        attached = weights[search.order[:done]].sum(axis=0)[search.order[done:]]
        assert attached[0] == attached.max()
    assert search.is_contractible.any()
    for arc in np.flatnonzero(search.is_contractible):
        holds_half = 2 * ROWS.weights[arc] >= degree[ARCS[arc][0]]
        assert holds_half or nx.maximum_flow_value(GRAPH, *ARCS[arc], capacity="weight") >= degree.min()


def test_augmenting_paths_reach_the_maximum_flow():
    network = adjacency_order.empty_flow(ROWS, np.array([ARCS.index(arc[::-1]) for arc in ARCS]))
    network.is_sink[7], flow, sent = True, 0.0, 1.0
    while sent:
        sent, reached = adjacency_order.augment(ROWS, network, 0, np.inf)
        flow += sent
    assert flow == nx.maximum_flow_value(GRAPH, 0, 7, capacity="weight")
    assert flow == nx.cut_size(GRAPH, network.queue[:reached].tolist(), weight="weight")


@pytest.mark.parametrize("graph", [GRAPH, nx.grid_2d_graph(6, 6, periodic=True)])
def test_public_functions(graph):
    values = nx.laplacian_spectrum(graph)
    assert gk.fiedler(graph).value == pytest.approx(values[1])
    assert gk.spectrum(graph, 3).values == pytest.approx(values[:3], abs=1e-9)
    assert gk.bottleneck(graph, exact=True).minimum_cut == nx.stoer_wagner(graph)[0]
    assert gk.bisect(graph).smaller_side_size >= len(graph) / 4


@pytest.mark.parametrize("is_conductance", [True, False])
@pytest.mark.parametrize("needed", [1.0, 5.0])
def test_fm_finds_a_barbells_bridge_and_keeps_its_sums(is_conductance, needed):
    graph = rows_of(gk.read(nx.barbell_graph(5, 0)))
    loads = np.column_stack([np.ones(10), degrees(graph)])
    cut = fm.TwoWayCut.of(graph, loads, np.array([0, 0, 0, 1, 0, 1, 1, 0, 1, 1], np.int32))
    assert fm.fm_pass(graph, cut, fm.Quotient(is_conductance, needed), 0.0, 10)
    assert cut.sides.tolist() == [0] * 5 + [1] * 5
    assert cut.external.tolist() == [0, 0, 0, 0, 1, 1, 0, 0, 0, 0]
    assert cut.totals.tolist() == [[5, 21], [5, 21]]
