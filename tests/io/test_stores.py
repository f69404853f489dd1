import pickle
import subprocess
import sys

import igraph as ig
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array

import graphkit as gk
from tests.stores import both_ways, edges_of


def test_a_graph_is_immutable_and_its_adjacency_no_copy():
    graph = gk.read(nx.path_graph(3))
    assert np.shares_memory(graph.adjacency.data, graph.adjacency.data)
    with pytest.raises(ValueError, match="read-only"):
        graph.adjacency.data[0] = 5
    with pytest.raises(AttributeError):
        graph.ids = ()


def test_a_graph_shares_nothing_with_its_source():
    matrix = nx.to_scipy_sparse_array(nx.path_graph(3), dtype=float)
    graph = gk.read(matrix, directed=True)
    matrix.data[:] = 7
    assert set(edges_of(graph).values()) == {1}


def test_a_graph_cannot_be_read_again_in_another_way():
    graph = gk.read(nx.path_graph(3))
    assert gk.read(graph) is graph
    with pytest.raises(gk.InvalidOption, match="already read"):
        gk.read(graph, weight=None)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.floats(0, 1e9)), min_size=1), st.randoms())
def test_row_order_changes_no_bit(records, random):
    records = [*records, (0, 1, 1.0)]  # Reading refuses a table of which no edge is left.
    one, other = (pd.DataFrame(rows) for rows in (records, random.sample(records, len(records))))
    assert edges_of(gk.read(one)) == edges_of(gk.read(other))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (7.5, "No adapter takes a float"),
        ("https://user:secret@example.org", "No adapter takes this kind of address"),
        (np.ones((3, 2)), r"square.*\(3, 2\)"),
        (np.ones((2, 2), complex), "complex"),
        (np.array([[0, 1e308], [1e308, 0]]), "more than a float holds"),
        (coo_array((2**31, 2**31)), "past the limit"),
        (pd.DataFrame({"source": [1, None], "target": [2, 3]}), "Row 1 lacks"),
        (pd.DataFrame({"a": [1], "b": [2], "c": [3]}), "'a', 'b', 'c'.*ends"),
        ("example:karat", "Did you mean 'karate'"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_bad_sources(source, message):
    with pytest.raises(gk.InvalidInput, match=message):
        gk.read(source)


def test_a_frames_columns_are_found_by_name():
    frame = pd.DataFrame({"Year": [1999], "Target": [2.5], "WEIGHT": [4], "Source": [1]})
    graph = gk.read(frame)
    assert edges_of(graph) == both_ways({(1, 2.5): 4})
    assert type(graph.ids[0]) is int
    assert graph.origin.notes["unused_numeric_columns"] == ["Year"]
    assert edges_of(gk.read(frame, ends=["year", "source"], weight="target")) == both_ways({(1, 1999): 2.5})


def test_unnamed_igraph_vertices_go_by_index_until_they_are_renumbered():
    graph = ig.Graph.Famous("Zachary")
    result = gk.mcl(graph)
    gk.write(result, graph)
    assert graph.vs["community"] == result.labels.tolist()
    graph.delete_vertices(0)
    graph.add_vertices(1)
    with pytest.raises(gk.StoreError, match="indices may name other vertices"):
        gk.write(result, graph, overwrite=True)


@pytest.mark.parametrize(
    ("properties", "message"),
    [(["comunity"], "Did you mean 'community'"), ({"side": "x", "community": "x"}, "one name"), ([], "No column")],
)
def test_bad_properties(properties, message):
    graph = nx.path_graph(4)
    with pytest.raises(gk.InvalidOption, match=message):
        gk.write(gk.analyze(graph), graph, properties=properties)


def test_a_matrix_holds_no_properties():
    with pytest.raises(gk.InvalidInput, match="cannot hold node properties"):
        gk.write(gk.mcl(np.ones((2, 2))), np.eye(2))


def test_import_and_help_load_no_heavy_library():
    script = (
        "import sys, graphkit.cli\n"
        "graphkit.cli.build()(['analyze', '--help'], standalone_mode=False)\n"
        "assert not {'numba', 'networkx', 'igraph', 'neo4j', 'pandas'} & sys.modules.keys()"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=False).returncode == 0


def test_an_unweighted_graph_stores_one_weight_however_it_was_made():
    graph = gk.read(nx.petersen_graph())
    assert graph.adjacency.data.flags.c_contiguous
    for each in (graph, pickle.loads(pickle.dumps(graph)), graph.core(2), gk.read(graph.adjacency)):
        assert each.weights.tolist() == [1] * 30
        assert each.weights.strides == (0,)


def test_reading_takes_a_bound_on_its_threads():
    assert gk.read(nx.petersen_graph(), threads=3).edge_count == 15
    with pytest.raises(gk.InvalidOption, match="threads"):
        gk.read(nx.petersen_graph(), threads=0)
