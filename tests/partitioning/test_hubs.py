"""Each move of a hub visits every node, so these count searches instead of timing them."""

import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from graphkit.partitioning.kernels import fm


@pytest.mark.parametrize("contiguous", [False, True])
def test_fm_searches_in_proportion_to_the_nodes_and_never_again_from_the_hub(monkeypatch, contiguous):
    improve, nodes, searches, revivals = fm.improve, 4_000, [], []

    def counted(level, parts, cache, search, config, done, queued, *others):
        gain, now_done, now_queued = improve(level, parts, cache, search, config, done, queued, *others)
        added = search.pending.take(np.arange(queued, now_queued), mode="wrap")
        searches.append(now_done - done)
        revivals.append(np.count_nonzero(np.diff(level.graph.indptr)[added] >= nodes / 2))
        return gain, now_done, now_queued

    monkeypatch.setattr(fm, "improve", counted)
    graph = nx.gnm_random_graph(nodes, 2 * nodes, seed=1)
    graph.add_edges_from((0, node) for node in range(1, nodes))
    gk.partition(graph, 8, contiguous=contiguous)
    assert nodes <= sum(searches) <= 25 * nodes
    assert sum(revivals) == 0
