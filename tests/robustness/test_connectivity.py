import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from scipy import sparse

import graphkit as gk
from tests.graphs import groups, random_graphs
from tests.reference.spectra import connectivity_by_node


def test_three_separate_cliques():
    result = gk.connectivity(nx.disjoint_union_all([nx.complete_graph(5)] * 3))
    assert (result.algebraic_connectivity, result.component_count) == (0, 3)
    assert result.labels.tolist() == [0] * 5 + [1] * 5 + [2] * 5
    assert result.columns()["algebraic_connectivity"] == pytest.approx([5] * 15)


@given(random_graphs())
def test_agrees_with_networkx(graph):
    result = gk.connectivity(graph)
    components = sorted(nx.connected_components(graph), key=lambda nodes: (-len(nodes), min(nodes)))
    assert groups(result, "component") == set(map(frozenset, components))
    assert [result.labels[min(nodes)] for nodes in components] == list(range(len(components)))
    assert dict(enumerate(result.node_values)) == pytest.approx(connectivity_by_node(graph, components), rel=1e-6)
    assert set(map(frozenset, result.bridges)) == set(map(frozenset, nx.bridges(graph)))
    assert set(result.articulation_points) == set(nx.articulation_points(graph))


def test_the_summary_names_the_weak_links():
    summary = gk.connectivity(nx.path_graph([(0, 0), "b", 7])).summary()
    assert (summary["bridges"], summary["articulation_points"]) == ([[[0, 0], "b"], ["b", 7]], ["b"])


def test_depth_has_no_limit():
    result = gk.connectivity(nx.path_graph(50_000))
    assert (result.bridge_count, result.articulation_point_count) == (49_999, 49_998)


def test_arcs_count_as_edges():
    arcs = nx.DiGraph([(0, 1), (1, 0), (2, 1), (2, 2)])
    assert gk.connectivity(gk.read(arcs, directed=True)).algebraic_connectivity == pytest.approx(1)


@pytest.mark.slow
def test_a_large_graph_gives_the_same_on_any_number_of_threads():
    ends = np.random.default_rng(0).integers(50_000, size=(2, 90_000))
    graph = gk.read(sparse.coo_array((np.ones(90_000), tuple(ends))), directed=False)
    one, other = (gk.connectivity(graph, threads=threads) for threads in (1, 16))
    for table in ("nodes", "edges"):
        assert one.to_pandas(table).equals(other.to_pandas(table))
    assert one.blocks == other.blocks
    assert set(one.articulation_points) == set(nx.articulation_points(graph.to_networkx()))
