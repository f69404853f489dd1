"""Nearest neighbours, by the library that suits the points."""

from collections.abc import Callable
from typing import Any

import numpy as np

from graphkit import progress
from graphkit.kernels.arrays import Floats, Longs
from graphkit.numerics.threads import Workers, single_threaded, spans

_TREE_DIMENSIONS = 10
_EXACT_WORK = 1e11  # multiplications; a few seconds
_PROBED_LISTS = 12
_QUERIES_A_TASK = 2_048


def nearest(known: Floats, queries: Floats, count: int, workers: Workers) -> tuple[Floats, Longs]:
    """For each query, the distances and numbers of its `count` nearest known points, the nearest first."""
    dimensions = known.shape[1]
    if dimensions <= _TREE_DIMENSIONS:
        return _by_tree(known, queries, count, workers)
    # Both other methods expand |a − b|², which loses digits far from the origin.
    centre = known.mean(axis=0)
    unit = np.abs(known - centre).max() or 1
    is_exact = len(known) * len(queries) * dimensions <= _EXACT_WORK or len(known) < 1_000 * count
    search = (_by_products if is_exact else _by_lists)((known - centre) / unit, count)

    def task(span: tuple[int, int]) -> tuple[Floats, Longs]:
        progress.report("Finding neighbours", span[0] / len(queries))
        own = queries[slice(*span)]
        with single_threaded("openmp"):
            found = search((own - centre) / unit)
        distances = np.column_stack([np.linalg.norm(known[column] - own, axis=1) for column in found.T])
        order = np.argsort(distances, axis=1, kind="stable")
        return np.take_along_axis(distances, order, 1), np.take_along_axis(found, order, 1)

    with single_threaded("blas"):
        distances, found = zip(*workers.map(task, spans(len(queries), _QUERIES_A_TASK)), strict=True)
    return np.vstack(distances), np.vstack(found)


def _by_tree(known: Floats, queries: Floats, count: int, workers: Workers) -> tuple[Floats, Longs]:
    from scipy.spatial import KDTree

    tree = KDTree(known, leafsize=24, compact_nodes=False, balanced_tree=False)
    order = tree.indices if queries is known else np.arange(len(queries))  # nearby queries share cache lines
    distances, found = np.empty((len(queries), count)), np.empty((len(queries), count), np.int64)

    def task(span: tuple[int, int]) -> None:
        progress.report("Finding neighbours", span[0] / len(queries))
        rows = order[slice(*span)]
        distances[rows], found[rows] = tree.query(queries[rows], list(range(1, count + 1)))

    workers.map(task, spans(len(queries), 4 * _QUERIES_A_TASK))
    return distances, found


def _by_products(known: Floats, count: int) -> Callable[[Floats], Longs]:
    from sklearn.neighbors import NearestNeighbors

    index = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(known)
    return lambda queries: index.kneighbors(queries, return_distance=False)


def _by_lists(known: Floats, count: int) -> Callable[[Floats], Longs]:
    """Approximate: Faiss looks only in the k-means cells nearest to each query."""
    import faiss

    singles, exact = known.astype(np.float32), _by_products(known, count)
    index: Any = faiss.index_factory(known.shape[1], f"IVF{int(len(known) ** 0.5)},Flat")
    index.cp.niter, index.cp.max_points_per_centroid, index.nprobe = 8, 64, _PROBED_LISTS
    with single_threaded("openmp"):
        index.train(singles)
        index.add(singles)

    def search(queries: Floats) -> Longs:
        found: Longs = index.search(queries.astype(np.float32), count)[1]
        if (is_short := found[:, -1] < 0).any():
            found[is_short] = exact(queries[is_short])
        return found

    return search
