"""Measure the edge cut, and each part's halo, neighbours and connected pieces."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from graphkit.partitioning.kernels.boundary import halos_of
from graphkit.runtime.arrays import Flags, Ints, Longs
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr
from graphkit.sparse.groups import first_members
from graphkit.sparse.pieces import pieces_of


class Interfaces(NamedTuple):
    edge_cut: float
    halos: Longs
    """By part: how many outside nodes are next to it."""
    neighbours: tuple[tuple[int, ...], ...]
    pieces: Ints


@timed("interfaces")
def interfaces(graph: Csr, labels: Ints, maybe_boundary: Flags, parts: int) -> Interfaces:
    halos = halos_of(graph, labels, maybe_boundary.nonzero()[0], parts)
    pieces = np.bincount(labels[first_members(*pieces_of(graph, labels))], minlength=parts)
    return Interfaces(halos.cut, halos.sizes, neighbour_lists(halos.pairs, parts), pieces.astype(np.int32))


def neighbour_lists(pairs: Longs, parts: int) -> tuple[tuple[int, ...], ...]:
    """Return the parts that each part touches, from the `pairs` of `Halos`."""
    bounds = pairs.searchsorted(np.arange(parts + 1) * parts).tolist()
    touching = (pairs % parts).tolist()
    return tuple(tuple(touching[start:stop]) for start, stop in pairwise(bounds))
