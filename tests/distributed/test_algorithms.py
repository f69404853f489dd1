"""Each distributed form beside the local one, and beside independent truth."""

import math
from functools import cache

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import eigh

import graphkit as gk
from graphkit.catalog import CATALOG
from tests.distributed.conftest import WITH_A_FORM
from tests.graphs import barbell, barbell_connectivity, delaunay, random_graphs, with_weights


def islands():
    parts = [nx.grid_2d_graph(30, 21), nx.path_graph(700), nx.barabasi_albert_graph(900, 1, seed=0), barbell(1e-12)]
    return nx.disjoint_union_all([*parts, *map(nx.complete_graph, [2, 3, 4] * 20)])


GRAPHS = {
    "mesh": lambda: delaunay(6000),
    "communities": lambda: nx.planted_partition_graph(40, 50, 0.3, 0.002, seed=0),
    "power law": lambda: nx.powerlaw_cluster_graph(3000, 3, 0.5, seed=0),
    "islands": islands,
    "star": lambda: nx.star_graph(2000),
}


@pytest.fixture(scope="module")
def named(both):
    """Each of `GRAPHS` is read once for each budget, and leaves the cluster after the last test."""
    read = cache(lambda name, **options: both(GRAPHS[name](), **options))
    yield read
    read.cache_clear()


def assert_same_figures(ours, theirs, *but):
    assert ours.ids == theirs.ids
    assert ours.summary().keys() == theirs.summary().keys() - {"core_connectivity"}
    for name, value in theirs.summary().items():
        if name not in (*but, "core_connectivity"):
            assert ours.summary()[name] == (pytest.approx(value, rel=1e-6) if isinstance(value, float) else value), name


@pytest.mark.parametrize("name", ["mesh", "power law", "star"])
def test_mcl_gives_the_local_clusters(named, name):
    ours, theirs = map(gk.mcl, named(name))
    np.testing.assert_array_equal(ours.labels, theirs.labels)
    assert ours.attractors == theirs.attractors
    assert_same_figures(ours, theirs)


@pytest.mark.parametrize(
    "options", [{"inflation": 3, "expansion": 3, "loops": "one"}, {"inflation": "auto", "sweep": [3, 5]}], ids=str
)
def test_mcl_follows_arcs_and_options(both, options):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"source": np.arange(2400) // 6, "weight": random.random(2400)})
    frame["target"] = (frame["source"] + random.integers(-9, 10, 2400)) % 400
    ours, theirs = (gk.mcl(graph, **options) for graph in both(frame, directed=True, blocks=2))
    np.testing.assert_array_equal(ours.labels, theirs.labels)
    assert_same_figures(ours, theirs, "sweep")


def test_a_small_memory_budget_cuts_the_flow_finer_or_refuses(named):
    spread, local = named("communities")
    np.testing.assert_array_equal(gk.mcl(spread, 3, memory_budget=0.006).labels, gk.mcl(local, 3).labels)
    with pytest.raises(gk.InvalidInput, match="past the memory budget"):
        gk.mcl(spread, memory_budget=1e-6)


@pytest.mark.parametrize("name", ["communities", "islands", "star"])
def test_connectivity(named, name):
    ours, theirs = map(gk.connectivity, named(name))
    np.testing.assert_array_equal(ours.labels, theirs.labels)
    np.testing.assert_allclose(ours.node_values, theirs.node_values, rtol=1e-6)
    assert set(map(frozenset, ours.blocks)) == set(map(frozenset, theirs.blocks))
    assert (ours.bridges, ours.articulation_points) == (theirs.bridges, theirs.articulation_points)
    assert_same_figures(ours, theirs)


@settings(max_examples=4)
@given(random_graphs(min_nodes=20, max_nodes=90).filter(nx.number_of_edges), st.integers(0, 30))
def test_random_graphs_beside_networkx_and_lapack(both, graph, budget):
    graph.add_edges_from((node, node) for node in graph)  # keeps the lone nodes in the table
    result = gk.connectivity(both(graph, budget)[0])
    graph.remove_edges_from(nx.selfloop_edges(graph))
    assert set(map(frozenset, result.bridges)) == set(map(frozenset, nx.bridges(graph)))
    assert set(result.articulation_points) == set(nx.articulation_points(graph))
    for nodes in map(list, nx.connected_components(graph)):
        values = np.linalg.eigvalsh(nx.laplacian_matrix(graph, nodes).toarray())
        assert result.node_values[nodes] == pytest.approx(values[min(1, len(nodes) - 1)], rel=1e-6)


@pytest.mark.parametrize(
    ("make", "value"),
    [
        (lambda: nx.path_graph(10_000), 4 * math.sin(math.pi / 20_000) ** 2),
        (lambda: with_weights(nx.grid_2d_graph(40, 50), 2.0**500), 2.0**502 * math.sin(math.pi / 100) ** 2),
        (lambda: barbell(1e-12, 40), barbell_connectivity(1e-12, 40)),
        (lambda: nx.hypercube_graph(10), 2),
    ],
    ids=["path", "heavy grid", "barbell", "hypercube"],
)
def test_fiedler_beside_closed_forms(both, make, value):
    assert gk.fiedler(both(make())[0]).value == pytest.approx(value, rel=1e-6, abs=0)


