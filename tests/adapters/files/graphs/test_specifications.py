"""GraphML, GEXF, Pajek and GML beyond what the usual libraries write."""

import random
from collections import Counter
from contextlib import suppress
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphkit as gk
from graphkit.model.network import by_attribute
from graphkit_adapters.files.graphs import gml
from graphkit_adapters.files.graphs.xml_elements import parse
from tests.stores import both_ways, edges_of

NESTED = """<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="http://www.yworks.com/xml/graphml">
<key id="w" for="all" attr.name="weight" attr.type="double"><default>5</default></key>
<key id="g" for="node" yfiles.type="nodegraphics"/>
<key id="t" for="node" attr.name="tags" attr.type="string" attr.list="long"/>
<graph edgedefault="directed"><!-- <node id="no"/> -->
<node id = 'a>"'><port name="p"/><data key="t">[1, 2]</data>
<data key="g"><y:ShapeNode
><y:Geometry x="1.5" y="2"/><y:NodeLabel><![CDATA[A & <B>]]></y:NodeLabel></y:ShapeNode></data>
</node>
<node id="g"><graph edgedefault="undirected"><node id="b"/><node id="c"/>
<edge source="b" target="c"><data key="w"> 2 </data></edge></graph>
<data key="g"><y:GroupNode><y:NodeLabel>Group</y:NodeLabel></y:GroupNode></data></node>
<edge source="a&gt;&#34;" target="b" sourceport="p"/><edge source="a>&quot;" target="b"/>
<edge source="g" target="&#xe9;" directed="false"/>
</graph></graphml>
"""
DYNAMIC = """<gexf xmlns="http://gexf.net/1.3" xmlns:viz="http://gexf.net/1.3/viz">
<graph mode="dynamic" defaultedgetype="directed">
<attributes class="node">
<attribute id="0" title="tags" type="liststring"><default>x|y</default></attribute></attributes>
<nodes><node id="a" start="1"><viz:size value="2"/><nodes><node id="b"/></nodes></node>
<node id="c"><attvalues><attvalue for="0" value="[p, 'q']"/></attvalues><parents><parent for="a"/></parents></node>
</nodes><edges count="3">
<edge source="a" target="b" weight="9"><attvalues>
<attvalue for="weight" value="1" start="1" end="2"/><attvalue for="weight" value="4" start="3"/></attvalues></edge>
<edge source="b" target="c" type="mutual" weight="2"/><edge source="b" target="c" kind="other"/>
</edges></graph></gexf>
"""
PROJECT = """*Network two modes
*Vertices 5 2
1 "a b" 0.1 0.2 box ic Red [1-3]
*Matrix
1 0 2
0 3 0
*Edgeslist
2 3 5
# a comment
*Edges :2 "likes"
1 4 c Blue
*Partition sides
*Vertices 5
1
1
2
2
2
"""
SAMPLES = {"g.graphml": NESTED, "g.gexf": DYNAMIC, "g.paj": PROJECT}


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "ISO-8859-1"])
def test_nested_graphml_with_mixed_directions(read, encoding):
    text = NESTED.replace("UTF-8", encoding).replace("&#xe9;", "é").replace("\n", "\r\n")
    graph = read(text.encode(encoding), "g.graphml", directed=True, node_attributes=["label", "tags", "parent", "x"])
    assert graph.ids == ('a>"', "g", "b", "c", "é")
    assert edges_of(graph) == {('a>"', "b"): 10, **both_ways({("b", "c"): 2, ("g", "é"): 5})}
    assert graph.node_attributes["label"] == ("A & <B>", "Group", None, None, None)
    assert graph.node_attributes["parent"] == (None, None, "g", "g", None)
    assert (list(graph.node_attributes["tags"][0]), graph.node_attributes["x"][0]) == ([1, 2], 1.5)
    counted = ("nested_graphs_flattened", "ports_ignored", "undeclared_nodes_added", "undirected_edges_read_both_ways")
    assert [graph.origin.notes[name] for name in counted] == [1, 1, 1, 2]


def test_dynamic_gexf_with_a_hierarchy(read):
    graph = read(DYNAMIC, "g.gexf", directed=True, node_attributes=["tags", "pid"])
    assert edges_of(graph) == {("a", "b"): 2.5, ("b", "c"): 3, ("c", "b"): 2}
    assert list(map(list, graph.node_attributes["tags"])) == [["x", "y"], ["x", "y"], ["p", "q"]]
    assert graph.node_attributes["pid"] == (None, "a", None)
    counted = ("changing_values_averaged", "lifetimes_ignored", "parent_links_ignored")
    assert [graph.origin.notes[name] for name in counted] == [1, 1, 2]


def test_a_two_mode_pajek_project(read):
    graph = read(PROJECT, "g.paj")
    assert edges_of(graph) == both_ways({(1, 3): 1, (1, 5): 2, (2, 4): 3, (2, 3): 1, (2, 5): 1, (1, 4): 1})
    assert graph.origin.notes.items() >= {"comment_lines_skipped": 1, "node_data_lines_ignored": 5}.items()


def test_a_weight_in_the_edges_own_tag(read):
    text = '<graphml><graph><edge source="a" target="b" weight="3"/></graph></graphml>'
    assert edges_of(read(text, "g.graphml")) == both_ways({("a", "b"): 3})


