"""Shorten the columns of hubs. Each neighbour of a hub reads its column, which would take quadratic time."""

import numpy as np

from graphkit.communities.mcl.kernels.expansion import Flow


def with_short_columns(left: Flow, longest: int) -> Flow:
    """Keep at most `longest` entries in each column: the largest, and among equals those that lead to other hubs.

    Pruning would keep no more of a product's column than that, and the same ones, where one hub alone supplies them.
    """
    lengths = np.diff(left.indptr)
    if lengths.max(initial=0) <= longest:
        return left
    is_kept = np.ones(len(left.rows), bool)
    for hub in (lengths > longest).nonzero()[0].tolist():
        entries = slice(left.indptr[hub], left.indptr[hub + 1])
        is_kept[entries][np.lexsort((left.peaks[left.rows[entries]], -left.values[entries]))[longest:]] = False
    indptr = np.append(0, np.minimum(lengths, longest, out=lengths).cumsum())
    return Flow(indptr, left.rows[is_kept], left.values[is_kept], left.peaks)
