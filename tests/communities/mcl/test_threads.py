"""Markov clustering gives the same bits on any number of threads, with every loop cut into many chunks."""

import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from graphkit.communities.mcl import rounds
from graphkit.runtime import parallel

GRAPHS = {
    "network": lambda: nx.powerlaw_cluster_graph(600, 3, 0.5, seed=0),
    "grid": lambda: nx.grid_2d_graph(30, 30),
    "components": lambda: nx.disjoint_union_all([nx.star_graph(200), *map(nx.cycle_graph, range(3, 30))]),
    "directed": lambda: nx.gnm_random_graph(600, 1_500, seed=0, directed=True),
}


def outcome(graph, threads):
    flows = []
    result = gk.mcl(graph, threads=threads, on_round=lambda _, flow: flows.append((flow.indices, flow.data)))
    return result.labels, result.attractors, flows


@pytest.mark.parametrize("name", GRAPHS)
def test_threads_chunks_and_pools_change_no_bit(monkeypatch, name):
    graph = gk.read(GRAPHS[name](), directed=name == "directed")
    expected = outcome(graph, 1)
    monkeypatch.setattr(parallel, "_CHUNK_WORK", 32)
    monkeypatch.setattr(parallel, "_THREAD_WORK", 1)
    changes = {"first_slots": 16, "pool_entries": 512, "products_a_launch": 20_000}
    monkeypatch.setattr(rounds, "CONFIG", rounds.CONFIG._replace(least_shared_products=0, chunk_products=1, **changes))
    for threads in (1, 2, 3, 16, 64):
        np.testing.assert_equal(outcome(graph, threads), expected)
