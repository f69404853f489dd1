"""`graphkit.metis`, beside pymetis."""

import inspect

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

import graphkit as gk
from graphkit import metis
from graphkit.model.incidence import UNUSED, induced_parts

GRID = nx.convert_node_labels_to_integers(nx.grid_2d_graph(20, 30))
LISTS = [list(GRID[node]) for node in GRID]
QUADS = [[start, start + 1, start + 22, start + 21] for start in range(21 * 20) if start % 21 < 20]


@pytest.fixture
def pymetis():
    return pytest.importorskip("pymetis")


def test_the_names_are_those_of_pymetis(pymetis):
    def parameters(function):
        return [(each.name, each.kind, each.default) for each in inspect.signature(function).parameters.values()]

    for name in ("part_graph", "part_mesh", "CSRAdjacency", "GraphPartition", "MeshPartition"):
        assert parameters(getattr(metis, name)) == parameters(getattr(pymetis, name))
    for name in ("PType", "GType", "ObjType", "CType", "IPType", "RType"):
        assert all(getattr(getattr(pymetis, name), member.name) == member for member in getattr(metis, name))


@pytest.mark.parametrize("parts", [2, 6, 12])
def test_part_graph(pymetis, parts):
    ours, theirs = metis.part_graph(parts, LISTS), pymetis.part_graph(parts, LISTS)
    assert list(map(type, ours)) == list(map(type, theirs))
    cut, labels = ours
    assert cut == sum(labels[one] != labels[other] for one, other in GRID.edges) <= 1.05 * theirs.edge_cuts
    assert np.bincount(labels).max() <= (1.001 if parts <= 8 else 1.03) * 600 / parts


def test_every_form_of_a_graph_gives_the_same(pymetis):
    matrix, expected = nx.to_scipy_sparse_array(GRID), metis.part_graph(3, LISTS, options=metis.Options(seed=4))
    for form in (
        {"adjacency": dict(enumerate(map(np.array, LISTS)))},
        {"adjacency": GRID},
        {"adjacency": pymetis.CSRAdjacency(matrix.indptr, matrix.indices)},
        {"xadj": matrix.indptr.tolist(), "adjncy": matrix.indices, "eweights": matrix.data, "vweights": [1] * 600},
    ):
        assert metis.part_graph(3, **form, options=pymetis.Options(seed=4)) == expected


def test_weights_and_shares():
    path = metis.CSRAdjacency([0, 1, 3, 5, 6], [1, 0, 2, 1, 3, 2])
    cut, labels = metis.part_graph(3, path, vweights=[3, 1, 1, 1], eweights=[7, 7, 1, 1, 1, 1], tpwgts=[2, 0, 2])
    assert (cut, list(labels)) in [(7, [0, 2, 2, 2]), (7, [2, 0, 0, 0])]


def test_the_volume_is_returned_as_the_cut():
    volume, labels = metis.part_graph(9, LISTS, options=metis.Options(objtype=metis.ObjType.VOL))
    assert volume == sum(len({labels[other] for other in GRID[node]} - {labels[node]}) for node in GRID)


def test_small_graphs():
    assert list(metis.part_graph(1, [[1], [0]]).vertex_part) == [0, 0]
    assert sorted(metis.part_graph(5, [[1], [0], []]).vertex_part) == [0, 1, 2]
    assert sorted(metis.part_graph(2, [[], []]).vertex_part) == [0, 1]
    assert list(metis.part_graph(2, []).vertex_part) == []
    with pytest.warns(RuntimeWarning, match="not contiguous"):
        assert metis.part_graph(2, [[1], [0], [3], [2]], contiguous=True).edge_cuts == 0


@pytest.mark.parametrize(
    "arguments", [{}, {"gtype": metis.GType.DUAL, "ncommon": 2}, {"tpwgts": [1, 1, 2, 4]}], ids=str
)
def test_part_mesh(pymetis, arguments):
    ours, theirs = metis.part_mesh(4, np.array(QUADS), **arguments), pymetis.part_mesh(4, QUADS, **arguments)
    # pymetis reports no cut for a dual graph. Four squares of 10 × 10 cells cut 40 faces.
    assert ours.edge_cuts <= 1.05 * (40 if "gtype" in arguments else theirs.edge_cuts)
    shares = np.array(arguments.get("tpwgts", [2] * 4)) / 8
    for own, other in zip(ours[1:], theirs[1:], strict=True):
        assert (type(own), len(own)) == (type(other), len(other))
        assert (np.bincount(own) <= 1.03 * np.ceil(shares * len(own))).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"adjacency": [[1], [2]]}, "no node 2"),
        ({"adjacency": {1: [2], 2: [1]}}, "numbered from 0"),
        ({"adjacency": [[0.5], [0]]}, "whole numbers"),
        ({"xadj": [1, 2, 3], "adjncy": [2, 1]}, "must rise from 0"),
        ({"adjacency": [[1], [0]], "eweights": [1]}, "eweights has 1"),
        ({"adjacency": [[1], [0]], "vweights": [1, 1, 1]}, "vweights has 3"),
        ({"adjacency": [[1], [0]], "tpwgts": [1]}, "tpwgts has 1"),
        ({"adjacency": [[1], [0]], "options": metis.Options(numbering=1)}, "numbering"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(gk.GraphkitError, match=message):
        gk.metis.part_graph(2, **arguments)


@given(st.integers(0, 10**6))
def test_an_induced_part_is_that_of_a_column(seed):
    random = np.random.default_rng(seed)
    incidence, labels = random.random((30, 12)) < 0.2, random.integers(-1, 5, 12)
    for row, part in zip(incidence, induced_parts(csr_array(incidence.astype(np.int32)), labels), strict=True):
        assert part in (set(labels[row]) - {-1} or {-1 if row.any() else UNUSED})
