"""The order in which loops visit a graph's rows, and fetching them ahead."""

from graphkit.runtime.arrays import Indices, Ints
from graphkit.runtime.jit import signed, step
from graphkit.runtime.rng import uniform
from graphkit.runtime.simd import prefetch
from graphkit.sparse.csr import Csr

WINDOW = 2048
DEGREE_CLASSES = 64


@step
def _degree_class(graph: Csr, node: int) -> int:
    return min(signed(graph.indptr[node + 1]) - signed(graph.indptr[node]), DEGREE_CLASSES - 1)


@step
def sort_by_degree(graph: Csr, first: int, last: int, seed: int, bounds: Ints, order: Indices) -> None:
    """Sort by degree, since low degrees have the fewest partners, within windows that fit in the cache.

    Ties are shuffled, unless the seed is 0. `bounds` is scratch space of shape (2, DEGREE_CLASSES).
    """
    begins, ends = bounds[0], bounds[1]
    for start in range(first, last, WINDOW):
        window, begin = range(start, min(start + WINDOW, last)), start
        for degree in range(DEGREE_CLASSES):
            ends[degree] = 0
        for node in window:
            ends[_degree_class(graph, node)] += 1
        for degree in range(DEGREE_CLASSES):
            begins[degree], ends[degree], begin = begin, begin, begin + ends[degree]
        for node in window:
            degree = _degree_class(graph, node)
            place = begins[degree] + int(uniform(seed, node) * (ends[degree] - begins[degree] + 1))
            place = place if seed else ends[degree]
            order[ends[degree]] = order[place]
            order[place] = node
            ends[degree] += 1


@step
def prefetch_row(graph: Csr, node: int) -> None:
    prefetch(graph.indices, signed(graph.indptr[node]))
    prefetch(graph.weights, signed(graph.indptr[node]))
