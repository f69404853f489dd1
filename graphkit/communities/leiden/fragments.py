"""Make communities connected, without leaving small fragments behind."""

import numpy as np
from scipy.sparse import csr_array

from graphkit.communities.leiden.kernels import Objective, Subcommunities, merge_singletons
from graphkit.runtime.arrays import Flags, Ints
from graphkit.sparse.csr import Csr, as_csr, as_matrix
from graphkit.sparse.groups import group_count, pieces_of, totals, without_gaps


def connected_communities(graph: Csr, objective: Objective, communities: Ints) -> Ints:
    """Split the communities into connected pieces, and let fragments join adjacent pieces for as long as that gains.

    A fragment is a piece that is not its community's largest, or a node that is alone. Only their edges are read.
    """
    labels, count = pieces_of(graph, communities)
    is_fragment = _are_fragments(labels, communities)
    has_edges = np.diff(graph.indptr) > 0
    while len(nodes := np.flatnonzero(is_fragment[labels] & has_edges)):
        rows = as_matrix(graph)[nodes]
        ends = labels[nodes].repeat(np.diff(rows.indptr)), labels[rows.indices]
        between = csr_array((rows.data, ends), shape=(count, count))
        of_pieces = objective._replace(volumes=totals(labels, objective.volumes))
        parents, count = _merged(as_csr(between.indptr, between.indices, between.data), of_pieces, is_fragment)
        if count == len(parents):
            break
        labels = parents.take(labels)
        is_fragment = np.bincount(parents[~is_fragment], minlength=count) == 0
    return labels


def _are_fragments(pieces: Ints, communities: Ints) -> Flags:
    sizes = np.bincount(pieces)
    owners = np.empty(len(sizes), np.int32)
    owners[pieces] = communities
    largest = np.zeros(group_count(owners), np.int64)
    np.maximum.at(largest, owners, sizes)
    # Where pieces tie for the largest, each counts as a fragment.
    is_largest = sizes == largest[owners]
    is_main = is_largest & (np.bincount(owners, is_largest)[owners] == 1)
    return np.asarray(~is_main | (sizes == 1))


def _merged(pieces: Csr, objective: Objective, is_fragment: Flags) -> tuple[Ints, int]:
    """Let each fragment join the adjacent piece with which it gains most. Return each piece's group, and the count."""
    count = pieces.node_count
    groups = Subcommunities.of(objective.volumes)
    fragments = np.flatnonzero(is_fragment).astype(np.uint32)
    one_community = np.zeros(count, np.int32)
    adjacent = np.empty(count + 1, np.uint32)
    merge_singletons(pieces, objective, one_community, fragments, groups, np.zeros(count), adjacent)
    return without_gaps(groups.labels)
