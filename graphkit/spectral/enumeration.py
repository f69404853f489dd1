"""The best of all cuts of a tiny graph, which takes less time to find than a good one by search."""

import numpy as np

from graphkit.runtime.arrays import Ints
from graphkit.sparse.csr import Csr, as_matrix
from graphkit.spectral.problem import CutProblem, quotients


def optimal_sides(graph: Csr, problem: CutProblem) -> Ints:
    """Bit i of a cut's number is the side of node i, so reversing an array over all cuts swaps the sides."""
    count = graph.node_count
    amounts = np.vstack([as_matrix(graph).toarray(), problem.weights, problem.sizes])
    # For each cut of the nodes so far: each later node's ties to side 1, and that side's weight and size.
    cuts, sums = np.zeros(1), np.zeros((count + 2, 1))
    for node in range(count):
        cuts = np.concatenate([cuts + sums[0], cuts + sums[0, ::-1]])
        sums = np.concatenate([sums[1:], sums[1:] + amounts[node + 1 :, node, None]], axis=1)
    half = slice(1, len(cuts) // 2)  # These have the last node on side 0, and some node on side 1.
    (weights, sizes), (other_weights, other_sizes) = sums[:, half], sums[:, ::-1][:, half]
    shortfalls = np.maximum(problem.needed - np.minimum(weights, other_weights), 0)
    fairest = np.flatnonzero(shortfalls == shortfalls.min())
    scores = quotients(problem.objective, cuts[half][fairest], sizes[fairest], other_sizes[fairest])
    return np.asarray((1 + fairest[scores.argmin()]) >> np.arange(count) & 1, np.int32)
