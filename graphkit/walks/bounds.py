"""Error bounds from the Markov chain tree theorem.

A stationary probability is a sum over spanning trees of products of rates, one from each row. So if a vector is exact
for rates whose rows differ from the true ones by shares εᵢ, each of its entries is within a share of about 2Σεᵢ of the
truth, however weakly the chain is coupled (O'Cinneide 1993), and its error in total variation is at most about Σεᵢ.
"""

import numpy as np
from scipy.sparse import csr_array, triu

from graphkit.runtime.arrays import Flags, Floats, Ints
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import as_csr
from graphkit.walks import kernels
from graphkit.walks.config import WALK
from graphkit.walks.rates import Chain, tails_of
from graphkit.walks.scaled import Scaled

TOLERANCE = 4e-9
"""Two solves, for absorption and within the closed classes, stay under 1e-8 together."""
_BAND = 32  # Flows within this many powers of two are summed together.


@timed("detailed balance")
def detailed_balance(chain: Chain) -> Scaled | None:
    """Return the stationary vector if the chain is reversible to within the tolerance."""
    from scipy.sparse.csgraph import breadth_first_order

    arcs = chain.matrix(np.arange(1.0, len(chain.heads) + 1))
    arcs.sort_indices()
    reverse = csr_array(arcs.T)
    if not (np.array_equal(arcs.indptr, reverse.indptr) and np.array_equal(arcs.indices, reverse.indices)):
        return None
    ratios = chain.rates[arcs.data.astype(np.int64) - 1] / chain.rates[reverse.data.astype(np.int64) - 1]
    ancestors = breadth_first_order(arcs, 0)[1].clip(min=0)
    in_tree, vector = ancestors[arcs.indices] == chain.tails, Scaled.of(np.ones(chain.size))
    vector[arcs.indices[in_tree]] = ratios[in_tree]
    while ancestors.any():
        vector, ancestors = vector * vector[ancestors], ancestors[ancestors]
    mismatches = np.abs((vector[chain.tails] * ratios / vector[arcs.indices]).floats().clip(max=2) - 1)
    # The two arcs of a pair share their mismatch.
    return vector if np.maximum.reduceat(mismatches, chain.indptr[:-1]).sum() / 2 <= TOLERANCE else None


@timed("error bound")
def error_bound(flows: "csr_array[np.float64]") -> float:
    """Bound the error of the vector x whose flows xᵢqᵢⱼ these are, by the changes along a tree that balance them."""
    order, parents, capacities = _heaviest_tree(flows)
    if len(order) < flows.shape[0]:
        return np.inf
    # Rounding x leaves an imbalance at every state. A correction that is kept apart from x removes most of it.
    imbalances = _net_inflows(True, flows).sum(axis=1)
    outflows: Floats = flows.sum(axis=1)
    shares, inflows = np.zeros(len(order)), flows.T
    for _ in range(WALK.bound_sweeps):
        shares += 0.8 * ((imbalances + inflows @ shares) / outflows - shares)
    corrections = flows.copy()
    corrections.data *= shares[tails_of(flows.indptr)]
    bound = np.abs(shares).max() + len(order) * np.finfo(float).eps
    # No arc across a tree edge's cut is twice as heavy as it. Leaving out heavier arcs keeps a weak cut's digits.
    children, bands = order[1:], np.frexp(capacities[order[1:]])[1] // _BAND
    for band in np.unique(bands).tolist():
        is_light = flows.data <= 2.0 ** (_BAND * (band + 1) + 1)
        sums = _net_inflows(is_light, flows, corrections)
        kernels.add_up_subtrees(order, parents, sums)
        members = children[bands == band]
        bound += (np.abs(sums[members].sum(axis=1)) / capacities[members]).sum()
    return float(bound)


def _net_inflows(is_counted: Flags | bool, *terms: "csr_array[np.float64]") -> Floats:
    sums = np.zeros((terms[0].shape[0], 2))
    for flows in terms:
        kernels.add_net_inflows(as_csr(flows.indptr, flows.indices, flows.data * is_counted), sums)
    return sums


def _heaviest_tree(flows: "csr_array[np.float64]") -> tuple[Ints, Ints, Floats]:
    """Return a maximum spanning tree, up to factors of two: its states from the root, their parents, and its flows."""
    from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

    edges = csr_array(flows.maximum(flows.T))
    edges.eliminate_zeros()
    lengths = triu(edges, format="csr")
    exponents = np.frexp(lengths.data)[1]
    lengths.data = 1.0 + exponents.max() - exponents
    order, parents = breadth_first_order(minimum_spanning_tree(lengths, overwrite=True), 0, directed=False)
    tails, capacities = tails_of(edges.indptr), np.zeros(len(parents))
    in_tree = parents[tails] == edges.indices
    capacities[tails[in_tree]] = edges.data[in_tree]
    return order, parents, capacities
