"""Foresee from the degrees whether Markov clustering will be slow, as hubs make it."""

import numpy as np

from graphkit.communities.config import CONFIG
from graphkit.sparse.csr import Csr, as_matrix

_LONGEST_COLUMN = 1400  # The default of `recover`.


def is_slow(graph: Csr) -> bool:
    """Return whether the first expansion fills the flow, or multiplies, far beyond the graph's own size."""
    arcs, lengths = len(graph.indices), np.diff(graph.indptr).astype(np.float64)
    products = np.asarray(as_matrix(graph._replace(weights=np.ones(arcs))) @ lengths)
    entries = np.minimum(products, min(_LONGEST_COLUMN, graph.node_count)).sum()
    return bool(
        entries > max(CONFIG.quick_mcl_entries, CONFIG.quick_mcl_entries_per_arc * arcs)
        or products.sum() > max(CONFIG.quick_mcl_products, CONFIG.quick_mcl_products_per_arc * arcs)
    )
