"""Components and weak points on a cluster, beside the local forms."""

import networkx as nx
import numpy as np

import graphkit as gk


def test_components_and_damage_equal_the_local_ones(both):
    graphs = both(nx.gnm_random_graph(300, 280, seed=0))
    for algorithm in (gk.components, gk.critical_nodes):
        ours, theirs = map(algorithm, graphs)
        np.testing.assert_equal(ours.columns(), theirs.columns())
        assert ours.figures() == theirs.figures()
    np.testing.assert_equal(*(gk.connectivity(graph).table("edges") for graph in graphs))
