"""The lightest cut of a connected graph, by rounds of contraction (Nagamochi, Ono, Ibaraki 1994)."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from graphkit import kernels, progress
from graphkit.kernels.arrays import Csr, Floats, Ints, as_csr
from graphkit.numerics.groups import degrees

_ARCS_A_CALL = 1_000_000  # few enough for Ctrl-C to be seen promptly


def minimum_cut(graph: Csr) -> Ints:
    """Return 1 for the nodes on one side, and 0 for the others.

    Each cut that is tried is a contracted node's degree. That is a sum with no subtraction, so it keeps its digits
    however widely the weights differ.
    """
    merged_into = np.arange(graph.node_count, dtype=np.int32)
    bound, sides = np.inf, merged_into == 0
    while graph.node_count > 1:
        progress.report("Finding the minimum cut", 1 - graph.node_count / len(merged_into))
        degree = degrees(graph)
        if degree.min() < bound:
            bound, sides = float(degree.min()), merged_into == degree.argmin()
        tails = np.repeat(np.arange(graph.node_count, dtype=np.int32), np.diff(graph.indptr))
        groups = _contractible_groups(graph, tails, degree, bound)
        graph, merged_into = _contracted(graph, tails, groups), groups[merged_into]
    return np.asarray(sides, np.int32)


def _contractible_groups(graph: Csr, tails: Ints, degree: Floats, bound: float) -> Ints:
    nodes, arcs = graph.node_count, len(graph.indices)
    scan = kernels.minimum_cut.Scan(
        np.empty(nodes, np.int32), np.zeros(nodes, bool), np.zeros(nodes), np.zeros(arcs, bool)
    )
    heap = kernels.heap.Heap(np.zeros(arcs + 1), np.empty(arcs + 1, np.int32))
    heap.nodes[0], size, done = degree.argmax(), 1, 0
    while done < nodes:
        size, done = kernels.minimum_cut.mark_contractible(graph, degree, bound, scan, heap, size, done, _ARCS_A_CALL)
    # No cut between the last two nodes is lighter than the last one's degree, so every round merges a pair.
    ones = np.append(tails[scan.is_contractible], scan.order[-2])
    others = np.append(graph.indices[scan.is_contractible], scan.order[-1])
    merges = csr_array((np.ones(len(ones)), (ones, others)), shape=(nodes, nodes))
    return np.asarray(connected_components(merges, directed=False)[1], np.int32)


def _contracted(graph: Csr, tails: Ints, groups: Ints) -> Csr:
    ones, others, count = groups[tails], groups[graph.indices], int(groups.max()) + 1
    kept = ones != others
    matrix = csr_array((graph.weights[kept], (ones[kept], others[kept])), shape=(count, count))
    return as_csr(matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), matrix.data)
