"""GraphML and GEXF out, read back by networkx and igraph."""

import igraph as ig
import networkx as nx
import pandas as pd
import pytest

import graphkit as gk
from tests.stores import edges_of

READERS = {"graphml": nx.read_graphml, "gexf": nx.read_gexf}


@pytest.fixture(params=READERS)
def export(request, tmp_path):
    def export(result, **options):
        gk.write(result, export.path, **options)
        return READERS[request.param](export.path)

    export.path = tmp_path / f"out.{request.param}"
    return export


@pytest.mark.parametrize("via", [None, "igraph", "gml", "graphml", "gexf"])
def test_the_source_keeps_its_attributes(export, tmp_path, via):
    source = nx.MultiDiGraph()
    source.add_node("<a&b>", city="서울", age=30)
    source.add_node("lone", age=4)
    source.add_edges_from([("<a&b>", "c", {"weight": 2.0, "since": 1999}), ("<a&b>", "c", {"weight": 3.0}), ("c", "c")])
    graph = source
    if via == "igraph":
        graph = ig.Graph.from_networkx(source, vertex_attr_hashable="name")
    elif via:
        getattr(nx, f"write_{via}")(source, graph := tmp_path / f"in.{via}")
    result = gk.analyze(graph)
    back = export(result)
    assert back.is_directed()
    assert back.nodes["<a&b>"].items() >= {"city": "서울", "age": 30}.items()
    assert "city" not in back.nodes["lone"]
    assert sorted((own["weight"], own.get("since", 0)) for own in back["<a&b>"]["c"].values()) == [(2, 1999), (3, 0)]
    assert back.has_edge("c", "c")
    for name, values in result.columns().items():
        assert [back.nodes[node][name] for node in result.ids] == values.tolist()
    assert edges_of(gk.read(export.path)) == edges_of(gk.read(source))


@pytest.mark.parametrize("as_frame", [False, True])
def test_a_table_keeps_its_other_columns(export, tmp_path, as_frame):
    (path := tmp_path / "edges.csv").write_text("from,to,combined_score,code,note\na,b,900,x07,hi\nb,c,150,y1,\n")
    back = export(gk.mcl(pd.read_csv(path) if as_frame else path))
    assert not back.is_directed()
    assert back["a"]["b"].items() >= {"combined_score": 900, "weight": 900, "code": "x07", "note": "hi"}.items()
    assert "note" not in back["b"]["c"]


def test_a_table_that_lists_both_directions_keeps_its_weights(export, tmp_path):
    (path := tmp_path / "edges.txt").write_text("a b 2\nb a 2\n")
    export(result := gk.mcl(path))
    assert edges_of(gk.read(export.path)) == edges_of(gk.read(path))
    path.write_text("a b 30\n")
    with pytest.raises(gk.StoreError, match="has changed"):
        export(result, overwrite=True)


def test_awkward_attributes(export):
    source = nx.path_graph(3)
    source.nodes[0].update(id="x", start="soon", mixed=1, tags=["p", "q"], about={"a": 1})
    source.nodes[1].update(mixed="two")
    source.edges[0, 1].update(type="KNOWS", key="k")
    back = export(gk.spectrum(source, 2))
    assert list(back) == ["0", "1", "2"]
    assert {"x", "soon", "1", '["p", "q"]', '{"a": 1}'} <= set(map(str, back.nodes["0"].values()))
    assert {"KNOWS", "k"} <= set(back["0"]["1"].values())
    assert abs(back.nodes["1"]["embedding_0"]) == pytest.approx(3**-0.5)


def test_an_attribute_is_replaced_only_when_asked(export):
    club = nx.karate_club_graph()
    with pytest.raises(gk.StoreError, match="already have 'club'"):
        export(gk.mcl(club), properties={"community": "club"})
    gk.write(result := gk.mcl(club), club)
    assert export(result).nodes["0"]["club"] == "Mr. Hi"


@pytest.mark.parametrize(
    ("ids", "message"), [([1, "1"], "both be written as '1'"), (["a", "b\0"], "control character")]
)
def test_what_xml_cannot_hold_is_refused(export, ids, message):
    with pytest.raises(gk.StoreError, match=message):
        export(gk.mcl(nx.path_graph(ids)))
    assert not export.path.exists()


def test_a_matrix_exports_as_it_was_read(export):
    back = export(gk.bisect(nx.to_numpy_array(nx.barbell_graph(3, 0))))
    assert (back.number_of_edges(), back.nodes["5"]["side"]) == (7, 1)


def test_gephis_layout_survives(export, data):
    node = export(gk.mcl(data / "formats/LesMiserables.gexf")).nodes["0.0"]
    assert (node["label"], node["Modularity Class"]) == ("Myriel", 0)
    assert node.get("viz", {}).get("position", node)["x"] == 132.3315
