import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import graphkit as gk
from tests.graphs import groups, random_graphs, with_loads
from tests.reference.spectra import connectivity_by_node


def test_columns_equal_those_of_the_single_algorithms():
    graph = nx.les_miserables_graph()
    columns = gk.analyze(graph, 3).columns()
    for single in (gk.connectivity(graph), gk.fiedler(graph), gk.bisect(graph), gk.mcl(graph), gk.partition(graph, 3)):
        for name in single.columns().keys() - {"articulation", "cut_off"}:
            np.testing.assert_allclose(columns[name], single.columns()[name], rtol=1e-12)


def test_part_is_written_only_if_asked():
    expected = ["component", "algebraic_connectivity", "fiedler", "side", "community", "community_connectivity"]
    assert list(gk.analyze(nx.path_graph(4)).columns()) == expected


@given(random_graphs())
def test_community_connectivity_is_that_of_the_communitys_subgraph(graph):
    result = gk.analyze(graph)
    expected = connectivity_by_node(graph, groups(result, "community"))
    assert dict(enumerate(result.community_connectivity)) == pytest.approx(expected, rel=1e-6)


def test_a_missed_bound_carries_the_whole_analysis():
    graph = gk.read(with_loads(nx.path_graph(4), [9, 1, 1, 1]), node_weight="load")
    with pytest.raises(gk.NotConverged, match="Node 0 weighs 9") as caught:
        gk.analyze(graph, 2)
    assert "community" in caught.value.best.columns()
