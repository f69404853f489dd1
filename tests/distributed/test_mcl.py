import networkx as nx
import numpy as np

import graphkit as gk


def test_ties_in_components_that_cross_blocks_fall_as_on_one_machine(both):
    pieces = [nx.cycle_graph(10), nx.path_graph(3), nx.grid_2d_graph(7, 7, periodic=True)]
    ours, theirs = (gk.mcl(graph, 3, select=4, recover=4) for graph in both(nx.disjoint_union_all(pieces * 7)))
    np.testing.assert_array_equal(ours.labels, theirs.labels)


def test_a_flow_that_repeats_itself_ends_as_on_one_machine(both):
    graphs = both(nx.disjoint_union(nx.cycle_graph(12), nx.petersen_graph()))
    ours, theirs = (gk.mcl(graph, 1.4, select=3, recover=0) for graph in graphs)
    assert ours.rounds == theirs.rounds < 100
    np.testing.assert_array_equal(ours.labels, theirs.labels)
