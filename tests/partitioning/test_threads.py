"""A partition is the same on any number of threads, at sizes that reach each parallel step."""

import numpy as np
import pytest

import graphkit as gk
from benchmarks.families import drawn


@pytest.mark.parametrize(
    ("family", "edges", "parts", "options"),
    [
        ("tetrahedra", 150_000, 2, {}),
        ("tetrahedra", 150_000, 12, {"contiguous": True}),
        ("hexahedra", 150_000, 700, {"imbalance": 0.005}),
        ("stiffness", 500_000, 12, {}),
        ("coauthorship", 200_000, 5, {}),
        ("email", 200_000, 300, {"min_fill": 0}),
    ],
)
def test_threads_change_nothing(family, edges, parts, options):
    graph = gk.read(drawn(family, edges, 1))
    alone = gk.partition(graph, parts, threads=1, **options)
    arcs = graph.adjacency.tocoo()
    assert alone.edge_cut == np.count_nonzero(alone.labels[arcs.row] != alone.labels[arcs.col]) / 2
    assert np.bincount(alone.labels, minlength=parts).min() > 0
    for threads in (2, 3, 16, 64):
        shared = gk.partition(graph, parts, threads=threads, **options)
        assert (shared.labels == alone.labels).all()
        assert (shared.neighbors, shared.communication_volume) == (alone.neighbors, alone.communication_volume)
