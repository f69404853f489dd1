"""Measure the edge cut, and each part's halo, neighbours and connected pieces."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from graphkit.partitioning.kernels import boundary
from graphkit.runtime.arrays import Flags, Ints, Longs
from graphkit.runtime.threads import side_by_side
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr
from graphkit.sparse.pieces import pieces_of


class Interfaces(NamedTuple):
    edge_cut: float
    halos: Longs
    """By part: how many outside nodes are next to it."""
    neighbours: tuple[tuple[int, ...], ...]
    pieces: Ints


@timed("interfaces")
def interfaces(graph: Csr, labels: Ints, maybe_boundary: Flags, parts: int) -> Interfaces:
    def pieces() -> Ints:
        piece_of, count = pieces_of(graph, labels)
        part_of = np.empty(count, np.int32)
        part_of[piece_of] = labels
        return np.bincount(part_of, minlength=parts).astype(np.int32)

    jobs: list[Callable[[], Any]] = [lambda: halos(graph, labels, maybe_boundary, parts), pieces]
    (cut, halo_sizes, neighbours), piece_counts = side_by_side(lambda job: job(), jobs, len(graph.indices) // 4)
    return Interfaces(cut, halo_sizes, neighbours, piece_counts)


def halos(
    graph: Csr, labels: Ints, maybe_boundary: Flags, parts: int
) -> tuple[float, Longs, tuple[tuple[int, ...], ...]]:
    """Return the edge cut, the size of each part's halo, and the parts that each touches."""
    pairs, cut = boundary.halo_pairs(graph, labels, maybe_boundary.nonzero()[0], parts)
    return cut, np.bincount(pairs % parts, minlength=parts), neighbour_lists(pairs, parts)


def neighbour_lists(pairs: Longs, parts: int) -> tuple[tuple[int, ...], ...]:
    """Return the parts that each part touches. `pairs` encodes two touching parts p and q as p × parts + q."""
    ordered = np.sort(pairs)  # np.unique hashes integers, which takes many times as long.
    is_first = np.ones(len(ordered), bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    ones, others = np.divmod(ordered[is_first], parts)
    bounds, touching = np.searchsorted(ones, np.arange(parts + 1)).tolist(), others.tolist()
    return tuple(tuple(touching[start:stop]) for start, stop in pairwise(bounds))
