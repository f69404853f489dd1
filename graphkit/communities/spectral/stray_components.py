"""Which components spectral clustering takes for clusters. Every `sizes` here holds theirs, the largest first."""

import math

import numpy as np
from scipy.sparse import csr_array

from graphkit.communities.spectral.config import CLUSTERING
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.sparse.csr import Csr, degrees
from graphkit.sparse.groups import by_falling_size, without_crossing_edges

_EPSILON = float(np.finfo(float).eps)


def with_strays_detached(graph: Csr, clusters: int | None) -> Csr:
    """Return the graph without the links of small groups that no walk leaves, to within rounding.

    A Gaussian kernel joins every outlier to the rest, and a pair of outliers would otherwise take a cluster.
    """
    if not len(graph.weights) or graph.weights.min() >= _EPSILON * graph.node_count * graph.weights.max():
        return graph
    basins = _basins(graph)
    sizes = np.bincount(basins)
    main = main_count(sizes, clusters)
    if clusters:  # Large groups stay joined even if they outnumber the clusters, as their links say which to merge.
        main = max(main, int(np.count_nonzero(sizes >= CLUSTERING.stray_share * sizes[:main].sum() / clusters)))
    return without_crossing_edges(graph, np.maximum(basins, main - 1)) if main < len(sizes) else graph


def _basins(graph: Csr) -> Ints:
    """Return the closed class to which each node's likeliest walk leads, with the largest basin first.

    Steps whose chance is below rounding are not taken.
    """
    from scipy.sparse.csgraph import connected_components, dijkstra

    sources = np.repeat(np.arange(graph.node_count, dtype=np.int32), np.diff(graph.indptr))
    chances = graph.weights / degrees(graph)[sources]
    is_taken = chances >= _EPSILON
    sources = sources[is_taken]
    targets = graph.indices[is_taken].astype(np.int32)
    lengths = _EPSILON - np.log(chances[is_taken])
    backwards = csr_array((lengths, (targets, sources)), shape=(graph.node_count,) * 2)
    classes = connected_components(backwards, connection="strong")[1]
    open_classes = classes[sources[classes[sources] != classes[targets]]]
    closed = np.flatnonzero(~np.isin(classes, open_classes))
    nearest = dijkstra(backwards, indices=closed, return_predecessors=True, min_only=True)[2]
    return by_falling_size(classes[nearest])


def main_count(sizes: Longs, clusters: int | None) -> int:
    """Count the components that are sure to hold a cluster. The rest are strays."""
    if not clusters:
        return int(np.count_nonzero(sizes >= max(sizes[0] / 20, min(3, (sizes[0] + 1) / 2))))
    # An even cluster is measured on the components that are kept, so a crowd of strays does not raise the bar.
    sizes = sizes[:clusters]
    return int(np.count_nonzero(sizes >= CLUSTERING.stray_share * np.cumsum(sizes) / clusters))


def admitted_within(sizes: Longs, main: int, clusters: int, values: Floats, quotients: Floats) -> int:
    """Count the `clusters` that go to strays, because the cuts that they replace are poor.

    `values` are the main components' eigenvalues, and `quotients` tell how much each eigenvector cuts.
    """
    room, even = clusters - main, sizes[:main].sum() / clusters
    if (
        room
        and np.count_nonzero(sizes[main:] >= max(CLUSTERING.sizeable_nodes, CLUSTERING.sizeable_share * even)) == room
    ):
        # The count is that of the sizeable components, so only a clear eigengap can mean something else.
        rises = values[clusters - 1 : clusters + 1] - values[0]
        if rises[-1] < CLUSTERING.clear_gap * rises[0]:
            return room
    admitted = 0
    for size, quotient in zip(sizes[main:clusters].tolist(), quotients[main:clusters][::-1], strict=False):
        # A lone node or a pair replaces only a cut through a clique or its like; a stray that is nearly large enough
        # replaces any but the cleanest.
        relative_size = math.log(size / 2) / math.log(max(CLUSTERING.stray_share * even, size) / 2) if size > 2 else 0
        if quotient <= min(1 - relative_size, CLUSTERING.max_quotient):
            break
        admitted += 1
    return admitted


def admitted_beside(sizes: Longs, main: int, clusters: int) -> int:
    """Count the strays that are clusters too, beside the `clusters` that the eigengap found in the main components."""
    least = CLUSTERING.stray_share * sizes[:main].sum() / clusters if clusters > main else 0
    return int(np.count_nonzero(sizes[main:] >= max(CLUSTERING.sizeable_nodes, least)))
