"""Nearest neighbours, by the library that suits the points."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphkit.embedding import sparse_points
from graphkit.embedding.config import SEARCH
from graphkit.embedding.k_means import centre_costs
from graphkit.embedding.space import in_unit, unit_for
from graphkit.model.points import PointRows
from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Longs
from graphkit.runtime.threads import side_by_side, single_threaded, spans
from graphkit.runtime.timers import timed

_QUERIES_A_TASK = 2_048
_WORK_A_TASK = 4e9  # Ctrl-C waits for this many multiplications.


def distinct_rows(points: PointRows) -> tuple[Longs, Longs]:
    """Return the first copy of each distinct point, and each point's place among those."""
    if isinstance(points, csr_array):
        return sparse_points.distinct_rows(points)
    probe = (points * np.random.default_rng(0).random(points.shape[1])).sum(axis=1)
    if len(np.unique(probe)) == len(points):
        return np.arange(len(points)), np.arange(len(points))
    _, firsts, copies = np.unique(points, axis=0, return_index=True, return_inverse=True)
    return firsts, copies.ravel()


@timed("nearest neighbours")
def nearest(known: PointRows, queries: PointRows, count: int, rough: bool = False) -> tuple[Floats, Longs]:
    """Return for each query the distances and numbers of its `count` nearest known points, the nearest first.

    A `rough` search gives up exactness sooner, and misses more.
    """
    if (scale := unit_for(known)) != 1:
        distances, found = nearest(in_unit(known, scale), in_unit(queries, scale), count, rough)
        return distances * scale, found
    if isinstance(known, csr_array) or isinstance(queries, csr_array):
        return sparse_points.nearest(csr_array(known), csr_array(queries), count)
    dimensions = known.shape[1]
    is_small = known.size * len(queries) <= SEARCH.tree_work
    if is_small or dimensions <= (SEARCH.rough_tree_dimensions if rough else SEARCH.tree_dimensions):
        return _by_tree(known, queries, count)
    # Both other methods expand |a − b|², which loses digits far from the origin.
    centre = known.mean(axis=0)
    scaled, work = known - centre, known.size  # The work is that of one query.
    unit = max(scaled.max(), -scaled.min()) or 1
    scaled /= unit
    if work * len(queries) <= (SEARCH.rough_exact_work if rough else SEARCH.exact_work) or len(known) < 1_000 * count:
        search = _by_brute_force(scaled, count)
    else:
        probes = SEARCH.rough_probes if rough else SEARCH.probes
        search, work = _by_inverted_file(scaled, count, probes), work * probes // int(len(known) ** 0.5)

    def task(span: tuple[int, int]) -> tuple[Floats, Longs]:
        progress.report("Finding neighbours", span[0] / len(queries))
        own = queries[slice(*span)]
        with single_threaded("openmp"):
            found = search((own - centre) / unit)
        distances = np.column_stack([np.linalg.norm(known[column] - own, axis=1) for column in found.T])
        order = np.argsort(distances, axis=1, kind="stable")
        return np.take_along_axis(distances, order, 1), np.take_along_axis(found, order, 1)

    with single_threaded("blas"):
        all_distances, all_found = zip(*side_by_side(task, _tasks(len(queries), work)), strict=True)
    return np.vstack(all_distances), np.vstack(all_found)


def _tasks(queries: int, work_for_each: int) -> list[tuple[int, int]]:
    return spans(queries, int(np.clip(_WORK_A_TASK / work_for_each, 1, _QUERIES_A_TASK)))


def _by_tree(known: Floats, queries: Floats, count: int) -> tuple[Floats, Longs]:
    from scipy.spatial import KDTree

    tree = KDTree(known, leafsize=24, compact_nodes=False, balanced_tree=False)
    order = tree.indices if queries is known else np.arange(len(queries))  # Nearby queries share cache lines.
    distances, found = np.empty((len(queries), count)), np.empty((len(queries), count), np.int64)

    def task(span: tuple[int, int]) -> None:
        progress.report("Finding neighbours", span[0] / len(queries))
        rows = order[slice(*span)]
        distances[rows], found[rows] = tree.query(queries[rows], list(range(1, count + 1)))

    side_by_side(task, spans(len(queries), _QUERIES_A_TASK))
    return distances, found


def _by_brute_force(known: Floats, count: int) -> Callable[[Floats], Longs]:
    from sklearn.neighbors import NearestNeighbors

    index = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(known)
    return lambda queries: index.kneighbors(queries, return_distance=False)


def _by_inverted_file(known: Floats, count: int, probes: int) -> Callable[[Floats], Longs]:
    """Return an approximate search, in which Faiss looks only in the k-means cells nearest to each query."""
    import faiss

    singles, exact = known.astype(np.float32), _by_brute_force(known, count)
    centres = _cell_centres(singles, int(len(known) ** 0.5))
    index: Any = faiss.index_factory(known.shape[1], f"IVF{len(centres)},Flat")
    index.quantizer.add(centres)
    index.is_trained, index.nprobe = True, probes
    with single_threaded("openmp"):
        for span in _tasks(len(singles), centres.size):
            index.add(singles[slice(*span)])

    def search(queries: Floats) -> Longs:
        found: Longs = index.search(queries.astype(np.float32), count)[1]
        if (is_short := found[:, -1] < 0).any():
            found[is_short] = exact(queries[is_short])
        return found

    return search


def _cell_centres(points: NDArray[np.float32], count: int) -> NDArray[np.float32]:
    """Run a few rounds of Lloyd's method on a sample. Ctrl-C would have to wait for Faiss's own training."""
    sample = points[np.random.default_rng(0).permutation(len(points))[: SEARCH.training_points * count]]
    centres = sample[:count].copy()

    def task(span: tuple[int, int]) -> Longs:
        return np.asarray(centre_costs(sample[slice(*span)], centres).argmin(axis=1))

    for number in range(SEARCH.training_rounds):
        progress.report("Indexing points", number / SEARCH.training_rounds)
        with single_threaded("blas"):
            cells = np.concatenate(side_by_side(task, _tasks(len(sample), centres.size)))
        members = csr_array((np.ones(len(cells), np.float32), (cells, np.arange(len(cells)))), (count, len(cells)))
        sizes = np.bincount(cells, minlength=count)[:, None]
        np.divide(members @ sample, sizes, out=centres, where=sizes > 0)
    return centres