def test_an_entity_of_the_file_itself_is_read(read):
    text = '<!DOCTYPE graphml [<!ENTITY n "Ann">]><graphml><graph><node id="&n;"/></graph></graphml>'
    assert read(text, "g.graphml").ids == ("Ann",)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("g.graphml", "</graphml>", "<graph/></graphml>", "line 16: .*2 graphs"),
        ("g.graphml", '<node id="c"/>', "<hyperedge/>", "line 11: a hyperedge"),
        ("g.graphml", '<node id="c"/>', "<locator/>", "another file"),
        ("g.graphml", '<node id="c"/>', "<node/>", "line 11: .*'id' is missing"),
        ("g.graphml", '<port name="p"/>', '<node id="z"/>', "not directly inside"),
        ("g.graphml", '"false"', '"both"', "directed must be"),
        ("g.graphml", "> 2 <", ">2,5<", "weight '2,5'"),
        ("g.gexf", 'count="3"', 'count="4"', "states 4 edges, but holds 3"),
        ("g.paj", "0 3 0\n", "0 3\n", "line 4: the matrix has 5 entries"),
        ("g.paj", "2 3 5", "2 3 6", "line 8: '6' is not a vertex"),
        ("g.paj", "1 4 c Blue", "1 4 3 5", "needs \\*Edgeslist"),
        ("g.paj", ':2 "likes"', "2", "states 2 links, but 1"),
        ("g.paj", "*Partition", "*Network", "a second network"),
        ("g.paj", "*Edgeslist", "*Events", "unknown"),
    ],
)
def test_what_is_not_one_graph_is_refused(read, name, old, new, message):
    with pytest.raises(gk.InvalidInput, match=message):
        read(SAMPLES[name].replace(old, new), name)


def test_gml_values_are_those_that_networkx_reads():
    text = """Creator "yFiles" # a comment with a "quote" and a [
    graph [ directed 1
      node [ id a label "R&amp;D &#233; &#x41; &nope; ?a=1&copy=2 # [x]" size -1.5E+2 empty "[]" ]
      node [ id -7 label "two
         lines"
         graphics [ x 1 fill "#FF0000" Line [ point [ x .5 ] point [ x 2. ] ] ]
         tags "_networkx_list_start" tags 1 pair 1 pair 2 far -INF ]
      edge [ source a target -7 value +3 ]
    ]"""
    network, expected = gml.load(text.encode(), Counter()), nx.parse_gml(text, label=None)
    assert (network.ids, network.directed) == (tuple(expected), True)
    assert network.node_attributes == by_attribute(expected.nodes.values())
    assert network.edge_attributes == {"value": [3]}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("node [ id 1 ] node [ id 1 ]", "id 1 comes twice"),
        ("node [ id 1 ] node [ x 1 ]", "node number 2 needs exactly one id"),
        ("node [ id 1 ] edge [ source 1 target 2 ]", "node 2, which is not listed"),
        ("node [ id 1\nx 1,5 ]", "'x 1,5.* line 2"),
        ('node [ id 1 label "a ]', "label.* line 1"),
        ("node [ id 1 ] ] graph [", "more than one graph"),
        ("node [ id 1 ] ]", "found ']'"),
    ],
)
def test_faults_in_gml_are_named(read, body, message):
    with pytest.raises(gk.InvalidInput, match=message):
        read(f"graph [ {body} ]", "g.gml")


def test_a_gml_edge_outside_the_graph_is_refused(read):
    with pytest.raises(gk.InvalidInput, match="0 of its 1 edges"):
        read("graph [ node [ id 1 ] node [ id 2 ] ] edge [ source 1 target 2 ]", "g.gml")


texts = st.text("<>&\"'=/ \t\n;#]aé서", min_size=1, max_size=8)


@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=5))
def test_values_and_text_are_what_elementtree_wrote(pairs):
    root = ElementTree.Element("gexf")
    for value, text in pairs:
        ElementTree.SubElement(root, "item", value=value).text = text
    elements = parse(ElementTree.tostring(root), "GEXF")
    rows = np.arange(1, len(pairs) + 1)
    assert (
        list(zip(elements.attribute(rows, "value").to_pylist(), elements.text(rows).to_pylist(), strict=True)) == pairs
    )


@pytest.mark.parametrize("suffix", ["graphml", "gexf"])
@given(st.lists(texts, min_size=2, max_size=5, unique=True))
def test_awkward_ids_are_written_whole(tmp_path, suffix, ids):
    gk.write(gk.read(nx.path_graph(ids)), path := tmp_path / f"g.{suffix}", overwrite=True)
    assert list(getattr(nx, f"read_{suffix}")(path)) == ids == list(gk.read(path).ids)


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files_raise_only_our_errors(read, name):
    assert read(SAMPLES[name], name).edge_count
    draw, rounds, read_count = random.Random(0), 200, 0
    for _ in range(rounds):
        mark = draw.choice('"\n ')
        pieces = SAMPLES[name].split(mark)
        pieces[draw.randrange(len(pieces))] = draw.choice([*pieces, "", "-1", "1e999", "9" * 30, "nan", "²", "[[]]"])
        with suppress(gk.GraphkitError):
            read_count += read(mark.join(pieces), name).node_count > 0
    assert 0 < read_count < rounds
