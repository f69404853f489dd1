"""Each move of a hub visits every node, so FM must not search from one again and again."""

import networkx as nx
import numpy as np

import graphkit as gk
from graphkit.partitioning.kernels import fm


def test_fm_never_searches_again_from_a_hub(monkeypatch):
    """A region's ring buffer holds its first seeds, and after them the nodes that it queued again."""
    search_region, nodes, queued_again = fm.search_region, 4_000, []

    def watched(spans, level, parts, cache, workspaces, *others):
        workspaces.pending[:] = 2**32 - 1
        gains = search_region(spans, level, parts, cache, workspaces, *others)
        later = workspaces.pending[:, np.diff(spans.spans).max() :]
        queued_again.extend(np.diff(level.graph.indptr)[later[later < 2**32 - 1]])
        return gains

    monkeypatch.setattr(fm, "search_region", watched)
    graph = nx.gnm_random_graph(nodes, 2 * nodes, seed=1)
    graph.add_edges_from((0, node) for node in range(1, nodes))
    gk.partition(graph, 8)
    assert 0 < max(queued_again) < nodes / 2
