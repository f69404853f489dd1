import bz2
import gzip
import lzma

import igraph as ig
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import mmwrite

import graphkit as gk
from tests.stores import both_ways, edges_of

GRAPHML = (
    '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{}<graph edgedefault="undirected">{}</graph></graphml>'
)
WRITERS = {"graphml": nx.write_graphml, "gexf": nx.write_gexf, "gml": nx.write_gml}

names = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=5).map("n{}".format)
records = st.lists(st.tuples(names, names, st.floats(1e-9, 1e9)), min_size=1, max_size=12)


@pytest.mark.parametrize("suffix", WRITERS)
@given(records, st.booleans())
def test_what_networkx_writes_is_read_back(tmp_path, suffix, edges, directed):
    graph = nx.MultiDiGraph() if directed else nx.MultiGraph()
    graph.add_nodes_from(["007", "NA", "서울"])
    graph.add_weighted_edges_from([*edges, *edges[:2], ("007", "NA", 1.0)])  # Loops alone would be refused.
    WRITERS[suffix](graph, tmp_path / f"graph.{suffix}")
    for options in ({}, {"directed": True}):
        read = gk.read(tmp_path / f"graph.{suffix}", **options)
        assert read.ids == tuple(graph)
        assert edges_of(read) == edges_of(gk.read(graph, **options))


@pytest.mark.parametrize(("suffix", "key"), [("graphml", "name"), ("gml", "name"), ("net", None)])
def test_what_igraph_writes_is_read_back(tmp_path, suffix, key):
    graph = ig.Graph.TupleList([("a b", "c", 1e-05), ("c", "d", 2), ("c", "d", 3)], weights=True)
    graph.write(str(tmp_path / f"graph.{suffix}"))
    assert edges_of(gk.read(tmp_path / f"graph.{suffix}", key=key)) == both_ways({("a b", "c"): 1e-05, ("c", "d"): 5})


@given(st.integers(0, 99), st.booleans(), st.booleans())
def test_what_scipy_writes_is_read_back(tmp_path, seed, is_symmetric, is_dense):
    random = np.random.default_rng(seed)
    matrix = random.random((7, 7)) * (random.random((7, 7)) < 0.3)
    graph = gk.read(matrix + matrix.T * is_symmetric, directed=True)
    mmwrite(tmp_path / "graph.mtx", graph.adjacency.toarray() if is_dense else graph.adjacency)
    read = gk.read(tmp_path / "graph.mtx", directed=True)
    assert list(read.ids) == [1, 2, 3, 4, 5, 6, 7]
    np.testing.assert_array_equal(read.adjacency.toarray(), graph.adjacency.toarray())


@pytest.mark.parametrize(("suffix", "pack"), [("gz", gzip.compress), ("BZ2", bz2.compress), ("xz", lzma.compress)])
def test_packed_files(read, suffix, pack):
    packed = pack("\n".join(nx.generate_gml(nx.path_graph("abc"))).encode())
    assert read(packed, f"graph.gml.{suffix}").ids == ("a", "b", "c")


def test_how_a_file_starts_outweighs_its_name(read):
    assert read("%%MatrixMarket matrix coordinate pattern general\n5 5 1\n1 2\n", "matrix.txt").node_count == 5
    assert read("*Vertices 3\n*Edges\n1 2\n", "network.dat").node_count == 3
    assert read(GRAPHML.format("", '<node id="x"/>'), "export.xml").ids == ("x",)


def test_graphml_defaults_and_weights_declared_as_text(read):
    key = '<key id="w" for="edge" attr.name="Weight" attr.type="string"><default>7</default></key>'
    edges = '<edge source="1" target="2"/><edge source="2" target="3"><data key="w">0.5</data></edge>'
    assert edges_of(read(GRAPHML.format(key, edges), "g.graphml")) == both_ways({(1, 2): 7, (2, 3): 0.5})


@pytest.mark.parametrize("space", ["http://www.gexf.net/1.1draft", "http://www.gexf.net/1.3", "http://gexf.net/1.3"])
def test_gexf_from_each_gephi(read, space):
    nodes = '<nodes><node id="0" label="Ann"/><node id="1" label="Bo"/></nodes>'
    text = f'<gexf xmlns="{space}"><graph>{nodes}<edges><edge source="0" target="1" weight="3"/></edges></graph></gexf>'
    assert edges_of(read(text, "g.gexf")) == both_ways({(0, 1): 3})
    assert read(text, "g.gexf", key="label").ids == ("Ann", "Bo")


