"""Make communities connected, without leaving small fragments behind."""

import numpy as np
from scipy.sparse import csr_array

from graphkit.communities.leiden.ratings import Objective
from graphkit.communities.leiden.refinement import refine
from graphkit.communities.leiden.schedule import Schedule
from graphkit.runtime.arrays import Flags, Ints, Longs
from graphkit.runtime.primitives import gather, offsets
from graphkit.sparse.csr import Csr, as_csr
from graphkit.sparse.groups import first_members, group_count, group_sizes
from graphkit.sparse.pieces import pieces_of


def connected_communities(graph: Csr, objective: Objective, communities: Ints, rng: np.random.Generator) -> Ints:
    """Split the communities into connected pieces, and let fragments join adjacent pieces for as long as that gains.

    A fragment is a piece that is not its community's largest, or a node that is alone. Only their edges are read.
    """
    labels, count = pieces_of(graph, communities)
    is_fragment = _are_fragments(graph, labels, count, communities)
    while is_fragment.any():
        nodes = np.flatnonzero(gather(is_fragment.astype(np.int32), labels))
        between = _edges_of(graph, nodes, labels, count)
        of_pieces = objective.of_groups(labels, count)
        parents, count = _merged(between, of_pieces, is_fragment, rng)
        if count == len(parents):
            break
        labels = gather(parents, labels)
        is_fragment = np.bincount(parents[~is_fragment], minlength=count) == 0
    return labels


def _edges_of(graph: Csr, nodes: Longs, pieces: Ints, count: int) -> Csr:
    """Return the graph of the pieces, with only the arcs that leave these nodes."""
    starts = graph.indptr[nodes]
    lengths = (graph.indptr[nodes + 1] - starts).astype(np.int64)
    arcs = np.arange(lengths.sum()) + (starts - offsets(lengths)[:-1]).repeat(lengths)
    ends = pieces[nodes].repeat(lengths), pieces[graph.indices[arcs]]
    between = csr_array((graph.weights[arcs], ends), shape=(count, count))
    return as_csr(between.indptr, between.indices, between.data)


def _are_fragments(graph: Csr, pieces: Ints, count: int, communities: Ints) -> Flags:
    sizes = group_sizes(pieces, count)
    firsts = first_members(pieces, count)
    owners = communities[firsts]
    largest = np.zeros(group_count(owners), np.int64)
    np.maximum.at(largest, owners, sizes)
    # Where pieces tie for the largest, each counts as a fragment.
    is_largest = sizes == largest[owners]
    is_main = is_largest & (np.bincount(owners, is_largest)[owners] == 1)
    has_edges = graph.indptr[firsts + 1] > graph.indptr[firsts]
    return np.asarray((~is_main | (sizes == 1)) & has_edges)


def _merged(pieces: Csr, objective: Objective, is_fragment: Flags, rng: np.random.Generator) -> tuple[Ints, int]:
    """Let each fragment join the adjacent piece with which it gains most. Return each piece's group, and the count."""
    one_community = np.zeros(pieces.node_count, np.int32)
    return refine(pieces, objective, Schedule.in_turn(pieces, rng), one_community, is_fragment)
