"""Distances between points that are the rows of a sparse matrix, in memory that does not grow with its width."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from graphkit.embedding.config import SEARCH
from graphkit.model.points import SparseRows
from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Longs
from graphkit.runtime.threads import side_by_side, spans

_ROUNDING = 1e-12  # An expanded square is off by less than this share of the two squared lengths.


def distinct_rows(points: SparseRows) -> tuple[Longs, Longs]:
    """Return the first copy of each distinct point, and each point's place among those."""
    rows, places = points.sorted_indices(), dict[bytes, int]()
    rows.eliminate_zeros()
    parts = map(slice, rows.indptr[:-1], rows.indptr[1:])
    keys = (rows.indices[part].tobytes() + rows.data[part].tobytes() for part in parts)
    copies = np.array([places.setdefault(key, len(places)) for key in keys], np.int64)
    return np.unique(copies, return_index=True)[1], copies


def squared_lengths(rows: SparseRows) -> Floats:
    return np.asarray(rows.multiply(rows).sum(axis=1))


def divided(rows: SparseRows, divisors: Floats) -> SparseRows:
    """Divide each row by its own number."""
    return csr_array((rows.data / divisors.repeat(np.diff(rows.indptr)), rows.indices, rows.indptr), rows.shape)


def nearest(known: SparseRows, queries: SparseRows, count: int) -> tuple[Floats, Longs]:
    """Return for each query the distances and numbers of its `count` nearest known points, by comparing all pairs."""
    squares_from = _square_bounds(known, queries)

    def task(span: tuple[int, int]) -> tuple[Floats, Longs]:
        found = squares_from(span).argpartition(count - 1, axis=1)[:, :count]
        distances = _distances(known, queries, np.arange(*span).repeat(count), found.ravel()).reshape(-1, count)
        order = np.lexsort((found, distances))
        return np.take_along_axis(distances, order, 1), np.take_along_axis(found, order, 1)

    all_distances, all_found = zip(*side_by_side(task, _tasks(known, queries)), strict=True)
    return np.vstack(all_distances), np.vstack(all_found)


def pairs_within(
    known: SparseRows, queries: SparseRows, radius: float, check_count: Callable[[int], None]
) -> tuple[Longs, Longs, Floats]:
    """Return the query, the known point and the distance of each pair. `check_count` may refuse their number."""
    squares_from, found, total = _square_bounds(known, queries), [], 0
    for span in _tasks(known, queries):
        rows, columns = np.nonzero(squares_from(span) <= radius * radius)
        check_count(total := total + len(rows))
        lengths = _distances(known, queries, rows + span[0], columns)
        found.append([each[lengths <= radius] for each in (rows + span[0], columns, lengths)])
    all_rows, all_columns, all_lengths = map(np.concatenate, zip(*found, strict=True))
    return all_rows, all_columns, all_lengths


def _tasks(known: SparseRows, queries: SparseRows) -> list[tuple[int, int]]:
    return spans(queries.shape[0], max(SEARCH.sparse_cells // known.shape[0], 1))


def _square_bounds(known: SparseRows, queries: SparseRows) -> Callable[[tuple[int, int]], Floats]:
    """Return a function that bounds |a − b|² from below, to within rounding, for a span of queries."""
    # The expanded square loses digits far from the origin. A column without zeros can be centred at no cost.
    is_full = np.bincount(known.indices, minlength=known.shape[1]) == known.shape[0]
    centre = csr_array(np.where(is_full, known.mean(axis=0), 0)[None])
    known, queries = (rows - csr_array(np.ones((rows.shape[0], 1))) @ centre for rows in (known, queries))
    known_squares, query_squares = ((1 - _ROUNDING) * squared_lengths(rows) for rows in (known, queries))
    columns = (-2 * known).T.tocsr()

    def squares_from(span: tuple[int, int]) -> Floats:
        progress.report("Finding neighbours", span[0] / queries.shape[0])
        squares: Floats = (queries[slice(*span)] @ columns).toarray()
        squares += known_squares
        squares += query_squares[slice(*span), None]
        return squares

    return squares_from


def _distances(known: SparseRows, queries: SparseRows, rows: Longs, columns: Longs) -> Floats:
    entries_a_pair = known.nnz // known.shape[0] + queries.nnz // queries.shape[0] + 1
    squares = np.empty(len(rows))
    for start, stop in spans(len(rows), max(SEARCH.sparse_cells // entries_a_pair, 1)):
        squares[start:stop] = squared_lengths(queries[rows[start:stop]] - known[columns[start:stop]])
    return np.sqrt(squares)
