"""Matching and label propagation, in one chunk and in sub-rounds."""

import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from graphkit.arguments.graphs import rows_of
from graphkit.sparse.clustering import admission, matching
from graphkit.sparse.clustering.propagation import propagate_labels
from graphkit.sparse.coarsening import coarsen, coarsen_by_propagation
from graphkit.sparse.csr import FREE, Level, as_matrix

GRAPHS = {
    "grid": nx.grid_2d_graph(9, 10),
    "hubs": nx.barabasi_albert_graph(90, 2, 1),
    "star": nx.star_graph(89),
    "pairs": nx.Graph((node, node + 1) for node in range(0, 90, 2)),
    "lone nodes": nx.compose(nx.empty_graph(90), nx.path_graph(20)),
}
ZONES = (np.arange(90) >= 60).astype(np.int32)

pytestmark = pytest.mark.parametrize("name", GRAPHS)


@pytest.fixture(params=[0, 10**9], ids=["sub-rounds", "one chunk"], autouse=True)
def _small_chunks(request, monkeypatch):
    monkeypatch.setattr(matching, "_LEAST_SHARED_ARCS", request.param)
    monkeypatch.setattr(admission, "_LEAST_CHUNK_WORK", 16)


@pytest.mark.parametrize("by_propagation", [False, True])
def test_the_coarse_level_is_the_galerkin_product(name, by_propagation):
    loads = np.random.default_rng(0).integers(1, 3, (90, 2)).astype(float)
    level = Level(rows_of(gk.read(GRAPHS[name])), loads, np.full(90, FREE, np.int32))
    step = coarsen_by_propagation(level, ZONES, 6, 4, 2, 1) if by_propagation else coarsen(level, ZONES, 6, 0.6, 1)
    projection = np.eye(len(step.members))[step.parents]
    expected = projection.T @ as_matrix(level.graph) @ projection
    np.fill_diagonal(expected, 0)
    assert (as_matrix(step.coarse.graph).toarray() == expected).all()
    assert (step.coarse.loads == projection.T @ loads).all()
    assert (ZONES[step.members][step.parents] == ZONES).all()
    assert len(step.members) <= (82 if name == "lone nodes" else 70)


@pytest.mark.parametrize("seed", range(3))
def test_no_cluster_outgrows_its_limit(name, seed):
    rows = rows_of(gk.read(GRAPHS[name]))
    sizes = np.random.default_rng(seed).integers(1, 6, 90, dtype=np.int32)
    matched = matching.match(rows, matching.Matching(sizes, ZONES, 100.0, seed), 9)
    for labels in (matched, propagate_labels(rows, sizes, ZONES, 9, 2, seed)):
        assert 5 < np.bincount(labels, sizes).max() <= 9
