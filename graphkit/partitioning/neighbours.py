"""Lower the maximum subdomain degree, as METIS's `minconn` does: each neighbour costs a message in every step."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.sparse import csr_array

from graphkit.partitioning.config import PartitionConfig
from graphkit.partitioning.refinement import PartitionedGraph
from graphkit.runtime.arrays import Ints, Longs
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import FREE, as_matrix


@timed("fewer neighbours")
def with_fewer_neighbours(
    partitioned: PartitionedGraph, config: PartitionConfig, repair: Callable[[Ints], PartitionedGraph | None]
) -> PartitionedGraph:
    """Separate two parts that barely touch, by giving the nodes in between to a third that touches both.

    `repair` restores the guarantees for new labels, or returns None.
    """
    most_cut = partitioned.cut * config.neighbour_cut_allowance
    tries = min(config.neighbour_tries, config.neighbour_work // (len(partitioned.level.graph.indices) + 1) + 5)
    proposals, degrees = _proposals(partitioned), _subdomain_degrees(partitioned)
    for _ in range(tries):
        if (labels := next(proposals, None)) is None:
            break
        if (trial := repair(labels)) and trial.cut <= most_cut and _subdomain_degrees(trial) < degrees:
            partitioned, proposals, degrees = trial, _proposals(trial), _subdomain_degrees(trial)
    return partitioned


def _contacts(partitioned: PartitionedGraph) -> "tuple[Longs, Ints, csr_array[np.float64]]":
    """Return each cut arc's source, the part that it ends in, and the cut between each two parts."""
    boundary, parts = partitioned.maybe_boundary.nonzero()[0], len(partitioned.parts.groups)
    arcs = as_matrix(partitioned.level.graph)[boundary].tocoo()
    sources, ends = boundary[arcs.row], partitioned.labels[arcs.col]
    is_cut = partitioned.labels[sources] != ends
    sources, ends = sources[is_cut], ends[is_cut]
    return sources, ends, csr_array((arcs.data[is_cut], (partitioned.labels[sources], ends)), shape=(parts, parts))


def _subdomain_degrees(partitioned: PartitionedGraph) -> list[int]:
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
