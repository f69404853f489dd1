"""Simulated annealing, for tiny graphs and strong bisections. It needs a table of nodes × parts.

Johnson, Aragon, McGeoch and Schevon (1989), Optimization by simulated annealing: part I, graph partitioning.
"""

import numpy as np

from graphkit.partitioning.kernels import annealing
from graphkit.partitioning.refinement import PartitionedGraph
from graphkit.runtime.arrays import Floats
from graphkit.runtime.threads import spans, stop_if_abandoned
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import FREE, as_matrix

_VISITS_PER_CALL = 2_000_000  # These are few enough for Ctrl-C to be seen promptly.


@timed("annealing")
def annealed(start: PartitionedGraph, temperatures: Floats, seed: int) -> PartitionedGraph:
    """Return the best balanced partition met, or else `start`. `config` gives the temperatures' unit."""
    level, limits = start.level, start.parts.limits
    nodes = np.flatnonzero(level.pins == FREE)
    if not (start.cut and len(nodes) and level.loads.any()):
        return start
    edge_weight, node_weight = level.graph.weights.mean(), level.loads.sum(axis=1).mean()
    excess = start.excess + start.shortfall
    best_cut, parts = np.inf if excess else start.cut, start.copy(limits).parts
    state = annealing.Annealing(
        np.asarray(as_matrix(level.graph) @ np.eye(len(limits))[start.labels]),
        start.labels.copy(),
        np.array([start.cut, excess, edge_weight / node_weight, best_cut]),
    )
    unit = edge_weight * (len(level.graph.indices) / len(level.pins)) ** 0.5
    for first, last in spans(len(temperatures), _VISITS_PER_CALL // len(nodes) + 1):
        stop_if_abandoned()
        annealing.anneal(level, parts, state, nodes, unit * temperatures[first:last], seed + first)
    return start.relabelled(state.best_labels) if state.totals[3] < best_cut else start
