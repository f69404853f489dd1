"""How well two labellings agree."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from graphkit.runtime.arrays import Floats, Ints, Longs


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
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    overlap = csr_array((np.ones(len(ones)), (ones, others)))
    count, width = overlap.shape
    # A label may stay unmatched, through a column of its own that is worth nothing.
    padded = csr_array(hstack([overlap, diags_array(np.full(count, 0.5 / count))]))
    rows, columns = min_weight_full_bipartite_matching(padded, maximize=True)
    rows, columns = rows[columns < width].astype(np.int64), columns[columns < width].astype(np.int64)
    return rows, columns, np.asarray(overlap[rows, columns])


def split_join_distance(ones: Ints, others: Ints) -> float:
    """Return the mean share of nodes outside their group's best match in the other labelling (van Dongen 2000)."""
    if not len(ones):
        return 0.0
    overlap = csr_array((np.ones(len(ones)), (ones, others)))
    return float(1 - (overlap.max(axis=0).sum() + overlap.max(axis=1).sum()) / (2 * len(ones)))