@pytest.mark.parametrize("laplacian", ["symmetric", "random_walk"])
def test_fiedler_vectors(both, laplacian):
    ours, theirs = (gk.fiedler(graph, laplacian) for graph in both(delaunay(3000)))
    np.testing.assert_allclose(ours.vector, theirs.vector, atol=1e-4)
    assert ours.residual <= 1e-4 * ours.value
    assert_same_figures(ours, theirs, "residual")


@pytest.mark.parametrize(("name", "cut"), [("mesh", "sign"), ("islands", "median")])
def test_bisect(named, name, cut):
    ours, theirs = (gk.bisect(graph, cut) for graph in named(name))
    np.testing.assert_array_equal(ours.labels, theirs.labels)
    assert_same_figures(ours, theirs)


def test_a_normalised_sign_cut_beside_lapack(named):
    """λ3 is within 2% of λ2 here, so the solver's tolerance leaves open the sign of an entry next to zero."""
    spread, local = named("communities")
    result, graph = gk.bisect(spread, "sign", objective="normalized_cut"), nx.from_scipy_sparse_array(local.adjacency)
    laplacian = nx.laplacian_matrix(graph).toarray()
    vector = eigh(laplacian, np.diag(laplacian.diagonal()), subset_by_index=[1, 1])[1][:, 0]
    is_clear = np.abs(vector) > 1e-3 * np.abs(vector).max()
    assert is_clear.mean() > 0.99
    assert len(np.unique((result.labels == (vector > 0))[is_clear])) == 1
    assert result.normalized_cut == pytest.approx(nx.normalized_cut_size(graph, np.flatnonzero(result.labels).tolist()))


def test_a_cut_past_the_budget_is_measured_but_not_listed(both, tmp_path):
    spread, _ = both(nx.grid_2d_graph(12, 30), gather_edges=11)
    for result, why in ((gk.bisect(spread), "gather_edges"), (gk.partition(spread, 2), "stay on the cluster")):
        assert result.edge_cut >= 12
        with pytest.raises(gk.InvalidOption, match=why):
            result.table("edges")
        gk.report(result, page := tmp_path / f"{type(result).__name__}.html")
        assert "360" in page.read_text("utf-8")


@pytest.mark.parametrize("name", ["mesh", "communities", "power law", "islands"])
def test_a_refined_bisection_is_near_the_local_one(named, name):
    spread, local = named(name, gather_edges=2000)
    result = gk.bisect(spread)
    assert result.conductance <= 1.25 * gk.bisect(local).conductance
    assert result.smaller_side_size >= local.node_count / 4
    edges = result.cut_edges
    assert edges.weight.sum() == pytest.approx(result.edge_cut)
    assert (result.labels[edges.source] < result.labels[edges.target]).all()


@pytest.mark.parametrize(
    ("name", "parts"), [("mesh", 2), ("mesh", 16), ("communities", 8), ("power law", 4), ("islands", 5), ("star", 3)]
)
def test_partition(named, name, parts):
    spread, local = named(name, gather_edges=2000)
    result = gk.partition(spread, parts)
    graph, labels = nx.from_scipy_sparse_array(local.adjacency), result.labels
    sizes = np.bincount(labels, minlength=parts)
    assert math.floor(0.97 * len(graph) / parts) <= sizes.min() <= sizes.max() <= 1.03 * math.ceil(len(graph) / parts)
    assert result.edge_cut == pytest.approx(gk.evaluate(local, labels).edge_cut)
    assert result.edge_cut <= 1.1 * gk.partition(local, parts).edge_cut + 5
    halos = [nx.node_boundary(graph, np.flatnonzero(labels == part).tolist()) for part in range(parts)]
    assert (result.communication_volume, result.max_halo) == (sum(map(len, halos)), max(map(len, halos)))
    assert result.lightest == pytest.approx(sizes.min() / sizes.mean())
    assert result.neighbors == tuple(tuple(sorted({labels[node] for node in halo})) for halo in halos)
    assert result.part_pieces.tolist() == [
        nx.number_connected_components(graph.subgraph(np.flatnonzero(labels == part).tolist())) for part in range(parts)
    ]


def test_partition_with_shares_and_no_slack(both):
    spread, _ = both(nx.grid_2d_graph(40, 50))
    assert np.bincount(gk.partition(spread, 3, shares=[0.5, 0.3, 0.2], imbalance=0).labels).tolist() == [1000, 600, 400]


def test_more_parts_than_the_coarse_graph_has_nodes(both):
    spread, local = both(nx.grid_2d_graph(40, 50))
    found = gk.partition(spread, 250)
    assert np.bincount(found.labels).tolist() == [8] * 250
    assert found.edge_cut <= 1.25 * gk.partition(local, 250).edge_cut
    star = gk.partition(both(nx.star_graph(299), gather_edges=1)[0], 300)
    assert sorted(star.labels) == list(range(300))


def test_what_has_no_distributed_form_names_the_call_that_gathers(both):
    spread, local = both(nx.karate_club_graph())
    needs = {"count": 2, "labels": "club"}
    for name in CATALOG.keys() - WITH_A_FORM:
        with pytest.raises(gk.InvalidOption, match=rf"{name} has no distributed form.*graph\.gather\(\)"):
            CATALOG[name].run(spread, **{key: value for key, value in needs.items() if key in CATALOG[name].options})
    assert gk.analyze(spread.gather()).summary() == gk.analyze(local).summary()
