"""A result is a value: nothing that happens to its source reaches it."""

import copy
import pickle

import igraph as ig
import meshio
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import coo_array, csr_array

import graphkit as gk

SECRET = "an attribute that nobody asked for"


def networkx_source():
    graph = nx.Graph([("a", "b", {"weight": 2.0, "note": SECRET, "tags": [["x"]]}), ("b", "c", {"weight": 3.0})])

    def change():
        graph.edges["a", "b"]["tags"][0].append("y")
        graph.edges["a", "b"]["weight"] = 9
        graph.clear_edges()

    return graph, change


def igraph_source():
    graph = ig.Graph.from_networkx(networkx_source()[0], vertex_attr_hashable="name")

    def change():
        graph.es[0]["tags"][0].append("y")
        graph.delete_edges()

    return graph, change


def frame_source():
    columns = {"weight": [2.0, 3.0], "note": [SECRET, None], "tags": [[["x"]], None]}
    frame = pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"], **columns})

    def change():
        frame["tags"][0][0].append("y")
        frame.loc[0, ["target", "weight"]] = "c", 9.0

    return frame, change


@pytest.mark.parametrize("make", [networkx_source, igraph_source, frame_source])
def test_an_export_is_the_graph_as_analysed(make, tmp_path):
    source, change = make()
    result = gk.strong_components(source)
    change()
    gk.write(copy.deepcopy(result), tmp_path / "whole.graphml")
    whole = nx.read_graphml(tmp_path / "whole.graphml")
    assert whole["a"]["b"].items() >= {"weight": 2, "note": SECRET, "tags": '[["x"]]'}.items()
    assert whole.number_of_edges() == 2

    pickled = pickle.dumps(result)
    assert SECRET.encode() not in pickled
    gk.write(pickle.loads(pickled), tmp_path / "bare.graphml")
    assert nx.read_graphml(tmp_path / "bare.graphml")["b"]["c"]["weight"] == 3


@pytest.mark.parametrize("form", [np.array, csr_array, coo_array])
@pytest.mark.parametrize("directed", [False, True])
def test_a_matrix_shares_no_memory(form, directed):
    matrix = form(np.array([[0, 2.0], [2.0, 0]]))
    graph, points = gk.read(matrix, directed=directed), gk.read_points(array := np.ones((2, 2)))
    (matrix if form is np.array else matrix.data)[:] = array[:] = 7
    assert (graph.weights.tolist(), points.features.max()) == ([2, 2], 1)


def test_node_attributes_are_copied():
    source = nx.path_graph(2)
    source.nodes[0]["vector"] = np.zeros(2)
    graph = gk.read(source, node_attributes=["vector"])
    source.nodes[0]["vector"] += 1
    assert not graph.node_attributes["vector"][0].any()


def test_a_mesh_is_saved_as_analysed(tmp_path):
    corners = np.array([[0.0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]])
    mesh = meshio.Mesh(corners, [("triangle", np.array([[0, 1, 2], [1, 2, 3]]))], point_data={"heat": np.ones(4)})
    result = gk.strong_components(mesh)
    pickled = pickle.dumps(result)
    assert b"heat" not in pickled
    with pytest.raises(gk.StoreError, match="pickle"):
        gk.write(pickle.loads(pickled), tmp_path / "out.vtu")
    gk.write(pickle.loads(pickled), mesh)
    mesh.points[:] = mesh.point_data["heat"][:] = mesh.cells[0].data[:] = 0
    gk.write(result, tmp_path / "out.vtu")
    back = meshio.read(tmp_path / "out.vtu")
    assert (back.points.sum(), back.point_data["heat"].sum(), back.cells[0].data.sum()) == (4, 4, 9)
    with pytest.raises(gk.StoreError, match="not those"):
        gk.write(result, mesh, overwrite=True)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_copy_is_immutable(clone):
    result, points = clone(gk.strong_components(nx.path_graph(3))), clone(gk.read_points([[1.0]]))
    assert not any(array.flags.writeable for array in (result.labels, result.source.weights, points.features))


def test_a_renamed_gexf_attribute_replaces_no_other(tmp_path):
    source = nx.Graph()
    source.add_node("a", type="one", type_="two")
    gk.write(gk.read(source), tmp_path / "out.gexf")
    assert nx.read_gexf(tmp_path / "out.gexf").nodes["a"].items() >= {"type__": "one", "type_": "two"}.items()


def test_columns_of_one_name_are_all_exported(tmp_path):
    frame = pd.DataFrame([["a", "b", "one", "two"]], columns=["source", "target", "note", "note"])
    gk.write(gk.read(frame), tmp_path / "out.graphml")
    assert nx.read_graphml(tmp_path / "out.graphml")["a"]["b"].items() >= {"note": "one", "note_": "two"}.items()
