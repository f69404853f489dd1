"""The search that large graphs get, on graphs that are made to count as large."""

import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from benchmarks.families import drawn
from graphkit.runtime import parallel
from graphkit.spectral import multilevel
from graphkit.spectral.bottleneck import bottleneck_beside
from graphkit.spectral.config import CONFIG

FAMILIES = ["triangles", "attachment", "email"]


def graph_of(family):
    if family == "attachment":
        return gk.read(nx.barabasi_albert_graph(4_000, 5, seed=1))
    return gk.read(drawn(family, 20_000, 1), directed=False)


@pytest.fixture(autouse=True)
def _all_graphs_are_large(monkeypatch):
    monkeypatch.setattr(multilevel, "CONFIG", CONFIG._replace(large_arcs=0, coarse_arcs=5_000, narrow_arcs=5_000))


@pytest.mark.parametrize("family", FAMILIES)
def test_cuts_do_not_depend_on_the_threads(family, monkeypatch):
    monkeypatch.setattr(parallel, "_CHUNK_WORK", 512)
    monkeypatch.setattr(parallel, "_THREAD_WORK", 1)
    graph = graph_of(family)
    alone = gk.bisect(graph, threads=1).labels, gk.bottleneck(graph, threads=1).labels
    for threads in (2, 3, 16, 64):
        assert np.array_equal(gk.bisect(graph, threads=threads).labels, alone[0])
    assert np.array_equal(gk.bottleneck(graph, threads=16).labels, alone[1])


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("objective", ["conductance", "ratio_cut", "normalized_cut"])
@pytest.mark.parametrize("share", [0.25, 0.5])
def test_each_objective_is_near_that_of_the_search_for_small_graphs(family, objective, share, monkeypatch):
    graph = graph_of(family)
    result = gk.bisect(graph, objective=objective, min_share=share)
    assert result.smaller_side_size >= int(share * graph.node_count)
    monkeypatch.undo()
    other = gk.bisect(graph, objective=objective, min_share=share)
    assert getattr(result, objective) <= (1.15 if family == "triangles" else 1.04) * getattr(other, objective)


@pytest.mark.parametrize("sizes", [(500, 500), (300, 700)])
def test_planted_sides_are_found_whatever_the_weights(sizes):
    graph = nx.random_partition_graph(sizes, 0.04, 0.004, seed=1)
    weights = np.random.default_rng(0).uniform(1e-9, 2e-9, graph.number_of_edges())
    nx.set_edge_attributes(graph, dict(zip(graph.edges, weights, strict=True)), "weight")
    assert gk.bisect(graph).conductance <= nx.conductance(graph, range(sizes[0]), weight="weight") * (1 + 1e-9)


def test_the_bottleneck_beside_a_bisection_is_as_thin_as_the_usual_one():
    graph = gk.read(nx.disjoint_union(nx.path_graph(3), nx.powerlaw_cluster_graph(2_000, 2, 0.3, seed=1)))
    beside = bottleneck_beside(gk.bisect(graph, seed=3), graph, 3)
    usual = gk.bottleneck(graph, seed=3)
    assert beside.conductance == pytest.approx(usual.conductance, rel=0.01)
    assert 0.98 * usual.cheeger_lower < beside.cheeger_lower <= usual.cheeger_lower


def test_a_network_with_heavy_tailed_weights_is_cut_as_a_small_one_is(monkeypatch):
    graph = nx.barabasi_albert_graph(4_000, 5, seed=1)
    weights = np.random.default_rng(0).lognormal(0, 3, graph.number_of_edges())
    nx.set_edge_attributes(graph, dict(zip(graph.edges, weights, strict=True)), "weight")
    as_large = gk.bisect(graph).labels
    monkeypatch.undo()
    assert np.array_equal(as_large, gk.bisect(graph).labels)
