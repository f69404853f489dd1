"""Coarsening gives the same level on any number of threads."""

import numpy as np
import pytest

import graphkit as gk
from benchmarks.families import drawn
from graphkit.arguments.graphs import rows_of
from graphkit.runtime import parallel
from graphkit.runtime.threads import Workers
from graphkit.sparse.coarsening import coarsen, coarsen_by_propagation
from graphkit.sparse.csr import FREE, Level


@pytest.mark.parametrize("family", ["hexahedra", "email"])
def test_clusters_do_not_depend_on_the_threads(family, monkeypatch):
    monkeypatch.setattr(parallel, "_THREAD_WORK", 1)
    rows = rows_of(gk.read(drawn(family, 120_000, 1), directed=False))
    count = rows.node_count
    level = Level(rows, np.ones((count, 1)), np.full(count, FREE, np.int32))
    zones = np.random.default_rng(0).integers(2, size=count, dtype=np.int32)

    def parents(threads):
        with Workers(threads):
            return coarsen(level, zones, 20, 1.05, 1).parents, coarsen_by_propagation(
                level, zones, 20, 16, 2, 1
            ).parents

    alone = parents(1)
    for threads in (2, 3, 16, 64):
        assert np.array_equal(parents(threads), alone)
