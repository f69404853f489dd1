"""Coarsening clusters a level's nodes, and contracts each cluster into one node of the next level."""

import numpy as np

from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Ints, read_only
from graphkit.runtime.jit import index
from graphkit.runtime.parallel import Chunk, chunks, parallel
from graphkit.runtime.timers import timed
from graphkit.sparse.clustering.matching import Matching, match
from graphkit.sparse.clustering.propagation import propagate_labels
from graphkit.sparse.contraction import Coarsening, contract
from graphkit.sparse.csr import Level
from graphkit.sparse.groups import without_gaps

# These values are empirical. The partitioner and the multigrid preconditioner share them.
_LEAST_SHRINKAGE = 0.95  # Coarsening is stuck when more than this share of the nodes would remain.
_HEAVIEST_NODE = 3  # A cluster may weigh this many times the mean node of the coarsest level.
_LEAST_WEIGHT = 1e-3  # Each node weighs this share of the mean more, so that weightless ones do not merge forever.
_TOTAL_SIZE = 2**30  # Clusters count in 32-bit sizes, so node weights are scaled to this sum.


@timed("coarsening")
def coarsen(level: Level, zones: Ints, contraction_limit: float, join_threshold: float, seed: int) -> Coarsening | None:
    """Return a level of about half the size, or None at the limit or when stuck. Only nodes of equal `zones` merge."""
    count = len(zones)
    if count <= contraction_limit:
        return None
    progress.report("Coarsening")
    max_size = int(_TOTAL_SIZE * min(_HEAVIEST_NODE / contraction_limit, 1))
    matching = Matching(_node_sizes(level), read_only(zones), float(join_threshold), seed)
    parents, clusters = without_gaps(match(level.graph, matching, max_size), count)
    return contract(level, parents, clusters) if clusters <= _LEAST_SHRINKAGE * count else None


@timed("coarsening")
def coarsen_by_propagation(
    level: Level, zones: Ints, contraction_limit: float, growth: float, rounds: int, seed: int
) -> Coarsening | None:
    """Like `coarsen`, but cluster by size-constrained label propagation, up to `growth` times the mean node's weight.

    On a social network this removes edges as well as nodes, which matching does not.
    """
    count = len(zones)
    if count <= contraction_limit:
        return None
    progress.report("Coarsening")
    max_size = int(_TOTAL_SIZE * min(_HEAVIEST_NODE / contraction_limit, growth / count, 1))
    labels = propagate_labels(level.graph, _node_sizes(level), read_only(zones), max_size, rounds, seed)
    parents, clusters = without_gaps(labels, 2 * count)
    if clusters > _LEAST_SHRINKAGE * count:  # Matching also merges nodes that have no edges.
        return coarsen(level, zones, contraction_limit, 1.0, seed)
    return contract(level, parents, clusters)


def _node_sizes(level: Level) -> Ints:
    """Return each node's loads, summed over the constraints, as a positive share of `_TOTAL_SIZE`."""
    count = len(level.loads)
    pieces = chunks(count)
    total = float(_add_loads(pieces, level.loads).sum())
    least = _LEAST_WEIGHT * total / count or 1.0
    sizes = np.empty(count, np.int32)
    _scale_loads(pieces, level.loads, least, total + least * count, sizes)
    return sizes


@parallel
def _add_loads(chunk: Chunk, loads: Floats) -> float:
    total = 0.0
    for node in range(index(chunk.first), index(chunk.stop)):
        for constraint in range(loads.shape[1]):
            total += loads[node, constraint]
    return total


@parallel
def _scale_loads(chunk: Chunk, loads: Floats, least: float, total: float, sizes: Ints) -> None:
    for node in range(index(chunk.first), index(chunk.stop)):
        weight = least
        for constraint in range(loads.shape[1]):
            weight += loads[node, constraint]
        sizes[node] = int(weight / total * _TOTAL_SIZE) + 1