def test_gml_ids_are_labels_where_those_differ(read):
    text = 'graph [ node [ id 5 label "{}" ] node [ id 7 label "b" ] edge [ source 5 target 7 value 2 ] ]'
    assert edges_of(read(text.format("한"), "g.gml")) == both_ways({("한", "b"): 2})
    assert read(text.format("b"), "g.gml").ids == read(text.format("a"), "g.gml", key="id").ids == (5, 7)
    with pytest.raises(gk.InvalidInput, match="cannot be the key"):
        read(text.format("b"), "g.gml", key="label")


def test_pajek_arcs_and_edges_keep_their_kinds(read):
    text = '*Vertices 3\r\n1 "a"\r\n2 "b"\r\n3 "c"\r\n*Arcs :1 "likes"\r\n1 2 2\r\n2 1 3\r\n\r\n*Edges\r\n\r\n2 3\r\n'
    assert edges_of(read(text, "g.net")) == both_ways({("a", "b"): 3, ("b", "c"): 1})
    assert edges_of(read(text, "g.net", directed=True)) == {("a", "b"): 2, ("b", "a"): 3, **both_ways({("b", "c"): 1})}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.graphml", GRAPHML.format("\n", '\n<node id="x"/>')[:-12], "line 3"),
        ("g.gml", "graph [\nnode [ id 1 ]\nnode [", r"line 4"),
        ("g.gml", "graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 weight NAN ] ]", "weight nan"),
        ("g.net", '*Vertices 3\n1 "a"\n', "line 2: .*cut short"),
        ("g.net", "*Vertices 3\n*Arcs\n1 2\n*Edges\n1 3\n2", "line 6"),
        ("g.net", "*Vertices 3\n*Edges\n1 2 NaN\n", "line [34]"),
        ("g.mtx", "%%MatrixMarket matrix coordinate real general\n3 3 3\n1 2 1\n", "line 3: .*cut short"),
        ("g.mtx", "%%MatrixMarket matrix coordinate real general\n3 3 1\n1 2 0,5\n", "line 3: '1 2 0,5'"),
        ("g.mtx", "%%MatrixMarket matrix coordinate real general\n3 3 1\n1 2 -1\n", "transform to abs or pattern"),
        ("g.mtx", "%%MatrixMarket matrix coordinate real general\n3 4 1\n1 2 1\n", "square"),
        ("g.xls", "", r"Save it as \.xlsx"),
        ("g.zip", "", "Unpack it"),
    ],
)
def test_bad_files_name_the_cause(read, name, text, message):
    with pytest.raises(gk.InvalidInput, match=message):
        read(text, name)


def test_xml_reads_no_outside_entity(read, tmp_path):
    (tmp_path / "private.txt").write_text("hunter2")
    doctype = f'<!DOCTYPE graphml [<!ENTITY outside SYSTEM "{(tmp_path / "private.txt").as_uri()}">]>'
    key = '<key id="n" for="node" attr.name="name" attr.type="string"/>'
    with pytest.raises(gk.InvalidInput, match="entity") as caught:
        read(doctype + GRAPHML.format(key, '<node id="a"><data key="n">&outside;</data></node>'), "g.graphml")
    assert "hunter2" not in str(caught.value)


PUBLISHED = {
    "formats/lesmiserables.gml": (77, 254),
    "formats/celegansneural.gml": (297, 2148),
    "formats/LesMiserables.gexf": (77, 254),
    "formats/USAir97.net": (332, 2126),
    "formats/dolphins.net": (62, 159),
    "formats/chesapeake.mtx": (39, 170),
    "formats/jagmesh7.mtx": (1138, 3156),
    "formats/GD01_b.mtx": (18, 26),
    "formats/LFAT5.mtx": (14, 16, "abs"),
    "formats/west0067.mtx": (67, 287, "pattern"),
    "formats/neo4j": (6, 9),
    "networks/football.gml": (115, 613),
    "networks/polbooks.gml": (105, 441),
    "networks/polblogs.gml": (1490, 16715),
    "networks/dolphins.gml": (62, 159),
    "networks/cora.gml": (2708, 5278),
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_files(data, name):
    nodes, edges, transform = (*PUBLISHED[name], None)[:3]
    graph = gk.read(data / name, transform=transform)
    assert (graph.node_count, graph.edge_count) == (nodes, edges)


def test_one_network_in_three_formats(data):
    gml = edges_of(gk.read(data / "formats/lesmiserables.gml"))
    assert gml["Valjean", "Cosette"] == 31
    assert gml.keys() == edges_of(gk.read(data / "formats/LesMiserables.gexf", key="label")).keys()
    assert sorted(gml.values()) == sorted(gk.read(data / "formats/lesmis.graph").weights)
