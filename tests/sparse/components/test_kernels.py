"""Components and cores against networkx."""

import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from graphkit.arguments.graphs import rows_of
from graphkit.runtime import parallel
from graphkit.runtime.threads import Workers
from graphkit.sparse import cores, frontier
from graphkit.sparse.pieces import connected_components

GRAPHS = {f"{edges} random edges": nx.gnm_random_graph(120, edges, seed=edges) for edges in (0, 60, 120, 240, 1_500)}
GRAPHS |= {
    "path": nx.path_graph(100),
    "grid": nx.convert_node_labels_to_integers(nx.grid_graph((5, 5, 5))),
    "barbell": nx.barbell_graph(20, 30),
    "no node": nx.Graph(),
}


@pytest.fixture(params=[1, 3], autouse=True)
def _small_chunks(request, monkeypatch):
    monkeypatch.setattr(parallel, "_CHUNK_WORK", 8)
    monkeypatch.setattr(parallel, "_THREAD_WORK", 1)
    monkeypatch.setattr(frontier, "_OWN_NODES", 24)
    with Workers(request.param):
        yield


@pytest.mark.parametrize("name", GRAPHS)
def test_components_are_numbered_by_first_node(name):
    labels, count = connected_components(rows_of(gk.read(GRAPHS[name])))
    found = [set(np.flatnonzero(labels == label)) for label in range(count)]
    assert found == sorted(nx.connected_components(GRAPHS[name]), key=min)


@pytest.mark.parametrize("name", GRAPHS)
def test_cores(name):
    rows = rows_of(gk.read(GRAPHS[name]))
    numbers = cores.core_numbers(rows)
    assert dict(enumerate(numbers)) == nx.core_number(GRAPHS[name])
    for k in (0, 1, 2, 3, 19, 20):
        assert np.array_equal(cores.in_core(rows, k), numbers >= k)
