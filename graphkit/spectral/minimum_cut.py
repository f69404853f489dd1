"""The minimum cut of a connected graph, by Nagamochi-Ibaraki contraction (Nagamochi, Ono, Ibaraki 1994).

Each round contracts the edges that a maximum adjacency search shows no lighter cut to cross. The rounds stall where
all degrees are alike, as on a torus. Maximum flows then finish the job.
"""

import numpy as np
from scipy.sparse import csr_array

from graphkit.runtime import checks, progress
from graphkit.runtime.arrays import Flags, Floats, Ints
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr, as_csr, degrees
from graphkit.spectral.kernels import adjacency_order

_ARCS_A_CALL = 1_000_000  # These are few enough for Ctrl-C to be seen promptly.
_STALLED = 0.9  # Contraction has stalled when a round leaves this share of the nodes.


@timed("minimum cut")
def minimum_cut(graph: Csr) -> Ints:
    """Return 1 for the nodes on one side, and 0 for the others.

    A cut's weight is never found by subtracting heavier ones, so it keeps its digits however widely weights differ.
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
        if graph.node_count > _STALLED * len(groups):
            lighter = _lightest_cut_below(graph, bound)
            return np.asarray(sides if lighter is None else lighter[merged_into], np.int32)
    return np.asarray(sides, np.int32)


@timed("maximum flows")
def _lightest_cut_below(graph: Csr, bound: float) -> Flags | None:
    """Send flow from each node in turn to all earlier ones, keeping the flow so far (as Hao and Orlin 1994 do).

    In a random order the earlier nodes soon lie everywhere, so the paths are short. The graph's rows must be sorted.
    """
    nodes, lightest = graph.node_count, None
    arcs = np.arange(len(graph.indices)), graph.indices.view(np.int32), graph.indptr.view(np.int32)
    reverses = csr_array(arcs, shape=(nodes, nodes)).tocsc().data
    network = adjacency_order.empty_flow(graph, reverses)
    first, *others = np.random.default_rng(0).permutation(nodes).tolist()
    network.is_sink[first] = True
    for source in others:
        flow = 0.0
        while flow < bound:
            sent, reached = adjacency_order.augment(graph, network, source, bound - flow)
            flow += sent
            if not sent:
                bound, lightest = flow, network.queue[:reached].copy()
        network.is_sink[source] = True
    if checks.ENABLED:
        both_ways = network.residuals + network.residuals[reverses]
        checks.require(
            np.allclose(both_ways, 2 * graph.weights), "an edge's residual capacities sum to twice its weight"
        )
    return None if lightest is None else np.isin(np.arange(nodes), lightest)


def _contractible_groups(graph: Csr, tails: Ints, degree: Floats, bound: float) -> Ints:
    from scipy.sparse.csgraph import connected_components

    nodes, size, done = graph.node_count, 1, 0
    scan, heap = adjacency_order.start_search(graph, int(degree.argmax()))
    while done < nodes:
        size, done = adjacency_order.mark_contractible(graph, degree, bound, scan, heap, size, done, _ARCS_A_CALL)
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
