"""Improve a bisection by minimum cuts through corridors around its boundary.

A minimum cut moves whole layers of nodes at once, which no search of single moves does where nodes have many edges.
Sanders and Schulz (2011), Engineering multilevel graph partitioning algorithms.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array, csr_array

from graphkit.partitioning.partitioned import PartitionedGraph
from graphkit.partitioning.refiners.interface import Refiner, refine_in_turn
from graphkit.runtime.arrays import Flags, Floats, Ints
from graphkit.runtime.threads import stop_if_abandoned
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import FREE, as_matrix

_SOURCE, _SINK = range(2)
_MOST_FLOW = 2**28  # SciPy's capacities have 32 bits, so weights are scaled until the cut is at most this.


@dataclass(frozen=True)
class Flows:
    """It leaves a partition into more than two parts as it is."""

    widths: tuple[float, ...]
    """Each corridor holds this share of either side's load. They come widest first."""
    refiners: tuple[Refiner, ...]
    """These balance and polish each minimum cut."""

    @timed("flows")
    def refine(self, partitioned: PartitionedGraph, seed: int) -> PartitionedGraph:
        if partitioned.balance.parts != 2:
            return partitioned
        best = partitioned
        depths = None
        for width in self.widths:
            stop_if_abandoned()
            if not best.cut:
                break
            depths = _depths(best) if depths is None else depths
            start = best
            cuts = [start.relabelled(labels) for labels in _minimum_cuts(start, depths <= width)]
            if cuts[0].cut >= start.cut:  # A narrower corridor has no other cuts.
                break
            nearest = min(cuts, key=PartitionedGraph.objective)
            if nearest.parts.spare_nodes.min() >= 0:
                best = min(start, refine_in_turn(self.refiners, nearest, seed), key=PartitionedGraph.objective)
            depths = depths if best is start else None
        return best


def _depths(partitioned: PartitionedGraph) -> Floats:
    """Return, for each node, the share of its side's load that lies no farther from the boundary. Pins lie deepest."""
    from scipy.sparse.csgraph import dijkstra

    level = partitioned.level
    boundary = partitioned.relabelled(partitioned.labels).maybe_boundary.nonzero()[0]
    steps = dijkstra(as_matrix(level.graph), indices=boundary, unweighted=True, min_only=True)
    loads = level.loads.sum(axis=1)
    depths = np.empty(len(loads))
    for side in range(2):
        nodes = np.flatnonzero(partitioned.labels == side)
        nodes = nodes[steps[nodes].argsort(kind="stable")]
        depths[nodes] = loads[nodes].cumsum() / max(loads[nodes].sum(), 1)
    depths[(level.pins != FREE) | np.isinf(steps)] = np.inf
    return depths


def _minimum_cuts(partitioned: PartitionedGraph, is_free: Flags) -> list[Ints]:
    """Return the minimum cuts nearest to either side, among those that move only the free nodes."""
    from scipy.sparse.csgraph import breadth_first_order, maximum_flow

    graph = partitioned.level.graph
    count = 2 + np.count_nonzero(is_free)
    places = np.where(is_free, is_free.cumsum() + 1, partitioned.labels).astype(np.int32)
    tails = np.repeat(places, np.diff(graph.indptr))
    heads = places.take(graph.indices)
    is_kept = tails != heads
    weights = coo_array((graph.weights[is_kept], (tails[is_kept], heads[is_kept])), shape=(count, count)).tocsr()
    scaled = np.minimum(np.ceil(weights.data * min(_MOST_FLOW / partitioned.cut, 1)), 2 * _MOST_FLOW)
    capacities = csr_array((scaled.astype(np.int32), weights.indices, weights.indptr), shape=weights.shape)
    residual = capacities - maximum_flow(capacities, _SOURCE, _SINK).flow
    residual.eliminate_zeros()
    cuts = []
    for terminal, arcs in ((_SOURCE, residual), (_SINK, residual.T)):
        sides = np.full(count, 1 - terminal, np.int32)
        sides[breadth_first_order(arcs, terminal, return_predecessors=False)] = terminal
        cuts.append(sides.take(places))
    return cuts
