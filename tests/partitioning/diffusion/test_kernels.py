"""The diffusion kernels are compared with networkx on tiny graphs."""

import networkx as nx
import numpy as np
import pytest

from graphkit.partitioning.kernels.diffusion import Flow, Ranking, follow_flow, rank_from
from graphkit.partitioning.kernels.gain_cache import GainCache
from graphkit.partitioning.kernels.moves import heap_for
from graphkit.partitioning.kernels.regions import Regions
from tests.partitioning.test_kernels import GRAPH, GRID, LEVEL, NODES, UNEVEN_STRIPS, partitioned


def ranked(labels, roots):
    ranking = Ranking(np.full(24, -1), np.zeros(24, np.int32))
    rank_from(GRAPH, labels, np.resize(roots, 24), len(roots), ranking)
    return ranking


def supports(labels, ranks):
    return [sum(labels[v] == labels[u] and ranks[v] < ranks[u] for v in GRID[u]) for u in GRID]


def test_ranks_rise_with_the_distance_from_the_root():
    labels, roots = UNEVEN_STRIPS.astype(np.int32), [0, 13, 23]
    ranking = ranked(labels, roots)
    assert ranking.supports.tolist() == supports(labels, ranking.ranks)
    for part, root in enumerate(roots):
        distances = nx.shortest_path_length(GRID.subgraph(NODES[labels == part]), root)
        assert [distances[node] for node in sorted(distances, key=ranking.ranks.item)] == sorted(distances.values())


@pytest.mark.parametrize(("amounts", "sizes"), [([4, 4], [8, 8, 8]), ([3, 0], [9, 11, 4]), ([99, 0], [1, 19, 4])])
def test_a_flow_is_followed_and_splits_no_part(amounts, sizes):
    state = partitioned(UNEVEN_STRIPS, 8)
    ranking, flow = (
        ranked(state.labels, [0, 13, 23]),
        Flow(np.array([0, 1, 2, 2]), np.array([1, 2]), np.array(amounts, float)),
    )
    moved = follow_flow(
        LEVEL,
        state.parts,
        GainCache.of(LEVEL, Regions.whole(state.labels, NODES), 1),
        heap_for(LEVEL),
        ranking,
        flow,
        NODES,
    )
    assert np.bincount(state.labels).tolist() == sizes
    assert moved == np.count_nonzero(state.labels != UNEVEN_STRIPS)
    assert ranking.supports.tolist() == supports(state.labels, ranking.ranks)
    assert all(nx.is_connected(GRID.subgraph(NODES[state.labels == part])) for part in range(3))
