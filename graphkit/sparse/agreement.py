"""How well two labellings agree."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.runtime.threads import spans
from graphkit.sparse.csr import as_csr
from graphkit.sparse.kernels import assignment

_ROWS_A_CALL = 2**12  # Ctrl-C is heard between the calls.
_SHORT_SEARCHES = 0, 8, 64  # The first passes give up a search after so many rows. Higher limits waste more work.


class Agreement(NamedTuple):
    adjusted_rand: float
    normalized_mutual_information: float
    macro_precision: float
    macro_recall: float


def agreement(groups: Ints, classes: Ints) -> Agreement:
    """Precision and recall are means over the classes, each matched with at most one group."""
    matched_classes, matched_groups, shared = best_matching(classes, groups)
    class_sizes = np.bincount(classes)
    count = np.count_nonzero(class_sizes)
    sizes = class_sizes, np.bincount(groups), csr_array((np.ones(len(groups), np.int64), (classes, groups))).data
    return Agreement(
        _adjusted_rand_index(*sizes),
        _normalised_mutual_information(*sizes),
        float((shared / np.bincount(groups)[matched_groups]).sum() / count),
        float((shared / class_sizes[matched_classes]).sum() / count),
    )


def _adjusted_rand_index(ones: Longs, others: Longs, overlaps: Longs) -> float:
    """Hubert and Arabie's index, from the sizes of two labellings' groups and of their overlaps."""
    one, other, both = (int(sizes @ (sizes - 1)) for sizes in (ones, others, overlaps))
    every = int(ones.sum()) * (int(ones.sum()) - 1)
    if one == other == both:
        return 1.0
    return 2 * (both * every - one * other) / ((one + other) * every - 2 * one * other)


def _normalised_mutual_information(ones: Longs, others: Longs, overlaps: Longs) -> float:
    """The mutual information over the mean of the two entropies."""
    shares = (np.sort(sizes[sizes > 0]) / sizes.sum() for sizes in (ones, others, overlaps))
    one, other, joint = (float(-(each * np.log(each)).sum()) for each in shares)
    return max(0.0, 2 * (one + other - joint) / (one + other)) if one + other else 1.0


def best_matching(ones: Ints, others: Ints) -> tuple[Longs, Longs, Floats]:
    """Return the pairs of labels that share the most nodes in all, and how many nodes each pair shares."""
    return heaviest_matching(csr_array((np.ones(len(ones)), (ones, others))))


def heaviest_matching(matrix: "csr_array[np.float64]") -> tuple[Longs, Longs, Floats]:
    """Return the rows, columns and values of the entries of greatest sum of which no two share a row or a column."""
    height, width = matrix.shape
    weights = as_csr(matrix.indptr, matrix.indices, matrix.data)
    matching = assignment.Matching.empty(height, width)
    search = assignment.Search.empty(width, matrix.nnz)
    is_added = np.zeros(height, np.bool_)
    # Short searches go first, as in Hopcroft and Karp's method, which leaves few rows to need long ones.
    for max_scans in (*_SHORT_SEARCHES, height):
        waiting = np.flatnonzero(~is_added).astype(np.int32)
        for first, last in spans(len(waiting), _ROWS_A_CALL):
            assignment.add_rows(weights, waiting[first:last], max_scans, matching, search, is_added)
    rows = np.flatnonzero(matching.entries != assignment.NONE)
    entries = matching.entries[rows]
    return rows, matrix.indices[entries].astype(np.int64), matrix.data[entries]


def split_join_distance(ones: Ints, others: Ints) -> float:
    """Return the mean share of nodes outside their group's best match in the other labelling (van Dongen 2000)."""
    if not len(ones):
        return 0.0
    overlap = csr_array((np.ones(len(ones)), (ones, others)))
    return float(1 - (overlap.max(axis=0).sum() + overlap.max(axis=1).sum()) / (2 * len(ones)))
