"""What follows from a mesh's incidence matrix, which has a row for each cell and a 1 for each of its points."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array

UNUSED = -2
"""METIS gives this part to a point that no cell uses."""

_PASSES = ((1.0, 1), (0.5, 1), (0.0, 8), (0.0, 4), (0.0, 2), (0.0, 1))
"""Each pass has the votes that a new part needs, as a share of the most, and a multiple of the imbalance.

Ties move first, as they cost nothing. The bounds then close in by steps, so that an excess which cannot be removed
is spread over the parts.
"""


def induced_parts(
    incidence: "csr_array[np.int32]",
    labels: NDArray[np.integer[Any]],
    shares: NDArray[np.float64] | None = None,
    imbalance: float = 0.01,
) -> NDArray[np.int64]:
    """Give each row the part of one of its columns: the commonest, unless the balance needs another.

    `shares` are by default those that the parts have of the columns. A negative label has no vote, and a row with
    only those gets -1. A row without columns gets `UNUSED`.
    """
    has_vote = labels >= 0
    parts = np.where(np.diff(incidence.indptr) > 0, -1, UNUSED)
    if not has_vote.any():
        return parts
    names, counts = np.unique(labels[has_vote], return_counts=True)
    votes = _votes(incidence, np.where(has_vote, names.searchsorted(labels), -1))
    rows = np.flatnonzero(np.diff(votes.indptr))
    weights = counts if shares is None else shares[names]
    parts[rows] = names[_balanced(votes[rows], weights * (len(rows) / weights.sum()), imbalance)]
    return parts


def majority(incidence: "csr_array[np.int32]", labels: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return the commonest label among each row's columns, the lowest among equals; -1 for an empty row."""
    return largest_in_rows(_votes(incidence, labels))


def largest_in_rows(matrix: "csr_array[Any]") -> NDArray[np.int64]:
    """Return the column of each row's largest entry, the first among equals; -1 for an empty row."""
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    order = np.lexsort((matrix.indices, -matrix.data, rows))
    columns, is_filled = np.full(matrix.shape[0], -1), np.diff(matrix.indptr) > 0
    columns[is_filled] = matrix.indices[order[matrix.indptr[:-1][is_filled]]]
    return columns


def _votes(incidence: "csr_array[np.int32]", labels: NDArray[np.int64]) -> "csr_array[np.float64]":
    has_vote = labels >= 0
    ballots = csr_array((np.ones(has_vote.sum()), labels[has_vote], np.append(0, has_vote.cumsum())))
    return csr_array(incidence @ ballots)


def _balanced(votes: "csr_array[np.float64]", targets: NDArray[np.float64], imbalance: float) -> NDArray[np.int64]:
    parts = largest_in_rows(votes)
    contested = np.flatnonzero(np.diff(votes.indptr) > 1)
    if not len(contested):
        return parts
    entries = votes[contested].tocoo()
    support = entries.data / entries.max(axis=1).toarray().ravel()[entries.row]
    for least_support, multiple in _PASSES:
        is_allowed, slack = support >= least_support, multiple * imbalance * targets
        upper = np.maximum(np.floor(targets + slack), np.ceil(targets))
        lower = np.maximum(np.minimum(np.ceil(targets - slack), np.floor(targets)), 1)
        for bound, sign in ((upper, 1), (lower, -1)):
            surplus = np.bincount(parts, minlength=len(targets)) - bound.astype(np.int64)
            if (sign * surplus > 0).any():
                parts[contested] = _shifted(parts[contested], entries.row[is_allowed], entries.col[is_allowed], surplus)
    return parts


def _shifted(
    parts: NDArray[np.int64], rows: NDArray[Any], choices: NDArray[Any], surplus: NDArray[np.int64]
) -> NDArray[np.int64]:
    """Return the rows' parts after a maximum flow from the parts with a surplus to those with room.

    A unit that flows from a part through one of its rows to one of that row's choices moves the row there.
    """
    from scipy.sparse.csgraph import maximum_flow

    is_move = choices != parts[rows]
    rows, choices = rows[is_move], choices[is_move]
    first_row, movable = len(surplus), np.unique(rows)
    source = first_row + len(parts)
    sink, is_giver, every_part = source + 1, surplus > 0, np.arange(len(surplus))
    tails = np.concatenate([np.where(is_giver, source, every_part), parts[movable], first_row + rows])
    heads = np.concatenate([np.where(is_giver, every_part, sink), first_row + movable, choices])
    capacities = np.concatenate([np.abs(surplus), np.ones(len(movable) + len(rows))]).astype(np.int32)
    network = csr_array((capacities, (tails.astype(np.int32), heads.astype(np.int32))), shape=(sink + 1, sink + 1))
    flow = coo_array(maximum_flow(network, source, sink).flow)
    is_taken = (flow.data > 0) & (flow.row >= first_row) & (flow.row < source)
    shifted = parts.copy()
    shifted[flow.row[is_taken] - first_row] = flow.col[is_taken]
    return shifted
