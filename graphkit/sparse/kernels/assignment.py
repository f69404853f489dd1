"""The heaviest matching of a sparse matrix's rows with its columns, by the Hungarian method.

Rows are added one by one, each along a shortest augmenting path. The columns' prices keep the paths' steps from being
negative, so Dijkstra's search finds it. A search touches only what it reaches, which is little where most rows have a
clear best column. SciPy's solver spends time on every column for each row.

Reference:
    R. Jonker and A. Volgenant, A shortest augmenting path algorithm for dense and sparse linear assignment problems,
    Computing 38, 1987.
"""

from typing import NamedTuple, Self

import numpy as np

from graphkit.runtime.arrays import Flags, Floats, Ints
from graphkit.runtime.jit import kernel, signed, step
from graphkit.sparse.csr import Csr
from graphkit.sparse.kernels.binary_heap import Heap, drop_top, push

NONE = -1


class Matching(NamedTuple):
    entries: Ints
    """By row: the entry of the matrix that matches it, or NONE."""
    rows: Ints
    """By column: its row, or NONE."""
    prices: Floats
    """By column: its dual variable, which is 0 while it is free."""

    @classmethod
    def empty(cls, rows: int, columns: int) -> Self:
        return cls(np.full(rows, NONE, np.int32), np.full(columns, NONE, np.int32), np.zeros(columns))


class Search(NamedTuple):
    """The buffers of one search. Between searches, all distances are infinite and none is final."""

    distances: Floats
    is_final: Flags
    from_rows: Ints
    """By column: the row before it on its shortest path."""
    from_entries: Ints
    """By column: the entry that joins it to that row."""
    reached: Ints
    """The columns whose distance is finite."""
    queue: Ints
    """The columns whose distance is final, in the order in which their rows are scanned."""
    heap: Heap

    @classmethod
    def empty(cls, columns: int, entries: int) -> Self:
        from_rows, from_entries, reached, queue = np.empty((4, columns), np.int32)
        heap = Heap(np.zeros(entries + 1), np.zeros(entries + 1, np.int32))
        is_final = np.zeros(columns, np.bool_)
        return cls(np.full(columns, np.inf), is_final, from_rows, from_entries, reached, queue, heap)


@step
def _shortest_path(
    matrix: Csr, start: int, max_scans: int, matching: Matching, search: Search
) -> tuple[float, int, int, int]:
    """Return the path's length, its last row, that row's new entry, and the number of columns reached.

    A path ends at a free column, or else at a row that gives up its match, whose new entry is NONE. The last row is
    NONE if the search would scan more than `max_scans` further rows. Ties are searched breadth first, as long paths
    would scramble the matching and lengthen later searches.
    """
    length, last_row, last_entry = 0.0, start, NONE
    reached, waiting, queued, scanned = 0, 0, 0, 0
    row = start
    unmatched_distance = 0.0  # The length of the path on which `row` ends without a match.
    while True:
        if unmatched_distance < length:
            length, last_row, last_entry = unmatched_distance, row, NONE
        for entry in range(signed(matrix.indptr[row]), signed(matrix.indptr[row + 1])):
            column = signed(matrix.indices[entry])
            distance = unmatched_distance + matching.prices[column] - matrix.weights[entry]
            if distance >= min(length, search.distances[column]) or search.is_final[column]:
                continue
            if matching.rows[column] == NONE:
                length, last_row, last_entry = distance, row, entry
                continue
            if search.distances[column] == np.inf:
                search.reached[reached] = column
                reached += 1
            search.distances[column] = distance
            search.from_rows[column], search.from_entries[column] = row, entry
            waiting = push(search.heap, waiting, -distance, column)
        while waiting and (scanned == queued or -search.heap.keys[0] <= search.distances[search.queue[scanned]]):
            column = signed(search.heap.nodes[0])
            waiting = drop_top(search.heap, waiting)
            if not search.is_final[column]:
                search.is_final[column] = True
                search.queue[queued] = column
                queued += 1
        if scanned == queued or search.distances[search.queue[scanned]] >= length:
            return length, last_row, last_entry, reached
        if scanned == max_scans:
            return length, NONE, NONE, reached
        column = signed(search.queue[scanned])
        scanned += 1
        row = signed(matching.rows[column])
        profit = matrix.weights[matching.entries[row]] - matching.prices[column]
        unmatched_distance = search.distances[column] + profit


@step
def _augment(matrix: Csr, row: int, entry: int, matching: Matching, search: Search) -> None:
    """Give the path's last row its new entry, and each earlier row the column that the next one left."""
    while True:
        given_up = signed(matching.entries[row])
        matching.entries[row] = entry
        if entry != NONE:
            matching.rows[matrix.indices[entry]] = row
        if given_up == NONE:
            return
        column = matrix.indices[given_up]
        row, entry = signed(search.from_rows[column]), signed(search.from_entries[column])


@kernel
def add_rows(matrix: Csr, rows: Ints, max_scans: int, matching: Matching, search: Search, is_added: Flags) -> None:
    """Extend the heaviest matching of the added rows to those of `rows` whose search needs at most `max_scans`."""
    for row in rows:
        length, last_row, last_entry, reached = _shortest_path(matrix, signed(row), max_scans, matching, search)
        is_added[row] = last_row != NONE
        if is_added[row]:
            _augment(matrix, last_row, last_entry, matching, search)
        for place in range(reached):
            column = search.reached[place]
            if is_added[row]:
                matching.prices[column] += max(length - search.distances[column], 0.0)
            search.distances[column] = np.inf
            search.is_final[column] = False
