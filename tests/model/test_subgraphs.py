"""Subgraphs, and the way from a result on one back to each kind of store."""

import pickle

import igraph as ig
import meshio
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import graphkit as gk
from tests.model.test_tables import command


def assert_same(graph, expected):
    found = graph.to_networkx()
    assert list(found) == [node for node in graph.ids if node in expected]
    assert (graph.node_count, graph.edge_count) == (len(expected), expected.number_of_edges())
    assert dict(found.nodes.items()) == dict(expected.nodes.items())
    assert all(found.edges[one, other]["weight"] == weight for one, other, weight in expected.edges(data="weight"))


@pytest.mark.parametrize("seed", range(6))
def test_agrees_with_networkx(seed):
    network = nx.relabel_nodes(nx.gnm_random_graph(60, 75, seed, directed=seed % 2), lambda node: f"n{node}")
    nx.set_edge_attributes(network, {edge: 1.0 + place for place, edge in enumerate(network.edges)}, "weight")
    nx.set_node_attributes(network, {node: len(node) for node in network}, "length")
    graph, plain = gk.read(network, directed=network.is_directed()), network.to_undirected()
    assert_same(graph.core(2), network.subgraph(nx.k_core(plain, 2)))
    assert_same(graph.largest_component(), network.subgraph(max(nx.connected_components(plain), key=len)))
    assert_same(graph.subgraph("length=2"), network.subgraph(list(network)[:10]))
    assert_same(graph.subgraph(list(network)[::-2]), network.subgraph(list(network)[1::2]))
    again = gk.read(graph.core(2).to_igraph(), directed=graph.directed)
    assert again.ids == graph.core(2).ids
    assert (again.adjacency != graph.core(2).adjacency).nnz == 0


def test_masks_go_by_position_or_by_id():
    graph = gk.read(nx.path_graph("abcd"), node_weight=[1, 2, 3, 4])
    assert graph.subgraph(np.arange(4) > 1).node_weights.tolist() == [3, 4]
    assert graph.subgraph(pd.Series([True, True, False, False], list("dcba"))).ids == ("c", "d")


@pytest.mark.parametrize(
    ("choose", "message"),
    [
        (lambda graph: graph.subgraph([0, 99]), "does not have: 99"),
        (lambda graph: graph.subgraph([]), "No node was chosen"),
        (lambda graph: graph.subgraph(None), "No node was chosen"),
        (lambda graph: graph.subgraph(3), "not a int"),
        (lambda graph: graph.subgraph([True]), "each of the 34 nodes"),
        (lambda graph: graph.subgraph("club=Oficer"), "Its values are 'Mr. Hi', 'Officer'"),
        (lambda graph: graph.core(5), "deepest core is the 4-core"),
        (lambda graph: graph.core(-1), "at least 0"),
    ],
)
def test_bad_choices_are_named(choose, message):
    with pytest.raises(gk.GraphkitError, match=message):
        choose(gk.read(nx.karate_club_graph()))


@pytest.mark.parametrize(
    "text", ["Ann Lee\nBo Ek\n", "id\nAnn Lee\n\nBo Ek", "name,age\nBo Ek,3\nAnn Lee,4\n", "\ufeffAnn Lee\r\nBo Ek\r\n"]
)
@pytest.mark.parametrize("name", ["ids.txt", "ids.csv"])
def test_a_file_of_ids(text, name, tmp_path):
    (tmp_path / name).write_bytes(text.encode())
    graph = gk.read(nx.path_graph(["Ann Lee", "Bo Ek", "Cy"]), subgraph=tmp_path / name)
    assert graph.ids == ("Ann Lee", "Bo Ek")


def test_the_command_drills_into_a_community_of_an_earlier_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command("mcl", "example:karate", "-o", "all.csv")
    command("mcl", "example:karate", "--nodes=all.csv", "--subgraph=community=1", "--core=2", "-o", "one.csv")
    earlier = pd.read_csv("all.csv").query("community == 1")["id"]
    assert set(pd.read_csv("one.csv")["id"]) == set(nx.k_core(nx.karate_club_graph().subgraph(earlier), 2))
    (tmp_path / "ids").write_text("0\n1\n2\n33\n")
    assert "3 nodes, 3 edges" in command("fiedler", "example:karate", "--subgraph=ids", "--largest-component")


def values_on(graph):
    result = gk.fiedler(graph)
    return result, dict(zip(result.ids, result.vector.tolist(), strict=True))


def test_writes_back_to_networkx_also_after_a_pickle():
    result, expected = values_on(gk.read(club := nx.karate_club_graph()).core(2).core(4))
    gk.write(pickle.loads(pickle.dumps(result)), club)
    assert nx.get_node_attributes(club, "fiedler") == expected


