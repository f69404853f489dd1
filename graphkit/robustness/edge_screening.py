"""Compare every possible change of one edge, from the Laplacian's whole spectrum.

Adding the weight a between nodes i and j adds a·bbᵀ to L, where b = eᵢ − eⱼ. That moves λ2 past μ just when
1 + a·bᵀ(L − μI)⁻¹b < 0 (the secular equation; Golub 1973), so one inverse tests all edges against one μ.
"""

import numpy as np

from graphkit.eigensolver.dense import MAX_NODES_IN_ONE_CALL
from graphkit.robustness.cut_pairs import best_of_each_class
from graphkit.runtime.arrays import Flags, Floats, Longs
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr, as_matrix, degrees

MAX_NODES = MAX_NODES_IN_ONE_CALL

_BISECTION_STEPS = 30


@timed("edge screening")
def largest_changes(graph: Csr, ends: Longs, amounts: Floats, count: int, classes: Longs | None = None) -> Longs:
    """Return rows of `ends` that include the `count` whose change moves λ2 furthest. The amounts have one sign.

    Losses may come in `classes`, of which only the worst row counts.
    """
    if len(ends) <= 2 * count:
        return np.arange(len(ends))
    degree, rows = degrees(graph), np.arange(len(ends))
    spectrum, eigenvectors = np.linalg.eigh((np.diag(degree) - as_matrix(graph).toarray()) / degree.max())
    values, vectors = spectrum[1:], eigenvectors[:, 1:]
    if classes is not None:
        shared = np.bincount(classes)[classes] > 1
        after = np.zeros(len(ends))
        after[shared] = _values_after_loss(values, vectors, ends[shared], amounts[shared] / degree.max())
        rows = np.sort(best_of_each_class(classes, np.argsort(after, kind="stable")))
    # The new λ2 interlaces the old values. At least `count` changes take it past `near`, and fewer past `far`.
    near, far, leaders = values[0], values[1] if amounts[0] > 0 else 0.0, rows[:0]
    for _ in range(_BISECTION_STEPS):
        if len(rows) <= 2 * count or np.isclose(near, far, rtol=1e-9, atol=0):
            break
        middle = (near + far) / 2
        with np.errstate(all="ignore"):  # An extreme amount overflows, but keeps its sign.
            passing = rows[_moves_past(values - middle, vectors, ends[rows], amounts[rows] / degree.max())]
        if len(passing) >= count:
            near, rows = middle, passing
        else:
            far, leaders = middle, passing
    return np.union1d(leaders, rows[: 2 * count])  # Any further rows tie with these.


def _values_after_loss(values: Floats, vectors: Floats, ends: Longs, amounts: Floats) -> Floats:
    """Solve each edge's secular equation, by bisection between 0 and λ2."""
    squares = (vectors[ends[:, 0]] - vectors[ends[:, 1]]) ** 2
    highs, width = np.full(len(ends), values[0]), values[0]
    for _ in range(_BISECTION_STEPS):
        width /= 2
        with np.errstate(all="ignore"):
            highs[1 + amounts * (squares / (values - (highs - width)[:, None])).sum(axis=1) < 0] -= width
    return highs


def _moves_past(shifted_values: Floats, vectors: Floats, ends: Longs, amounts: Floats) -> Flags:
    one, other = ends.T
    if len(ends) < len(vectors):
        forms = (vectors[one] - vectors[other]) ** 2 @ (1 / shifted_values)
    else:
        inverse = vectors / shifted_values @ vectors.T
        forms = inverse[one, one] + inverse[other, other] - 2 * inverse[one, other]
    return np.asarray(1 + amounts * forms < 0)
