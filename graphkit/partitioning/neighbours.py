"""Lower the greatest number of neighbours that a part has: each costs a parallel job a message a step."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.sparse import csr_array

from graphkit.partitioning.refinement import PartitionedGraph
from graphkit.runtime.arrays import Ints
from graphkit.sparse.csr import FREE, as_matrix

_MAX_TRIES = 200
_WORK = 300_000_000  # arcs visited over all tries
_CUT_ALLOWANCE = 1.03


def with_fewer_neighbours(
    partitioned: PartitionedGraph, mended: Callable[[Ints], PartitionedGraph | None]
) -> PartitionedGraph:
    """Part two parts that barely touch, by giving the nodes in between to a third that touches both.

    `mended` restores the guarantees for new labels, or returns None.
    """
    most_cut, tries = (
        partitioned.cut * _CUT_ALLOWANCE,
        min(_MAX_TRIES, _WORK // (len(partitioned.level.graph.indices) + 1) + 5),
    )
    proposals, crowding = _proposals(partitioned), _crowding(partitioned)
    for _ in range(tries):
        if (labels := next(proposals, None)) is None:
            break
        if (trial := mended(labels)) and trial.cut <= most_cut and _crowding(trial) < crowding:
            partitioned, proposals, crowding = trial, _proposals(trial), _crowding(trial)
    return partitioned


def _contacts(
    partitioned: PartitionedGraph,
) -> "tuple[np.ndarray[tuple[int], np.dtype[np.int64]], Ints, csr_array[np.float64]]":
    """Each cut arc's source and the part that it ends in; and the cut between each two parts."""
    border, parts = partitioned.may_border.nonzero()[0], len(partitioned.parts.teams)
    arcs = as_matrix(partitioned.level.graph)[border].tocoo()
    sources, ends = border[arcs.row], partitioned.labels[arcs.col]
    is_cut = partitioned.labels[sources] != ends
    sources, ends = sources[is_cut], ends[is_cut]
    return sources, ends, csr_array((arcs.data[is_cut], (partitioned.labels[sources], ends)), shape=(parts, parts))


def _crowding(partitioned: PartitionedGraph) -> list[int]:
    return sorted(np.diff(_contacts(partitioned)[2].indptr).tolist(), reverse=True)


def _proposals(partitioned: PartitionedGraph) -> Iterator[Ints]:
    sources, ends, cuts = _contacts(partitioned)
    counts = np.diff(cuts.indptr)
    around = np.split(cuts.indices, cuts.indptr[1:-1])
    for part in np.flatnonzero(counts == counts.max()).tolist():
        for other in around[part][np.argsort(cuts[[part]].data, kind="stable")[:3]].tolist():
            for third in np.intersect1d(around[part], around[other])[:2].tolist():
                for giver, touched in ((part, other), (other, part)):
                    nodes = sources[(partitioned.labels[sources] == giver) & (ends == touched)]
                    if (partitioned.level.pins[nodes] == FREE).all():
                        labels = partitioned.labels.copy()
                        labels[nodes] = third
                        yield labels