@pytest.mark.parametrize("has_names", [False, True])
def test_writes_back_to_igraph(has_names):
    club = ig.Graph.Famous("Zachary")
    ids = [f"n{node}" if has_names else node for node in range(34)]
    if has_names:
        club.vs["name"] = ids
    result, expected = values_on(core := gk.read(club).core(4))
    gk.write(result, club)
    assert club.vs["fiedler"] == [expected.get(node) for node in ids]
    gk.write(result, copy := core.to_igraph())
    assert dict(zip(copy.vs["name"], copy.vs["fiedler"], strict=True)) == expected
    if not has_names:
        club.delete_vertices(5)
        with pytest.raises(gk.StoreError, match="nothing was written"):
            gk.write(result, club, overwrite=True)


@pytest.mark.parametrize("key", [None, "name"])
def test_writes_back_to_neo4j(driver, cypher, key):
    gk.write(gk.read(nx.karate_club_graph()), driver)
    result, expected = values_on(gk.read(driver, key=key, core=4))
    cypher("CREATE (:Other)")  # The write must then check its evidence.
    gk.write(result, driver)
    node_id = "node.name" if key else "elementId(node)"
    assert dict(cypher(f"MATCH (node) WHERE node.fiedler IS NOT NULL RETURN {node_id}, node.fiedler")) == expected
    cypher("MATCH (node {name: 33}) DETACH DELETE node")
    with pytest.raises(gk.StoreError, match="nothing was written"):
        gk.write(result, driver, overwrite=True)


@pytest.mark.parametrize(("suffix", "read"), [("graphml", nx.read_graphml), ("gexf", nx.read_gexf)])
def test_an_export_keeps_the_rest_unless_told(suffix, read, tmp_path):
    club = nx.karate_club_graph()
    club.nodes[11]["fiedler"] = 7.0
    result, expected = values_on(core := gk.read(club).core(4))
    gk.write(result, tmp_path / f"all.{suffix}")
    gk.write(result, tmp_path / f"core.{suffix}", only_subgraph=True)
    gk.write(core, tmp_path / f"bare.{suffix}")
    whole, part, bare = (read(tmp_path / f"{name}.{suffix}", node_type=int) for name in ("all", "core", "bare"))
    assert (whole.number_of_edges(), part.number_of_edges(), bare.number_of_edges()) == (78, 25, 25)
    assert nx.get_node_attributes(whole, "fiedler") == expected | {11: 7.0}
    assert nx.get_node_attributes(part, "fiedler") == expected
    assert nx.get_node_attributes(bare, "club") == {node: club.nodes[node]["club"] for node in expected}


def strip():
    """Six squares in a row."""
    points = [(x, y, 0.0) for x in range(7) for y in range(2)]
    return meshio.Mesh(points, [("quad", [[2 * x, 2 * x + 2, 2 * x + 3, 2 * x + 1] for x in range(6)])])


def test_writes_back_to_a_mesh_and_its_files(tmp_path):
    result = gk.partition(gk.read(mesh := strip()).subgraph([1, 2, 3, 4, 5]).subgraph([2, 3, 4, 5]), 2)
    expected = [-1, -1, *result.labels.tolist()]
    for name in ("m.vtu", "m.part.2", "m.epart.2", "m.npart.2"):
        gk.write(result, tmp_path / name)
    assert meshio.read(tmp_path / "m.vtu").cell_data["part"][0].tolist() == expected
    assert np.loadtxt(tmp_path / "m.part.2").tolist() == np.loadtxt(tmp_path / "m.epart.2").tolist() == expected
    assert np.loadtxt(tmp_path / "m.npart.2")[:6].tolist() == [-1] * 4 + [expected[2]] * 2
    with pytest.raises(gk.StoreError, match="every cell"):
        gk.write(result, tmp_path / "cellDecomposition")
    mesh.cell_data["part"] = [np.full(6, 9)]
    gk.write(result, mesh, overwrite=True)
    assert mesh.cell_data["part"][0].tolist() == [9, 9, *expected[2:]]
    assert result.origin.evidence.surface().nodes.tolist() == [0, 1, 2, 3]


def test_writes_back_to_a_meshs_points():
    result, expected = values_on(gk.read(mesh := strip(), mesh_graph="nodal", subgraph=range(4, 14)))
    gk.write(result, mesh)
    np.testing.assert_equal(mesh.point_data["fiedler"], [expected.get(point, np.nan) for point in range(14)])


def test_writes_back_to_a_picture(tmp_path):
    Image.new("L", (4, 2)).save(tmp_path / "in.png")
    result = gk.partition(gk.read(tmp_path / "in.png", subgraph=range(4, 8)), 2)
    gk.write(result, tmp_path / "out.png")
    assert np.asarray(Image.open(tmp_path / "out.png")).tolist() == [[255] * 4, result.labels.tolist()]
