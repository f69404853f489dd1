"""The kernels of sweep cuts, local search and minimum cuts, against networkx."""

import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from graphkit.arguments.graphs import rows_of
from graphkit.runtime import parallel
from graphkit.runtime.sorting import positions_in, stable_order
from graphkit.sparse.csr import FREE, Level, degrees
from graphkit.spectral.band import band_around
from graphkit.spectral.config import CONFIG
from graphkit.spectral.cut_edges import cut_edges, cut_pairs
from graphkit.spectral.kernels import adjacency_order, annealing, fm, sweep
from graphkit.spectral.kernels.quotient import Quotient
from graphkit.spectral.kernels.two_way import CUT, TwoWayCut
from tests.graphs import weighted

GRAPH = nx.connected_watts_strogatz_graph(13, 4, 0.4, seed=1)
nx.set_edge_attributes(GRAPH, {edge: 1 + sum(edge) % 4 for edge in GRAPH.edges}, "weight")
ROWS = rows_of(gk.read(GRAPH))
ARCS = list(zip(np.repeat(np.arange(13), np.diff(ROWS.indptr)).tolist(), ROWS.indices.tolist(), strict=True))


@pytest.fixture(params=[2, 8_192], ids=["many chunks", "one chunk"])
def _chunk_work(request, monkeypatch):
    monkeypatch.setattr(parallel, "_CHUNK_WORK", request.param)


@pytest.mark.usefixtures("_chunk_work")
@pytest.mark.parametrize("range_bits", [1, 2, 8])
def test_threshold_cuts(range_bits, monkeypatch):
    monkeypatch.setattr(sweep, "_RANGE_BITS", range_bits)
    order = np.random.default_rng(0).permutation(13)
    expected = [nx.cut_size(GRAPH, order[:size].tolist(), weight="weight") for size in range(1, 14)]
    assert sweep.threshold_cuts(ROWS, np.argsort(order).astype(np.int32), 13).tolist() == expected


@pytest.mark.usefixtures("_chunk_work")
def test_a_sweep_keeps_a_light_cut_among_heavy_edges():
    path = weighted(*((node, node + 1, {3: 2e-200, 5: 1e-200}.get(node, 1e9 / 3)) for node in range(9)))
    cuts = sweep.threshold_cuts(rows_of(gk.read(path)), np.arange(10, dtype=np.int32), 10)
    assert cuts[[3, 5]].tolist() == [2e-200, 1e-200]


@pytest.mark.usefixtures("_chunk_work")
@pytest.mark.parametrize("needed", [1, 4, 6])
def test_the_best_threshold_has_the_least_conductance(needed):
    order = np.random.default_rng(needed).permutation(13).astype(np.uint32)
    cuts = sweep.threshold_cuts(ROWS, np.argsort(order).astype(np.int32), 13)
    sums = sweep.Sweep(order, np.ones(13), degrees(ROWS), cuts)
    found = sums.best_threshold(Quotient(True, float(needed)), np.zeros((2, 2)), range(12))
    scores = [nx.conductance(GRAPH, order[:size].tolist(), weight="weight") for size in range(needed, 14 - needed)]
    assert found == (0, min(scores), needed - 1 + np.argmin(scores))


@pytest.mark.usefixtures("_chunk_work")
@pytest.mark.parametrize("distinct", [1, 5, 10**9])
def test_floats_sort_stably(distinct):
    values = np.random.default_rng(0).integers(distinct, size=200) / 3 - 1
    values[::7] = np.inf
    order = stable_order(values)
    assert order.tolist() == np.argsort(values, kind="stable").tolist()
    assert positions_in(order).tolist() == np.argsort(order).tolist()


def test_a_band_keeps_the_nodes_near_the_border():
    level = Level(rows_of(gk.read(nx.path_graph(20))), np.ones((20, 1)), np.full(20, FREE, np.int32))
    band = band_around(level, (np.arange(20) >= 8).astype(np.int32), 2, 12)
    assert band.parents.tolist() == [6] * 5 + [0, 1, 2, 3, 4, 5] + [7] * 9


def test_cut_edges_come_in_rising_order():
    sides = (np.arange(13) % 3 == 0).astype(np.int32)
    expected = sorted(nx.edge_boundary(GRAPH, np.flatnonzero(sides == 0).tolist(), data="weight"))
    assert list(zip(*cut_edges(ROWS, sides), strict=True)) == expected
    assert cut_pairs(ROWS, sides).tolist() == sorted(sorted(edge[:2]) for edge in expected)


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
    cut = TwoWayCut.of(graph, loads, np.array([0, 0, 0, 1, 0, 1, 1, 0, 1, 1], np.int32))
    fm.refine_by_fm(graph, cut, Quotient(is_conductance, needed))
    assert cut.sides.tolist() == [0] * 5 + [1] * 5
    assert cut.pulls.tolist() == [-4, -4, -4, -4, -3, 3, 4, 4, 4, 4]
    assert cut.totals.tolist() == [[5, 21], [5, 21]]
    assert cut.figures[CUT] == 1


@pytest.mark.parametrize("is_conductance", [True, False])
@pytest.mark.parametrize("arcs_a_call", [1, 10**9])
def test_annealing_finds_planted_halves_and_keeps_its_sums(is_conductance, arcs_a_call, monkeypatch):
    monkeypatch.setattr(annealing, "CONFIG", CONFIG._replace(annealing_chunk_arcs=100))
    monkeypatch.setattr(annealing, "_ARCS_A_CALL", arcs_a_call)
    planted = nx.planted_partition_graph(2, 40, 0.3, 0.02, seed=1)
    graph = rows_of(gk.read(planted))
    loads = np.column_stack([np.ones(80), degrees(graph)])
    cut = TwoWayCut.of(graph, loads, np.random.default_rng(0).integers(2, size=80, dtype=np.int32))
    annealing.anneal(graph, cut, Quotient(is_conductance, 20.0), 12, 1)
    assert (cut.sides == cut.sides[0]).tolist() == [True] * 40 + [False] * 40
    assert cut.figures[CUT] == nx.cut_size(planted, range(40))
    recounted = TwoWayCut.of(graph, loads, cut.sides)
    assert (cut.pulls.tolist(), cut.totals.tolist()) == (recounted.pulls.tolist(), recounted.totals.tolist())
