"""The few nodes on which the eigenvectors of λ2 lie, if there are such nodes.

Where λ2 repeats, any unit vector of its eigenspace is a Fiedler vector. A node's share is then the mean of its squared
entries over an orthonormal basis, which is the same for every basis.
"""

from collections.abc import Callable

import numpy as np

from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.lobpcg import Eigenpairs
from graphkit.runtime.arrays import Floats, Longs

_TIED_WITHIN = 0.01  # Shares this close, relatively, may differ only by the solver's error.


def fiedler_shares(masses: Floats, known: Eigenpairs, solve: Callable[[int], Eigenpairs]) -> Floats:
    """Return each node's share of λ2's eigenspace in a connected graph, or zeros where there can be no fringe.

    `known` holds λ2 and the next pair, or no vectors. `solve` finds more pairs, given how many.
    """
    nothing = np.zeros(len(masses))
    if not (most := _most_nodes(len(masses))):
        return nothing
    pairs = known if known.vectors.any() else solve(1)
    # A fringe would hold at least this much of every unit vector in the eigenspace, so most graphs need no more solves.
    least_held = 1 - CONFIG.max_fringe_copies * (1 - CONFIG.fringe_mass)
    if np.partition(pairs.vectors[0] ** 2 * masses, -most)[-most:].sum() < least_held:
        return nothing
    count = 1
    while (copies := np.count_nonzero(pairs.values <= pairs.values[0] * (1 + CONFIG.repeated_within))) > count:
        if count == CONFIG.max_fringe_copies:
            return nothing
        count = min(3 * count, CONFIG.max_fringe_copies)
        pairs = solve(count)
    return np.asarray((pairs.vectors[:copies] ** 2).mean(axis=0) * masses) if pairs.converged else nothing


def fringe_of(shares: Floats) -> Longs:
    """Return the few nodes that hold nearly all of the shares, the largest first; or none if that takes too many.

    Nodes with equal shares are in or out together, and come in their own order.
    """
    most = _most_nodes(len(shares))
    if not most:
        return np.zeros(0, np.int64)
    nodes = np.argpartition(-shares, most)[: most + 1]
    nodes = nodes[np.argsort(-shares[nodes])]
    falling = shares[nodes]
    last = int(np.searchsorted(falling.cumsum(), CONFIG.fringe_mass * (1 - CONFIG.residual_tolerance)))
    count = np.count_nonzero(falling >= falling[min(last, most)] * (1 - _TIED_WITHIN))
    if count > most:
        return nodes[:0]
    ranks = np.append(0, np.cumsum(falling[1:] < falling[:-1] * (1 - _TIED_WITHIN)))
    return nodes[np.lexsort((nodes[:count], ranks[:count]))]


def _most_nodes(node_count: int) -> int:
    return min(int(CONFIG.fringe_share * node_count), CONFIG.max_fringe_nodes)
