"""The weight of a node's edges to each cluster next to it, added up in a hash table."""

from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import CACHE_LINE, Floats, Indices, Ints
from graphkit.runtime.jit import index, signed, step
from graphkit.runtime.simd import prefetch
from graphkit.sparse.csr import Csr
from graphkit.sparse.kernels.hashing import first_slot, next_slot, slot_count, slot_mask, tables


class Ratings(NamedTuple):
    """A hash table of the clusters next to the visited node. `Ratings.of` stacks one for each thread."""

    keys: Indices
    """By slot: the cluster plus one."""
    weights: Floats
    slots: Indices
    """By edge of the node: its cluster's slot."""

    @classmethod
    def of(cls, threads: int, max_degree: int) -> "Ratings":
        return cls(
            keys=tables(threads, slot_count(max_degree), np.uint32),
            weights=tables(threads, slot_count(max_degree), np.float64),
            slots=np.empty((threads, max_degree + CACHE_LINE), np.uint32),
        )


@step
def own_ratings(ratings: Ratings, thread: int) -> Ratings:
    return Ratings(ratings.keys[thread], ratings.weights[thread], ratings.slots[thread])


@step
def rate_clusters(graph: Csr, row: int, labels: Ints, sizes: Ints, ratings: Ratings) -> int:
    """Add up a row's weights by cluster, and prefetch those clusters' sizes. Return the number of its edges."""
    keys, weights, slots = ratings
    start = graph.indptr[row]
    degree = index(graph.indptr[row + 1] - start)
    mask = slot_mask(signed(degree))
    # The labels are loaded in a loop of their own, so that the cache misses overlap.
    for edge in range(degree):
        slots[edge] = labels[graph.indices[start + edge]] + 1
    for edge in range(degree):
        key = slots[edge]
        prefetch(sizes, signed(key))
        slot = first_slot(key, mask)
        while min(keys[slot], index(keys[slot] ^ key)):  # The slot is neither free nor this cluster's.
            slot = next_slot(slot, mask)
        slots[edge] = slot
        keys[slot] = key
        weights[slot] += graph.weights[start + edge]
    return degree


@step
def take_rating(ratings: Ratings, edge: int) -> tuple[int, float]:
    """Return the cluster at the end of the row's so-manyth edge with its rating, and clear its slot.

    A cluster's later edges find -1 and 0.
    """
    slot = ratings.slots[edge]
    cluster = signed(ratings.keys[slot]) - 1
    rating = ratings.weights[slot]
    ratings.keys[slot] = 0
    ratings.weights[slot] = 0.0
    return cluster, rating
